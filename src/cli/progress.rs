//! The progress bar and Ctrl-C.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::Monitor;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A job that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// Shows progress on standard error if that is a terminal, and stops the job at Ctrl-C.
pub struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    pub fn start() -> Self {
        // The first Ctrl-C lets the job clean up, and the second does not wait for that. Setting the
        // handler fails only where the process already has one.
        let _ = ctrlc::set_handler(|| {
            if INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(super::INTERRUPTED.into());
            }
        });
        let style =
            ProgressStyle::with_template("{msg:10} {bar:40} {percent:>3}%").expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, started: Instant::now() }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    pub fn seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }
}

impl Monitor for Progress {
    fn progress(&self, stage: &'static str, done: u64, total: u64) {
        if self.started.elapsed() > PATIENCE {
            self.bar.set_length(total);
            self.bar.set_position(done);
            self.bar.set_message(stage);
        }
    }

    fn should_stop(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }
}

/// A writer that fails once Ctrl-C has been pressed.
pub struct UntilInterrupted<W>(pub W);

impl<W: Write> Write for UntilInterrupted<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if INTERRUPTED.load(Ordering::Relaxed) {
            Err(io::Error::other("interrupted"))
        } else {
            self.0.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
