//! Which JavaScript function a thread was running, which tells what a long task spends its time in.

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Export, NameId, Nanos, SourceId, TimeRange, Track, TrackId};

/// Some of the CPU samples of one thread, without their stacks.
#[derive(Debug)]
pub struct ScriptProfile {
    /// The thread.
    pub track: TrackId,
    /// The samples that fall in a script, in order of their times.
    pub samples: Vec<ScriptSample>,
}

/// What ran at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScriptSample {
    /// When it was taken.
    pub time: Nanos,
    /// The innermost function that is in a script, written like an [`Argument::CODE`](crate::Argument::CODE).
    pub code: NameId,
    /// The built-in function that it was calling, if any.
    pub builtin: Option<NameId>,
}

impl ScriptProfile {
    /// The samples from the start of `range` up to its end.
    pub fn during(&self, range: TimeRange) -> &[ScriptSample] {
        let first_from = |time| self.samples.partition_point(|sample| sample.time < time);
        &self.samples[first_from(range.start)..first_from(range.end)]
    }
}

impl TableEntry for ScriptProfile {
    fn source(&self, tracks: &[Track]) -> SourceId {
        tracks[self.track.index()].source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        self.track = ids.track(self.track);
        for sample in &mut self.samples {
            (sample.code, sample.builtin) = (ids.name(sample.code), sample.builtin.map(|name| ids.name(name)));
        }
    }

    fn shift_times(&mut self, by: Nanos) {
        self.samples.iter_mut().for_each(|sample| sample.time = Nanos(sample.time.0.saturating_add(by.0)));
    }

    /// Samples are only looked up by the times of spans, so they do not widen the trace.
    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        std::iter::empty()
    }

    fn retain_usual_times(&mut self, _: &mut StrayFilter) -> bool {
        true
    }
}

/// An export would pass for the whole profile, which the table is not.
pub const EXPORTS: &[Export] = &[];
