//! Each kernel against its plain reference, in every profile that the adapter supports.

mod center;
pub(crate) mod harness;
mod misuse;
mod picks;
mod radix;
pub(crate) mod reference;
pub(crate) mod rows;
mod score;
mod translation;
