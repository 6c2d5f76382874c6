//! A small static graph with reverse-mode differentiation.
//!
//! A [`Graph`] describes a network for one sample. [`Network::new`] fuses its ops, writes out the forward
//! and the backward pass for a batch, plans their memory, and records both. From then on a step allocates
//! nothing and waits for nothing.
//!
//! ```
//! use gpu_entsel::Shape;
//! use gpu_entsel::autodiff::{Graph, Network, Passes, Weights};
//! use gpu_entsel::gpu::Gpu;
//!
//! let mut graph = Graph::default();
//! let x = graph.input(Shape { height: 1, width: 1, channels: 4 })?;
//! graph.dense("sum", x, 1, false)?;
//!
//! let gpu = Gpu::open(None)?;
//! let network = Network::new(&gpu, &graph, 2, Passes::Training)?;
//! network.load(&Weights::seeded(&graph, 0))?;
//! gpu.write(network.input(0), &[1.0, 2.0, 3.0, 4.0, 3.0, 2.0, 1.0, 4.0])?;
//! gpu.run(network.training())?;
//!
//! // The objective is the batch's mean output, so the gradient of the weights is its mean input.
//! let gradients = gpu.download(network.gradients())?;
//! assert_eq!(graph.parameters()[0].read(&gradients), [2.0, 2.0, 2.0, 4.0]);
//! # Ok::<(), gpu_entsel::Error>(())
//! ```

mod backward;
mod forward;
mod fuse;
mod graph;
pub(crate) mod kernel_entropy;
mod layers;
mod network;
pub(crate) mod ops;
mod parameter;
mod plan;
mod program;
mod tensor;

#[cfg(test)]
pub(crate) mod tests;

pub use graph::{Graph, Value};
pub use kernel_entropy::{KernelBits, KernelEntropy};
pub use network::{Network, Passes};
pub use ops::{Conv, Pooling};
pub use parameter::{Parameter, Weights};
pub(crate) use tensor::{View, quads};
#[cfg(test)]
pub(crate) use {network::Clock, tensor::SinkParams};
