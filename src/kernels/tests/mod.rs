//! Each kernel against its plain reference, in every profile that the adapter supports.

mod center;
mod entropy;
mod features;
pub(crate) mod harness;
mod histograms;
mod misuse;
mod picks;
mod radix;
pub(crate) mod reference;
pub(crate) mod rows;
mod score;
mod translation;
