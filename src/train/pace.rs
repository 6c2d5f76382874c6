//! Sizes submissions by the clock: long enough to keep a device busy, and too short to wake its watchdog.
//!
//! No result depends on how the work was cut.

use std::collections::VecDeque;
use std::time::Instant;

use bytemuck::Pod;

use crate::Result;
use crate::gpu::{Buffer, Download, Recording, Step};

const ROUND_SECONDS: f64 = 0.05;
/// Until a round has been timed, a step is taken to be slow.
const FIRST_GUESS_SECONDS: f64 = 0.5;

/// Repeats a recording in rounds, and reads a buffer back after each while the next one runs.
pub(super) struct Pace<T> {
    in_flight: VecDeque<(Download<T>, usize)>,
    seconds_each: f64,
    last_event: Instant,
    /// The repeats and the seconds of the first round, in which drivers compile, and of all later ones.
    timed: [(usize, f64); 2],
}

impl<T: Pod> Pace<T> {
    pub fn new() -> Self {
        Self {
            in_flight: VecDeque::new(),
            seconds_each: FIRST_GUESS_SECONDS,
            last_event: Instant::now(),
            timed: [(0, 0.0); 2],
        }
    }

    /// The repeats that the next round should have.
    pub fn repeats(&self) -> usize {
        (ROUND_SECONDS / self.seconds_each).ceil() as usize
    }

    /// Whether a round should be finished before another is started. The first runs alone, to be timed apart.
    pub fn is_full(&self) -> bool {
        self.in_flight.len() > usize::from(self.timed[0].0 > 0)
    }

    pub fn start(&mut self, recording: &Recording, repeats: usize, results: &Buffer<T>) -> Result<()> {
        let (gpu, steps) = (recording.gpu(), recording.steps());
        if self.in_flight.is_empty() {
            self.last_event = Instant::now();
        }
        let pieces = if repeats == 1 { (self.seconds_each / ROUND_SECONDS).ceil() as usize } else { 1 };
        for piece in steps.chunks(steps.len().div_ceil(pieces)) {
            gpu.submit_with(|encoder| (0..repeats).for_each(|_| Step::encode_all(piece, encoder)))?;
        }
        self.in_flight.push_back((gpu.start_download(results)?, repeats));
        Ok(())
    }

    /// The results and the repeats of the oldest round, if one is under way.
    pub fn finish(&mut self) -> Result<Option<(Vec<T>, usize)>> {
        let Some((download, repeats)) = self.in_flight.pop_front() else { return Ok(None) };
        let results = download.finish()?;
        let seconds = std::mem::replace(&mut self.last_event, Instant::now()).elapsed().as_secs_f64();
        // A round that was over before we asked seems to have taken no time.
        self.seconds_each = (seconds / repeats as f64).max(self.seconds_each / 4.0);
        let timed = &mut self.timed[usize::from(self.timed[0].0 > 0)];
        *timed = (timed.0 + repeats, timed.1 + seconds);
        Ok(Some((results, repeats)))
    }

    /// The repeats a second so far, if there were any.
    pub fn rate(&self) -> Option<f64> {
        self.timed
            .iter()
            .rfind(|(repeats, _)| *repeats > 0)
            .map(|&(repeats, seconds)| repeats as f64 / seconds)
    }
}
