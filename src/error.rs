use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message names the cause and, where there is one, the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The machine has no adapter that can run compute shaders.
    #[error("found no GPU and no software adapter; {0}")]
    NoAdapter(String),

    /// The device failed, was lost or ran out of memory.
    #[error("the device failed: {0}")]
    Device(String),

    /// A buffer cannot be used as it was passed.
    #[error(transparent)]
    Buffer(#[from] BufferError),

    /// An option or argument that cannot work, by itself or with this data.
    #[error("{0}")]
    Invalid(String),

    /// A file or folder that is not what it has to be.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// The cause and the fix.
        problem: String,
    },

    /// The operating system refused to read or write a file.
    #[error("{}: {source}; {fix}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The operating system's reason.
        source: io::Error,
        /// What to try.
        fix: String,
    },

    /// Images that cannot be decoded. The message has a line for each.
    #[error("{}\n{}", Unreadable::headline(.0), .0.iter().map(Unreadable::to_string).collect::<Vec<_>>().join("\n"))]
    Unreadable(Vec<Unreadable>),

    /// Training met NaN or infinity.
    #[error("the loss or a weight became NaN or infinite at step {step}; give a lower --lr, such as {:.0e}", (lr / 10.0).min(0.01))]
    Diverged {
        /// The first such step, from 1.
        step: u32,
        /// The highest learning rate of the run.
        lr: f64,
    },

    /// The caller's [`Monitor`](crate::Monitor) asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// An image that cannot be decoded.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, thiserror::Error)]
#[error("{name}: {problem}")]
#[non_exhaustive]
pub struct Unreadable {
    /// Its position in the source.
    pub index: u32,
    /// Its path, or its place in a table.
    pub name: String,
    /// What is wrong with it.
    pub problem: String,
}

impl Unreadable {
    pub(crate) fn headline(images: &[Self]) -> String {
        format!("cannot read {} of the images; replace them, or give --skip-unreadable", images.len())
    }
}

/// Why a buffer cannot be used as it was passed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum BufferError {
    /// It was created without a usage that the operation needs.
    #[error("the buffer lacks the usage {0:?}")]
    Usage(wgpu::BufferUsages),

    /// An offset or a stride is not aligned.
    #[error("{bytes} bytes is not a multiple of the {alignment} that the device needs")]
    Misaligned { bytes: u64, alignment: u64 },

    /// It holds less than the operation reads or writes.
    #[error("the buffer holds {holds} bytes, but {needs} are needed")]
    TooShort { holds: u64, needs: u64 },

    /// It is larger than the device can bind at once.
    #[error("{needs} bytes are needed in one buffer, but this device binds at most {limit}")]
    TooLarge { needs: u64, limit: u64 },

    /// An output overlaps another, or shares a buffer with an input, which wgpu forbids even for separate ranges.
    #[error("an output of `{kernel}` shares its buffer with another argument")]
    Aliased { kernel: &'static str },
}

impl Error {
    /// A [`File`](Self::File) error.
    pub fn file(path: &Path, problem: impl Into<String>) -> Self {
        Self::File { path: path.to_owned(), problem: problem.into() }
    }

    /// Makes [`Io`](Self::Io) errors, for `map_err`.
    pub fn io(path: &Path, fix: impl AsRef<str>) -> impl Fn(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source, fix: fix.as_ref().to_owned() }
    }

    /// Some drivers drop work without a word. That must not pass for a result.
    pub(crate) fn inconsistent() -> Self {
        Self::Device("its result is not consistent; try another --device".into())
    }

    /// Blames a file for what was found [`Invalid`](Self::Invalid).
    #[cfg(feature = "formats")]
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Invalid(problem) => Self::file(path, problem),
            other => other,
        }
    }
}

/// What a thread returned. If it panicked, the panic goes on here.
#[cfg(any(feature = "formats", target_os = "linux"))]
pub(crate) fn joined<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
