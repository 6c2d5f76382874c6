//! Graphs against a plain f64 reference, in every profile, with and without fusion and planning.

pub(crate) mod compare;
mod graphs;
mod kernel_entropy;
mod ops;
pub(crate) mod reference;
mod scalar;
