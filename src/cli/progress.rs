//! The progress bar and Ctrl-C.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{FormattedDuration, ProgressBar, ProgressFinish, ProgressStyle};

use crate::report::printable;
use crate::{Error, Monitor, TrainingStatus};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static HAS_DRAFTS: AtomicBool = AtomicBool::new(false);
const CLEAN_UP: Duration = Duration::from_secs(30);

/// A job that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// Shows progress on standard error if that is a terminal, and stops the job at Ctrl-C.
pub struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    pub fn start() -> Self {
        // The first Ctrl-C lets the job clean up. Another does not wait for that, unless it comes so soon
        // that drafts could still be on their way out. Setting the handler fails only where the process
        // already has one.
        let mut first = None;
        let _ = ctrlc::set_handler(move || {
            let waited = first.get_or_insert_with(Instant::now).elapsed();
            if INTERRUPTED.swap(true, Ordering::Relaxed)
                && (!HAS_DRAFTS.load(Ordering::Relaxed) || waited > CLEAN_UP)
            {
                std::process::exit(super::INTERRUPTED.into());
            }
        });
        let style =
            ProgressStyle::with_template("{bar:16} {prefix}{wide_msg}").expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, started: Instant::now() }
    }

    /// Takes the bar away while `print` writes to the terminal.
    pub fn beside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }

    fn show(&self, message: String, done: u64, total: u64) {
        if self.started.elapsed() > PATIENCE {
            self.bar.update(|bar| {
                bar.set_len(total);
                bar.set_pos(done);
            });
            self.bar.set_message(message);
        }
    }

    /// From now on there are files to remove at Ctrl-C.
    pub fn start_drafts(&self) {
        HAS_DRAFTS.store(true, Ordering::Relaxed);
    }

    /// A write that fails after Ctrl-C fails because of it.
    pub fn blame(&self, error: Error) -> Error {
        if self.should_stop() { Error::Interrupted } else { error }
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
        self.show(format!("{stage} {}%", 100 * done / total.max(1)), done, total);
    }

    fn training(&self, status: &TrainingStatus) {
        let &TrainingStatus { epoch, epochs, step, steps, batch, loss, accuracy, samples_per_second, .. } =
            status;
        let seconds = f64::from(steps - step) * batch as f64 / samples_per_second;
        let left = FormattedDuration(Duration::try_from_secs_f64(seconds).unwrap_or_default());
        let figures =
            format!("loss {loss:.4}, {:.1}% right, {samples_per_second:.0} samples/s", 100.0 * accuracy);
        self.show(format!("{epoch}/{epochs} {figures}, {left} left"), step.into(), steps.into());
    }

    fn task(&self, name: &str, done: usize, total: usize) {
        self.bar.set_prefix(format!("[{}/{total} {}] ", done + 1, printable(name)));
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
