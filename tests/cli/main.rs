//! The real binary, as users run it.

mod bad_input;
mod cifar;
mod damage;
mod export;
mod folders;
mod idx;
mod inspect;
mod select;
mod support;
mod tables;
mod validation;
