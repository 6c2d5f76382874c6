//! Fashion-MNIST as Debian ships it, and some of CIFAR-10, against float64 results from NumPy and scikit-image.

use std::path::{Path, PathBuf};
use std::process::Command;

use gpu_entsel::data::{Dataset, Source};
use gpu_entsel::gpu::Gpu;
use gpu_entsel::inspect::{self, inspect};
use gpu_entsel::select::{Keep, Method, Options, ValidationOptions, select, validation_set};

const FASHION_MNIST: &str = "/usr/share/datasets/fashion-mnist";

#[derive(serde::Deserialize)]
struct Expected {
    label: usize,
    centmax_score: f64,
    #[serde(rename = "centmax_keep_0.3")]
    kept: u8,
    local_entropy_r1: f64,
    local_entropy_r5: f64,
    shannon_entropy: f64,
    snr: f64,
    surprisal: f64,
}

fn reference(file: &str) -> PathBuf {
    std::env::var_os("GPU_ENTSEL_REFERENCE").map_or("../shared".into(), PathBuf::from).join(file)
}

fn expected() -> Vec<Expected> {
    let file = reference("expected/fashion-mnist-t10k.csv");
    let mut reader = csv::Reader::from_path(file).expect("GPU_ENTSEL_REFERENCE names the reference folder");
    reader.deserialize().map(Result::unwrap).collect()
}

fn test_split() -> Dataset {
    Source { path: Some(FASHION_MNIST.into()), split: Some("test".into()), ..Source::default() }
        .open(&())
        .unwrap()
}

#[test]
fn the_test_split_matches_numpy_in_every_profile() {
    let (expected, dataset, gpu) = (expected(), test_split(), Gpu::open(None).unwrap());
    let mut cuts = [f64::INFINITY; 10];
    for row in expected.iter().filter(|row| row.kept == 1) {
        cuts[row.label] = cuts[row.label].min(row.centmax_score);
    }
    let options = Options {
        method: Method::Centmax,
        keep: Keep::Fraction("0.3".parse().unwrap()),
        ..Options::default()
    };

    for profile in gpu.profiles() {
        let selection = select(&gpu.with_profile(profile).unwrap(), &dataset, &options, &()).unwrap();
        assert_eq!((selection.scores.len(), selection.indices.len()), (expected.len(), 3000));
        let (mut worst, mut differing) = (0f64, 0);
        for (index, row) in expected.iter().enumerate() {
            let error = (selection.scores[index] - row.centmax_score).abs();
            let same = selection.selected[index] == (row.kept == 1);
            assert!(error <= 2e-5, "the score of sample {index} in the {profile} profile");
            assert!(same || (row.centmax_score - cuts[row.label]).abs() <= 1e-6, "sample {index}, {profile}");
            (worst, differing) = (worst.max(error), differing + usize::from(!same));
        }
        println!("{profile}: scores within {worst:.1e}, {differing} samples chosen differently");
    }
}

#[test]
fn the_measures_of_the_test_split_match_scikit_image_in_every_profile() {
    let (expected, dataset, gpu) = (expected(), test_split(), Gpu::open(None).unwrap());
    for profile in gpu.profiles() {
        let gpu = gpu.with_profile(profile).unwrap();
        let [narrow, wide] =
            [1, 5].map(|radius| inspect(&gpu, &dataset, &at_radius(radius), &()).unwrap().measures);
        let subset = validation_set(&gpu, &dataset, &ValidationOptions::default(), &()).unwrap();
        let mut worst = [0f64; 5];
        for (index, row) in expected.iter().enumerate() {
            let errors = [
                f64::from(narrow[index].local_entropy_bits.unwrap()) - row.local_entropy_r1,
                f64::from(wide[index].local_entropy_bits.unwrap()) - row.local_entropy_r5,
                f64::from(narrow[index].shannon_entropy_nats) - row.shannon_entropy,
                narrow[index].snr.unwrap() - row.snr,
                subset.surprisals[index] - row.surprisal,
            ];
            assert!(errors.iter().all(|error| error.abs() <= 1e-4), "sample {index}, {profile}: {errors:?}");
            worst = std::array::from_fn(|measure| worst[measure].max(errors[measure].abs()));
        }
        println!(
            "{profile}: r = 1, r = 5, Shannon, SNR and surprisal within {:?}",
            worst.map(|error| format!("{error:.1e}"))
        );

        let of_the_kept =
            subset.indices.iter().map(|&index| expected[index as usize].surprisal).sum::<f64>() / 1000.0;
        assert!((subset.overall.entropy_bits - 4.566335).abs() < 2e-6);
        assert!((subset.overall.subset_entropy_bits.unwrap() - of_the_kept).abs() < 2e-6);
        assert!((of_the_kept / 4.566335 - 1.0).abs() < 1e-3);
    }
}

#[test]
fn the_figures_of_cifar_10_come_out() {
    let dataset = Source { path: Some(reference("data/cifar10/test_batch.bin")), ..Source::default() }
        .open(&())
        .unwrap();
    let gpu = Gpu::open(None).unwrap();
    let [narrow, wide] = [1, 5].map(|radius| inspect(&gpu, &dataset, &at_radius(radius), &()).unwrap());
    let overall = narrow.overall;
    let figures = [
        overall.local_entropy_bits,
        wide.overall.local_entropy_bits,
        Some(overall.shannon_entropy_nats),
        overall.snr,
    ];
    assert_eq!(
        figures.map(|figure| format!("{:.5}", figure.unwrap())),
        ["2.08103", "5.08952", "5.03484", "2.41286"]
    );
    assert_eq!(narrow.ebcle.blocks, 4);
}

fn at_radius(radius: u32) -> inspect::Options {
    inspect::Options { radius: Some(radius.try_into().unwrap()), ..Default::default() }
}

#[test]
fn the_command_reads_the_training_split_from_the_folder() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpu-entsel"));
    let output = command
        .args(["select", FASHION_MNIST, "--method", "spread", "--keep", "0.3", "--out", "-"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let (mut samples, mut kept) = ([0; 10], [0; 10]);
    for row in csv::Reader::from_reader(&output.stdout[..]).deserialize() {
        let (_, label, _, rank, selected): (usize, usize, f64, usize, usize) = row.unwrap();
        samples[label] += 1;
        kept[label] += selected;
        // ⌊(i + ½) · 6000 / 1800⌋ runs 1, 5, 8, 11, 15, 18, …
        assert_eq!(selected == 1, [1, 5, 8].contains(&(rank % 10)));
    }
    assert_eq!((samples, kept), ([6000; 10], [1800; 10]));
}

#[test]
fn the_built_in_sample_is_the_start_of_the_training_split() {
    let body = |file: PathBuf, header| {
        let bytes = flate2::read::GzDecoder::new(std::fs::File::open(file).unwrap());
        let mut unpacked = Vec::new();
        std::io::copy(&mut std::io::BufReader::new(bytes), &mut unpacked).unwrap();
        unpacked.split_off(header)
    };
    for (name, header, values) in [("images-idx3-ubyte.gz", 16, 784), ("labels-idx1-ubyte.gz", 8, 1)] {
        let whole = body(Path::new(FASHION_MNIST).join(format!("train-{name}")), header);
        assert!(body(format!("assets/sample-{name}").into(), header) == whole[..2000 * values]);
    }
}

/// These take a minute or two on a CPU.
mod training {
    use gpu_entsel::data::Labels;

    use super::*;

    fn summary(line: &str, folder: &Path) -> serde_json::Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gpu-entsel"));
        let output = command
            .args(line.split(' '))
            .args([FASHION_MNIST, "--json"])
            .current_dir(folder)
            .output()
            .unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    }

    fn test_accuracy(options: &str, folder: &Path) -> f64 {
        let accuracy =
            summary(&format!("train --steps 1500{options}"), folder)["test_accuracy"].as_f64().unwrap();
        println!("test accuracy{options}: {accuracy}");
        accuracy
    }

    #[test]
    fn the_default_recipe_reaches_pytorchs_accuracy() {
        assert!(test_accuracy("", tempfile::tempdir().unwrap().path()) >= 0.904);
    }

    /// In PyTorch, a random tenth gives 87.7% with a deviation of about 0.2.
    #[test]
    fn a_predictive_tenth_beats_a_random_one_and_doubts_few_labels() {
        let folder = tempfile::tempdir().unwrap();
        assert!(summary("select --keep 10%", folder.path())["suspects"].as_u64().unwrap() < 900);
        assert!(test_accuracy(" --subset selection.csv", folder.path()) >= 0.89);
    }

    #[test]
    fn suspects_are_the_flipped_labels() {
        let clean = Source { path: Some(FASHION_MNIST.into()), ..Source::default() }.open(&()).unwrap();
        let mut rng = fastrand::Rng::with_seed(0);
        let shifts =
            Vec::from_iter((0..clean.len()).map(|_| if rng.f64() < 0.2 { rng.u32(1..10) } else { 0 }));
        let labels = Vec::from_iter(
            clean
                .labels()
                .classes()
                .iter()
                .zip(&shifts)
                .map(|(class, shift)| i64::from((class + shift) % 10)),
        );
        let pixels = Vec::from_iter(
            (0..clean.len()).flat_map(|sample| clean.values_of(sample).unwrap()).map(|value| value as u8),
        );
        let noisy = Dataset::from_values(&pixels, clean.shape(), Labels::from_numbers(&labels)).unwrap();

        let selection = select(&Gpu::open(None).unwrap(), &noisy, &Options::default(), &()).unwrap();
        let suspects = selection.guidance.unwrap().suspects;
        let count = |counts: fn(bool, bool) -> bool| {
            suspects
                .iter()
                .zip(&shifts)
                .filter(|&(&is_suspect, &shift)| counts(is_suspect, shift > 0))
                .count() as f64
        };
        let found = count(|is_suspect, is_flipped| is_suspect && is_flipped);
        let (precision, recall) =
            (found / count(|is_suspect, _| is_suspect), found / count(|_, is_flipped| is_flipped));
        println!("precision {precision:.4}, recall {recall:.4}");
        assert!(precision >= 0.95 && recall >= 0.93);
    }
}
