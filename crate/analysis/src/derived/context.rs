//! The context in which one query is answered.

use std::sync::Arc;

use tracedrop_report::{Axis, Query, Unit};
use tracedrop_trace::{SpanId, TimeRange, Trace, Track, TrackKind};

use super::{Analyzer, GroupMerge, GroupStats, RangeCache, Slot, SpanSelection, SpanStatsCache};
use crate::grouping::{Grouping, GroupingId};
use crate::producers::Producer;

/// One query about one trace.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub(crate) analyzer: &'a Analyzer,
    pub(crate) trace: &'a Trace,
    pub(crate) query: &'a Query,
    /// The query's range, kept within the trace.
    pub(crate) range: TimeRange,
}

impl<'a> Context<'a> {
    pub(crate) fn new(analyzer: &'a Analyzer, query: &'a Query, range: TimeRange) -> Context<'a> {
        Context { analyzer, trace: analyzer.trace(), query, range }
    }

    /// The context of this query with another range.
    pub(crate) fn within(self, range: TimeRange) -> Context<'a> {
        Context { range, ..self }
    }

    /// What `compute` gives, kept in a slot of the range's cache. A context that is [within](Context::within) another
    /// range keeps nothing.
    pub(crate) fn cached<T>(self, slot: impl FnOnce(&RangeCache) -> &Slot<T>, compute: impl FnOnce() -> T) -> Arc<T> {
        let (cache, compute) = (&self.analyzer.per_range, || Arc::new(compute()));
        if self.range == cache.range { Arc::clone(slot(cache).get_or_init(compute)) } else { compute() }
    }

    /// Whether the range is the whole trace.
    pub(crate) fn is_whole(self) -> bool {
        self.range == self.trace.range()
    }

    /// A time as a share of the range.
    pub(crate) fn share(self, time: impl Into<i128>) -> f64 {
        time.into() as f64 / self.range.length().0.max(1) as f64
    }

    /// The producer of each source.
    pub(crate) fn producers(self) -> &'a [&'static Producer] {
        &self.analyzer.producers
    }

    /// What a span is about, such as the file that it reads, where its producer says.
    pub(crate) fn about(self, span: SpanId) -> Option<&'a str> {
        self.producers()[self.trace.spans.file_offset(span).source().index()].about(self.trace, span)
    }

    /// Spans by their exact name.
    pub(crate) fn names(self) -> &'a Grouping {
        &self.analyzer.names
    }

    /// Spans by what their producer means by them.
    pub(crate) fn subjects(self) -> &'a Grouping {
        self.analyzer.subjects.as_ref().unwrap_or(&self.analyzer.names)
    }

    /// Spans as the user looks at them.
    pub(crate) fn grouping(self) -> &'a Grouping {
        let Analyzer { options, per_grouping, .. } = self.analyzer;
        if options.is_clear() {
            return self.names();
        }
        let group = || Some(options.group(self.trace, self.producers())?.with_id(GroupingId::CHOSEN));
        per_grouping.chosen.get_or_init(group).as_ref().unwrap_or(self.subjects())
    }

    /// The spans of the tracks of one kind, or of all.
    pub(crate) fn selection(
        self,
        grouping: &'a Grouping,
        kind: Option<TrackKind>,
    ) -> SpanSelection<'a, impl Iterator<Item = &'a Track> + Clone> {
        let tracks = self.trace.tracks.iter().filter(move |track| kind.is_none_or(|kind| kind == track.key.kind));
        SpanSelection { trace: self.trace, grouping, tracks, range: self.range }
    }

    /// The count, total and self time of each group.
    pub(crate) fn sums(self, grouping: &'a Grouping, kind: Option<TrackKind>) -> Arc<Vec<GroupStats>> {
        let compute = || match self.merge_into(grouping) {
            Some(merge) => merge.sums(&self.sums(self.names(), kind)),
            None => self.selection(grouping, kind).sums(),
        };
        self.cached(|cache| &stats_cache(cache, grouping, kind).sums, compute)
    }

    /// The sums of each group, with the distribution of its durations.
    pub(crate) fn stats(self, grouping: &'a Grouping, kind: Option<TrackKind>) -> Arc<Vec<GroupStats>> {
        // Spans are shown both by name and as the user groups them, and one pass can often serve the two.
        let (names, chosen) = (self.names(), self.grouping());
        let both = || {
            let merge = self.merge_into(chosen)?;
            Some(merge.add_distributions(&self.selection(names, kind), self.sums(names, kind).to_vec()).map(Arc::new))
        };
        if let Some(position) = [names.id, chosen.id].iter().position(|&id| id == grouping.id)
            && let Some(both) = &*self.cached(|cache| &stats_cache(cache, chosen, kind).with_names, both)
        {
            return Arc::clone(&both[position]);
        }
        let alone = || self.selection(grouping, kind).add_distributions(self.sums(grouping, kind).to_vec());
        self.cached(|cache| &stats_cache(cache, grouping, kind).with_distributions, alone)
    }

    fn merge_into(self, grouping: &Grouping) -> Option<GroupMerge> {
        (grouping.id != self.names().id).then(|| GroupMerge::new(self.names(), grouping))?
    }

    /// The range as a horizontal axis.
    pub(crate) fn time_axis(self) -> Axis {
        Axis { unit: Unit::Ns, min: self.range.start.0 as f64, max: self.range.end.0 as f64, is_trace_time: true }
    }

    /// How many intervals of about this many pixels a chart has. The window's width must not change their figures.
    pub(crate) fn intervals(self, pixels: usize) -> usize {
        Query::default().width as usize / pixels
    }

    /// About how many pixels the range is drawn on.
    pub(crate) fn pixels(self) -> usize {
        self.query.width.clamp(100, 4000) as usize
    }
}

fn stats_cache<'a>(cache: &'a RangeCache, grouping: &Grouping, kind: Option<TrackKind>) -> &'a SpanStatsCache {
    &cache.span_stats[grouping.id.0][kind.map_or(0, |kind| 1 + usize::from(kind == TrackKind::Async))]
}
