//! The families of networks, what they take as input, and their files.

mod architecture;
mod densenet;
#[cfg(feature = "formats")]
mod files;
mod input;
mod model;
mod residual;
mod stack;
#[cfg(feature = "formats")]
mod tensors;
mod transfer;

#[cfg(all(test, feature = "formats"))]
mod tests;

pub use architecture::Architecture;
pub(crate) use architecture::DEEPEST;
pub use densenet::Stage;
pub use input::Input;
pub use model::Model;
pub use stack::Layer;
#[cfg(feature = "formats")]
pub(crate) use tensors::{TensorFile, TensorWriter};
