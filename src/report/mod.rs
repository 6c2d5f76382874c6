//! Results as pictures.

mod comparison_text;
mod entropy_map;
mod table;
mod text;

pub use entropy_map::write_map_png;
pub(crate) use table::Table;
pub(crate) use text::printable;
