//! Writes samples as a folder for each class.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};

use crate::data::Dataset;
use crate::data::formats::export::Job;
use crate::data::formats::find::{Found, split_of};
use crate::data::formats::options::shorten;
use crate::error::ensure;
use crate::{Element, Result};

const OTHER_FORMAT: &str = "export to an .npz or a .parquet";

/// Whether the samples can be image files, and their labels folders, and read back the same.
pub fn check_folders(dataset: &Dataset) -> Result<()> {
    let origin = dataset.origin();
    if !origin.has_image_files {
        let shape = dataset.unscaled().shape;
        ensure!(
            dataset.element() != Element::F32 && shape.height > 1 && matches!(shape.channels, 1 | 3),
            "only grey or RGB images of up to 16 bits can be PNG files; {OTHER_FORMAT}"
        );
    }
    ensure!(
        !dataset.labels().names().iter().all(|name| split_of(name.as_ref()).is_some()),
        "folders with the names of these labels would read back as splits; {OTHER_FORMAT}"
    );
    for name in dataset.labels().names().iter().filter(|name| !name.is_empty()) {
        let is_one_name = matches!(Vec::from_iter(Path::new(name).components())[..], [Component::Normal(own)] if own == &**name);
        ensure!(
            is_one_name && !name.starts_with('.') && !name.contains('\0') && name.len() <= 255,
            "the label `{}` cannot be the name of a folder; {OTHER_FORMAT}",
            shorten(name)
        );
    }
    Ok(())
}

/// Image files are copied. Other samples become PNG files, named by their indices.
pub fn write_folders(job: &Job, root: &Path) -> Result<()> {
    let (dataset, origin) = (job.dataset, job.dataset.origin());
    let classes =
        HashSet::<_>::from_iter(job.samples.iter().map(|&sample| dataset.labels().name_of(sample as usize)));
    // Where letter case makes no difference, `a` and `A` must fail and not merge.
    let made = classes
        .iter()
        .filter(|class| !class.is_empty())
        .try_for_each(|class| fs::create_dir(root.join(class)));
    made.map_err(job.failed())?;

    let digits = dataset.index_of(dataset.len() - 1).to_string().len();
    let class_folder = |sample: u32| root.join(dataset.labels().name_of(sample as usize));
    let numbered = |sample: u32, end: &str| {
        class_folder(sample).join(format!("{:0digits$}{end}", dataset.index_of(sample as usize)))
    };
    let written = match &origin.located.found {
        Found::Images(folders) => job.each(|sample| {
            let (folder, file) =
                origin.located.image_file(dataset.index_of(sample as usize)).expect("it was read");
            // Pooled splits may use the same names.
            let split = folder.root.file_name().filter(|_| folders.len() > 1);
            let inner =
                folder.inner(file).iter().skip(usize::from(folder.in_classes && origin.labels.is_some()));
            let mut target = class_folder(sample).join(PathBuf::from_iter(split.into_iter().chain(inner)));
            if !super::has_image_name(&target) {
                target.add_extension("png");
            }
            let mut copy = File::create_new(&target).or_else(|_| {
                fs::create_dir_all(target.parent().unwrap_or(root))?;
                File::create_new(&target)
            })?;
            io::copy(&mut File::open(file)?, &mut copy).map(drop)
        }),
        #[cfg(feature = "parquet")]
        Found::Files(_, parts) if origin.has_image_files => {
            crate::data::formats::parquet::each_image(job, parts, |sample, bytes| {
                let extension = image::guess_format(bytes).map_or("png", |format| format.extensions_str()[0]);
                let extension = if extension == "gif" { "gif.png" } else { extension };
                File::create_new(numbered(sample, &format!(".{extension}")))?.write_all(bytes)
            })
        }
        _ => job.each(|sample| {
            File::create_new(numbered(sample, ".png"))?.write_all(&to_png(dataset, sample as usize)?)
        }),
    };
    written.map_err(job.failed())
}

fn to_png(dataset: &Dataset, sample: usize) -> io::Result<Vec<u8>> {
    let (samples, element) = (dataset.unscaled(), dataset.element());
    let len = samples.shape.values() * element.bytes();
    let (mut pixels, mut png) = (vec![0; len], Vec::new());
    samples.read_piece(sample..sample + 1, element, &mut pixels, len).map_err(io::Error::other)?;
    let colour = match (samples.shape.channels, element) {
        (1, Element::U8) => ExtendedColorType::L8,
        (1, _) => ExtendedColorType::L16,
        (_, Element::U8) => ExtendedColorType::Rgb8,
        _ => ExtendedColorType::Rgb16,
    };
    let (width, height) = (samples.shape.width as u32, samples.shape.height as u32);
    PngEncoder::new(&mut png).write_image(&pixels, width, height, colour).map_err(io::Error::other)?;
    Ok(png)
}
