use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::process::Command;

use flate2::write::GzEncoder;
use gpu_entsel::data::Source;
use image::{DynamicImage, ImageFormat};
use tempfile::TempDir;

/// The worked example of `docs/methods.md`, and its scores.
pub const EXAMPLE: [u8; 12] = [0, 255, 0, 0, 255, 255, 0, 0, 0, 0, 0, 255];
pub const EXAMPLE_SCORES: [f64; 3] = [1.313781, 1.336925, 1.413944];

pub const U8: u8 = 0x08;

pub fn idx(type_code: u8, sizes: &[u32], body: &[u8]) -> Vec<u8> {
    let sizes_bytes = sizes.iter().flat_map(|size| size.to_be_bytes());
    [0, 0, type_code, sizes.len() as u8].into_iter().chain(sizes_bytes).chain(body.iter().copied()).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// A label and values.
pub type Sample = (String, Vec<f32>);

/// An empty folder to run in.
pub struct Folder(TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Writes `{set}-images-idx3-ubyte` and its labels, with random 4×4 images.
    pub fn write_set(&self, set: &str, labels: &[u8]) {
        let (count, mut pixels) = (labels.len() as u32, vec![0; 16 * labels.len()]);
        fastrand::Rng::with_seed(0).fill(&mut pixels);
        self.write(&format!("{set}-images-idx3-ubyte"), &idx(U8, &[count, 4, 4], &pixels));
        self.write(&format!("{set}-labels-idx1-ubyte"), &idx(U8, &[count], labels));
    }

    /// Writes a 4×4 PNG under each name, whatever its extension.
    pub fn write_images(&self, root: &str, names: &[&str]) {
        let mut rng = fastrand::Rng::with_seed(0);
        for name in names {
            let image = image::GrayImage::from_fn(4, 4, |_, _| [rng.u8(..)].into());
            self.write(&format!("{root}/{name}"), &encoded(image, ImageFormat::Png));
        }
    }

    /// As the library reads them.
    #[track_caller]
    pub fn samples(&self, name: &str, adjust: impl FnOnce(&mut Source)) -> Vec<Sample> {
        let mut source = Source { path: Some(self.path(name)), ..Source::default() };
        adjust(&mut source);
        let dataset = source.open(&()).unwrap();
        let sample =
            |sample| (dataset.labels().name_of(sample).to_owned(), dataset.values_of(sample).unwrap());
        (0..dataset.len()).map(sample).collect()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> =
            self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
    }

    /// The words of `line` are separated by single spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gpu-entsel"));
        command.args(line.split(' ')).current_dir(&self.0).env_remove("WAYLAND_DISPLAY");
        command
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        let run = Run::of(&mut self.command(line));
        assert_eq!(run.status, Some(0), "{line}: {}", run.stderr);
        run
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("{line} --json")).stdout).unwrap()
    }

    /// By `spread` unless the line names a method, since a proxy would only slow these tests down.
    #[track_caller]
    pub fn rows(&self, line: &str) -> Vec<Row> {
        let method = if line.contains("--method") { "" } else { " --method spread" };
        let csv = self.ok(&format!("{line}{method} --out -")).stdout;
        assert!(csv.starts_with("index,label,score,rank,selected"));
        csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    /// The cells of one column of the table on standard output.
    #[track_caller]
    pub fn column(&self, line: &str, name: &str) -> Vec<String> {
        let csv = self.ok(&format!("{line} --out -")).stdout;
        let mut reader = csv::Reader::from_reader(csv.as_bytes());
        let place = reader.headers().unwrap().iter().position(|own| own == name).unwrap();
        reader.records().map(|record| record.unwrap()[place].to_owned()).collect()
    }

    /// The command fails with this status and one line that holds all the `parts`, and writes nothing.
    #[track_caller]
    pub fn refuses(&self, line: &str, status: i32, parts: &[&str]) {
        let before = self.files();
        let run = Run::of(&mut self.command(line));
        assert_eq!((run.status, run.stderr.lines().count()), (Some(status), 1), "{line}: {}", run.stderr);
        assert!(parts.iter().all(|part| run.stderr.contains(part)), "{line}: {}", run.stderr);
        assert_eq!((run.stdout.as_str(), self.files()), ("", before));
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

#[derive(Debug, PartialEq, serde::Deserialize)]
pub struct Row {
    pub index: i64,
    pub label: String,
    pub score: f64,
    pub rank: usize,
    pub selected: u8,
    pub path: Option<String>,
}

#[track_caller]
pub fn assert_scores(rows: &[Row], expected: &[f64]) {
    assert_eq!(rows.len(), expected.len());
    assert!(rows.iter().zip(expected).all(|(row, score)| (row.score - score).abs() < 2e-6), "{rows:?}");
}

#[track_caller]
pub fn assert_near(number: &serde_json::Value, expected: f64) {
    assert!((number.as_f64().unwrap() - expected).abs() < 2e-6, "{number} is not {expected}");
}

#[cfg(unix)]
pub fn interrupt(child: &std::process::Child) {
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
}
