//! Sizes networks for their data.

pub mod dense;
mod ebcle;

pub use ebcle::{Ebcle, Family, Network};
