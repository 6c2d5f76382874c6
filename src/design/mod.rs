//! Sizes networks for their data.

mod ebcle;

pub use ebcle::{Ebcle, Family, Network};
