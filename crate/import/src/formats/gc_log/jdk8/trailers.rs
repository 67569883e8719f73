//! What follows a record's closing bracket: G1's phases, and the CPU times that end the record.

use tracedrop_trace::{FileOffset, GcEvent, GcPhase, GcRun, Names, Nanos};

use super::fields::Phase;
use crate::formats::gc_log::phase_paths::{MAX_NAME_BYTES, PhasePaths};

#[derive(Default)]
pub struct Trailers {
    /// The position and the file offset of the last pause, until its CPU times have come.
    pause: Option<(usize, FileOffset)>,
    /// The last concurrent phase of CMS, until its CPU times have come.
    concurrent_phase: Option<(usize, FileOffset)>,
    /// Whether CPU times follow each pause. `None` until that has shown.
    has_cpu_times: Option<bool>,
    paths: PhasePaths,
    /// Saves an allocation per phase.
    name: Vec<u8>,
}

impl Trailers {
    #[inline]
    pub fn follow_pause(&mut self, index: usize, file_offset: FileOffset) {
        if self.pause.replace((index, file_offset)).is_some() {
            self.has_cpu_times = Some(false);
        }
        self.paths.leave_all();
    }

    pub fn follow_concurrent_phase(&mut self, index: usize, file_offset: FileOffset) {
        self.concurrent_phase = Some((index, file_offset));
    }

    /// Has no effect once an earlier pause has shown whether CPU times follow.
    pub fn expect_cpu_times(&mut self) {
        self.has_cpu_times.get_or_insert(true);
    }

    pub fn pause(&self) -> Option<usize> {
        self.pause.map(|(index, _)| index)
    }

    /// The event whose CPU times are due and have not come.
    pub fn unfinished_event(&self) -> Option<(usize, FileOffset)> {
        self.pause.or(self.concurrent_phase).filter(|_| self.has_cpu_times == Some(true))
    }

    /// `times` are the CPU time and the elapsed time, if they could be read.
    #[inline]
    pub fn add_cpu_time(&mut self, times: Option<(Nanos, Nanos)>, run: &mut GcRun) {
        // A pause and a phase of CMS can end together. The elapsed time tells whose CPU time this is.
        let error = |index: usize| times.map(|(_, real)| run.events.get(index).duration.0.abs_diff(real.0));
        let owner = match (self.pause, self.concurrent_phase) {
            (Some((pause, _)), other) if other.is_none_or(|(other, _)| error(pause) <= error(other)) => {
                self.has_cpu_times = Some(true);
                self.pause.take()
            }
            _ => self.concurrent_phase.take(),
        };
        if let Some(((index, _), (cpu, _))) = owner.zip(times) {
            run.events.update(index, |event| event.cpu = cpu.0.into());
        }
    }

    #[inline]
    pub fn add_phase(&mut self, phase: &Phase<'_>, run: &mut GcRun, names: &mut Names) {
        let Some(index) = self.pause().filter(|_| phase.name.len() <= MAX_NAME_BYTES) else { return };
        self.expect_cpu_times();
        phase.name.clone_into(&mut self.name);
        if phase.is_by_worker {
            self.name.extend_from_slice(b" (slowest worker)");
        }
        let path = self.paths.enter(names, phase.depth, &self.name);
        let GcEvent { number, label, .. } = run.events.get(index);
        let (event, elapsed_ms) = (Some(index as u32), phase.duration.0 as f64 / 1e6);
        run.phases.push(GcPhase { event, number, path, mode: label.mode, elapsed_ms, cpu_ms: f64::NAN });
    }
}
