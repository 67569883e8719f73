//! The events that flows are recorded as.

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Export, FileOffset, Nanos, SourceId, TimeRange, Track, TrackId};

/// One event of a flow. Assembling turns these into links, and keeps none.
#[derive(Clone, Copy, Debug)]
pub struct FlowEvent {
    /// When the event happened.
    pub time: Nanos,
    /// The events of one flow have the same id within their file.
    pub id: u64,
    /// Where its record starts in the file.
    pub file_offset: FileOffset,
    /// How its span is found.
    pub binding: Binding,
    /// What it does to its flow.
    pub phase: FlowPhase,
}

/// How the span of a flow event is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// It is the innermost span of this thread at the event's time.
    Enclosing(TrackId),
    /// It is the first span of this thread from the event's time on.
    Next(TrackId),
    /// It is the span that the same record begins, ends or is.
    Own,
}

/// What a flow event does. At equal times, starts take effect first, then steps, and then the rest in file order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FlowPhase {
    /// Its span becomes the flow's source.
    Start,
    /// It links from the source, and its span becomes the source.
    Step,
    /// It links from the source, which stays.
    Finish,
    /// It does as a step does, but may also be the first event of its flow.
    StartOrStep,
    /// It links from the source if there is one, and frees the id.
    Terminate,
}

impl FlowEvent {
    /// The order in which events take effect.
    #[inline(always)]
    pub(crate) fn order(&self) -> impl Ord + use<> {
        (self.time, self.phase.min(FlowPhase::Finish), self.file_offset, self.phase)
    }
}

impl TableEntry for FlowEvent {
    fn source(&self, _: &[Track]) -> SourceId {
        self.file_offset.source()
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        if let Binding::Enclosing(thread) | Binding::Next(thread) = &mut self.binding {
            *thread = ids.track(*thread);
        }
    }

    fn shift_times(&mut self, by: Nanos) {
        self.time += by;
    }

    // An event outside every span binds to nothing, so it need not widen the trace.
    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        std::iter::empty()
    }

    fn retain_usual_times(&mut self, _: &mut StrayFilter) -> bool {
        true
    }
}

/// The links that these events become are exported in their place.
pub const EXPORTS: &[Export] = &[super::links::EXPORT];
