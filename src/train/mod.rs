//! Training a network, and predicting with it.
//!
//! ```
//! use gpu_entsel::data::{Dataset, Labels};
//! use gpu_entsel::gpu::Gpu;
//! use gpu_entsel::train::{Examples, Options, Training};
//! use gpu_entsel::Shape;
//!
//! let points = [0.1, 0.9, 0.8, 0.2, 0.3, 0.7, 0.6, 0.1f32];
//! let dataset = Dataset::from_values(&points, Shape::vector(2), Labels::from_names(&["up", "down", "up", "down"]))?;
//! let all = Examples::all(&dataset);
//!
//! let options = Options { epochs: Some(30), ..Options::default() };
//! let mut training = Training::new(&Gpu::open(None)?, &all, None, &options)?;
//! while training.next_epoch(&())?.is_some() {}
//! assert_eq!(training.predict(&all, &())?.scores.unwrap().accuracy, 1.0);
//! # Ok::<(), gpu_entsel::Error>(())
//! ```
//!
//! With the feature `formats`, a [`Job`] does the same from files to a run folder.

mod augment;
pub(crate) mod batcher;
mod examples;
pub(crate) mod feed;
#[cfg(feature = "formats")]
mod folder;
#[cfg(feature = "formats")]
mod job;
mod loss;
pub(crate) mod optimizer;
mod options;
mod pace;
mod predictor;
mod recipe;
mod record;
pub(crate) mod scanner;
mod schedule;
mod scores;
#[cfg(feature = "formats")]
mod session;
pub(crate) mod stepper;
mod training;

#[cfg(all(test, feature = "formats"))]
mod tests;

pub use augment::{Augment, Augmentation};
pub use examples::Examples;
pub(crate) use examples::random_stream;
#[cfg(feature = "formats")]
pub use folder::Trained;
#[cfg(feature = "formats")]
pub use job::{Data, HeldOut, Job};
pub use loss::Loss;
pub use optimizer::Optimizer;
pub use options::Options;
pub use predictor::{Prediction, Predictions, predict};
pub use recipe::Recipe;
pub use record::{Checkpoint, Epoch, Record};
pub use schedule::Schedule;
pub use scores::Scores;
#[cfg(feature = "formats")]
pub use session::Session;
pub use training::Training;
