//! Results as pictures.

mod entropy_map;

pub use entropy_map::write_map_png;
