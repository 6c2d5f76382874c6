//! Local entropy at each pixel.

use super::Radius;
use crate::Shape;

/// The local entropy at each pixel and channel of an image.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EntropyMap {
    /// The image's dimensions.
    pub shape: Shape,
    /// That of the disks.
    pub radius: Radius,
    /// Line by line, with the channels last.
    pub bits: Vec<f32>,
}

#[cfg(feature = "formats")]
impl EntropyMap {
    /// Writes a NumPy array of float32: height × width, and × channels if there are several.
    pub fn write_npy(&self, out: impl std::io::Write) -> std::io::Result<()> {
        let Shape { height, width, channels } = self.shape;
        let sizes = &[height, width, channels][..if channels == 1 { 2 } else { 3 }];
        crate::data::write_npy(sizes, self.bits.iter().copied(), out)
    }
}
