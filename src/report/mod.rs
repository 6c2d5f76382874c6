//! Results as pictures, and as HTML pages that need no other file.

mod chart;
mod comparison;
mod comparison_text;
mod diagnosis;
mod entropy_map;
mod histogram;
mod inspection;
mod page;
mod picture;
mod selection;
mod table;
mod text;
mod training;

pub use entropy_map::write_map_png;
pub use page::Report;
pub(crate) use table::Table;
pub(crate) use text::{printable, sample_name, share};
