//! The real binary, as users run it.

mod bad_input;
mod cifar;
mod compare;
mod damage;
mod design_dense;
mod diagnose;
mod export;
mod folders;
mod idx;
mod inspect;
mod predictive;
mod resume;
mod select;
mod support;
mod tables;
mod train;
mod train_data;
mod train_methods;
mod validation;
