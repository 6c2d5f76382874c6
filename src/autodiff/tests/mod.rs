//! Graphs against a plain f64 reference, in every profile, with and without fusion and planning.

mod compare;
mod graphs;
mod ops;
mod reference;
mod scalar;
