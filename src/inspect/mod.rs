//! Says how much information a data set holds, how deep a network it calls for, and what to look at.
//!
//! ```
//! use gpu_entsel::Shape;
//! use gpu_entsel::data::{Dataset, Labels};
//! use gpu_entsel::gpu::Gpu;
//! use gpu_entsel::inspect::{Options, inspect};
//!
//! let pixels: Vec<u8> = [[0, 0, 9, 0, 5, 9, 7, 7, 7]; 2].concat();
//! let shape = Shape { height: 3, width: 3, channels: 1 };
//! let dataset = Dataset::from_values(&pixels, shape, Labels::from_names(&["cat", "dog"]))?;
//!
//! let inspection = inspect(&Gpu::open(None)?, &dataset, &Options::default(), &())?;
//! assert!((inspection.overall.shannon_entropy_nats - 1.310784).abs() < 1e-5);
//! assert_eq!(inspection.duplicates[0].labels, ["cat", "dog"]);
//! # Ok::<(), gpu_entsel::Error>(())
//! ```

mod duplicates;
#[cfg(feature = "formats")]
mod files;
mod gallery;
mod inspection;

use serde::{Deserialize, Serialize};

pub use crate::measure::{Spread, Spreads, Statistics};
pub use duplicates::Duplicates;
#[cfg(feature = "formats")]
pub use files::inspect_files;
use gallery::Curator;
pub use gallery::Gallery;
use inspection::Findings;
pub use inspection::{ClassStatistics, Inspection};

use crate::data::{Dataset, Roster};
use crate::error::ensure;
use crate::gpu::Gpu;
use crate::measure::{Radius, measure_rows};
use crate::{Error, Monitor, Result};

/// The options of an inspection. The defaults are the command line's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// That of local entropy's disk. Without it, 1 for images, and no local entropy for feature vectors.
    pub radius: Option<Radius>,
    /// Centre each image before it is measured.
    pub center: bool,
    /// The position in the source of the image to make an entropy map of.
    pub map: Option<u32>,
    /// Make small pictures of some samples and of their maps.
    pub gallery: bool,
}

/// Measures every sample, and looks for those that are constant or repeated.
pub fn inspect(gpu: &Gpu, dataset: &Dataset, options: &Options, monitor: &dyn Monitor) -> Result<Inspection> {
    let shape = dataset.shape();
    ensure!(
        dataset.has_images() || options.radius.is_none() && options.map.is_none(),
        "local entropy needs images, but these samples are vectors of {shape} values; give --shape their height \
         and width, or leave out --radius and --map"
    );
    let radius = dataset.has_images().then(|| options.radius.unwrap_or_default());
    let mapped = options.map.map(|index| sample_to_map(dataset.roster(), index)).transpose()?;
    let (measures, map) = measure_rows(gpu, dataset, (radius, options.center), mapped, monitor)?;
    let (shapes, levels, fingerprints) =
        (vec![shape], vec![dataset.levels()], dataset.fingerprints(monitor)?);
    let mut inspection =
        Inspection::new(dataset.roster(), Findings { radius, shapes, levels, measures, fingerprints, map });
    if options.gallery && dataset.has_images() {
        let mut curator = Curator::new(&inspection, dataset.roster());
        for sample in curator.samples() {
            curator.show(gpu, sample, &dataset.image(sample)?, monitor)?;
        }
        inspection.gallery = curator.finish();
    }
    Ok(inspection)
}

fn sample_to_map(roster: &Roster, index: u32) -> Result<usize> {
    roster.sample_at(index).ok_or_else(|| {
        let (first, last) = (roster.index_of(0), roster.index_of(roster.len() - 1));
        Error::Invalid(format!(
            "no sample with the index {index} was read; give --map-index one that was, such as {first} or {last}"
        ))
    })
}
