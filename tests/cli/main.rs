//! The real binary, as users run it.

mod bad_input;
mod idx;
mod select;
mod support;
