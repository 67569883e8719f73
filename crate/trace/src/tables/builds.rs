//! The steps of builds whose tools record no threads.

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Export, FileOffset, LabelId, Nanos, SourceId, SpanId, TimeRange, Track};

/// One run of a build tool.
#[derive(Clone, Debug, Default)]
pub struct Build {
    /// The file.
    pub source: SourceId,
    /// How many steps the tool may run at once, if the file says so.
    pub jobs: Option<u32>,
    /// The steps, in file order.
    pub steps: Vec<BuildStep>,
    /// Whether the file does not say which step unblocked which, so that this was worked out from times.
    pub is_inferred: bool,
    /// Whether a later run follows in the file. The steps of such a run are no spans, and keep the file's times.
    pub is_earlier: bool,
    /// The span of the first step. The other steps' spans follow it.
    pub first_span: Option<SpanId>,
}

/// One command of a build.
#[derive(Clone, Copy, Debug)]
pub struct BuildStep {
    /// What it makes, with its kind as the category.
    pub label: LabelId,
    /// When it ran.
    pub range: TimeRange,
    /// The position of the step that gave it the last thing that it lacked, and the time of that.
    pub unblocked_by: Option<(u32, Nanos)>,
    /// Where its record starts in the file.
    pub file_offset: FileOffset,
}

impl TableEntry for Build {
    fn source(&self, _: &[Track]) -> SourceId {
        self.source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        self.steps.iter_mut().for_each(|step| step.label = ids.label(step.label));
    }

    fn shift_times(&mut self, by: Nanos) {
        for step in self.steps.iter_mut().filter(|_| !self.is_earlier) {
            step.range.shift(by);
            step.unblocked_by.iter_mut().for_each(|(_, time)| *time += by);
        }
    }

    // One step may rightly take a thousand times as long as all others, so no time of a build is stray.
    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        std::iter::empty()
    }

    fn extent(&self) -> Option<TimeRange> {
        self.steps.iter().filter(|_| !self.is_earlier).map(|step| step.range).reduce(TimeRange::union)
    }

    fn retain_usual_times(&mut self, _: &mut StrayFilter) -> bool {
        true
    }
}

/// The steps are exported as spans and links.
pub const EXPORTS: &[Export] = &[];
