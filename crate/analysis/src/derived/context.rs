//! The context in which one query is answered.

use std::sync::Arc;

use itertools::Itertools;
use tracedrop_report::{Axis, Chart, Finding, Query, Section, Unit};
use tracedrop_trace::{Nanos, SpanId, TimeRange, Trace, Track, TrackKind};

use super::bigslice_job::Job;
use super::cache::{Key, Shared};
use super::merged_span_stats::GroupMerge;
use super::span_stats::{GroupStats, SpanSelection};
use crate::Analyzer;
use crate::grouping::Grouping;
use crate::grouping::options::GroupingOptions;
use crate::producers::Producer;
use crate::topics::Analysis;

const MAX_FINDINGS: usize = 6;

/// One query about one trace.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    analyzer: &'a Analyzer,
    pub(crate) trace: &'a Trace,
    pub(crate) query: &'a Query,
    /// The query's range, kept within the trace.
    pub(crate) range: TimeRange,
}

impl<'a> Context<'a> {
    pub(crate) fn new(analyzer: &'a Analyzer, query: &'a Query, range: TimeRange) -> Context<'a> {
        Context { analyzer, trace: analyzer.trace(), query, range }
    }

    /// The weightiest findings of all analyses.
    pub fn findings(self) -> Vec<Finding> {
        let all = self.analyzer.analyses().into_iter().flat_map(|analysis| (analysis.findings)(self));
        all.sorted_by(|a, b| b.weight.total_cmp(&a.weight)).take(MAX_FINDINGS).collect()
    }

    /// One analysis's answer.
    pub fn section(self, analysis: &Analysis) -> Section {
        Section { id: analysis.id.to_owned(), title: analysis.title.to_owned(), blocks: (analysis.blocks)(self) }
    }

    /// Activity over the whole trace, from the most specific analysis that has a picture of it.
    pub fn overview(self) -> Option<Chart> {
        let whole = self.within(self.trace.range());
        let mut analyses = self.analyzer.analyses().into_iter().filter(|_| self.trace.duration > Nanos::ZERO);
        let chart = analyses.find_map(|analysis| (analysis.overview)(whole))?;
        // The strip has no vertical axis, so its scale is given in words.
        let description = format!("up to {}", chart.y_unit.format(chart.peak()));
        Some(chart.described(description))
    }

    /// The same query about another range.
    pub(crate) fn within(self, range: TimeRange) -> Context<'a> {
        Context { range, ..self }
    }

    /// What `compute` gives, worked out once for a range and a lens. It must depend on no other choice.
    pub(crate) fn per_range<T: Shared>(self, compute: fn(Context<'_>) -> T) -> Arc<T> {
        self.keyed(Key::default(), || compute(self))
    }

    /// The same for what also depends on a key.
    pub(crate) fn keyed<T: Shared>(self, key: Key, compute: impl FnOnce() -> T) -> Arc<T> {
        let (range, per_range) = &self.analyzer.recent;
        if self.range == *range { per_range.get(key, compute) } else { Arc::new(compute()) }
    }

    /// What `compute` gives, worked out once.
    pub(crate) fn per_trace<T: Shared>(self, compute: fn(Context<'_>) -> T) -> Arc<T> {
        self.analyzer.per_trace.get(Key::default(), || compute(self))
    }

    pub(crate) fn analyzer(self) -> &'a Analyzer {
        self.analyzer
    }

    /// Whether the range is the whole trace.
    pub(crate) fn is_whole(self) -> bool {
        self.range == self.trace.range()
    }

    /// A time as a share of the range.
    pub(crate) fn share(self, time: impl Into<i128>) -> f64 {
        time.into() as f64 / self.range.length().0.max(1) as f64
    }

    pub(crate) fn job(self) -> &'a Job {
        self.analyzer.job()
    }

    /// By source.
    pub(crate) fn producers(self) -> &'a [&'static Producer] {
        &self.analyzer.producers
    }

    /// Such as the file that a span reads, where its producer says.
    pub(crate) fn about(self, span: SpanId) -> Option<&'a str> {
        self.producers()[self.trace.spans.file_offset(span).source().index()].about(self.trace, span)
    }

    pub(crate) fn grouping_options(self) -> &'a GroupingOptions {
        &self.analyzer.options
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
        let (options, producers) = (self.grouping_options(), self.producers());
        if options.is_clear() {
            return self.names();
        }
        options.chosen.get_or_init(|| options.group(self.trace, producers)).as_ref().unwrap_or(self.subjects())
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

    pub(crate) fn sums(self, grouping: &'a Grouping, kind: Option<TrackKind>) -> Arc<Vec<GroupStats>> {
        self.keyed(stats_key(grouping, kind, false), || match self.merging_into(grouping) {
            Some(merging) => merging.sums(&self.sums(self.names(), kind)),
            None => self.selection(grouping, kind).sums(),
        })
    }

    /// Sums with distributions.
    pub(crate) fn stats(self, grouping: &'a Grouping, kind: Option<TrackKind>) -> Arc<Vec<GroupStats>> {
        // Spans are shown both by name and through the lens, and one pass can often serve the two.
        let pair = [self.names(), self.grouping()];
        let both = || {
            let merging = self.merging_into(pair[1])?;
            Some(
                merging
                    .add_distributions(&self.selection(pair[0], kind), self.sums(pair[0], kind).to_vec())
                    .map(Arc::new),
            )
        };
        let of_pair = pair.iter().position(|&it| std::ptr::eq(it, grouping)).and_then(|index| {
            Some(Arc::clone(&Option::as_ref(&self.keyed(stats_key(pair[1], kind, true), both))?[index]))
        });
        let alone = || self.selection(grouping, kind).add_distributions(self.sums(grouping, kind).to_vec());
        of_pair.unwrap_or_else(|| self.keyed(stats_key(grouping, kind, true), alone))
    }

    fn merging_into(self, grouping: &Grouping) -> Option<GroupMerge> {
        // Groupings without any group share a key too, and a result must not wait for itself.
        (stats_key(grouping, None, false) != stats_key(self.names(), None, false))
            .then(|| GroupMerge::new(self.names(), grouping))?
    }

    /// The range as a horizontal axis.
    pub(crate) fn time_axis(self) -> Axis {
        Axis { unit: Unit::Ns, min: self.range.start.0 as f64, max: self.range.end.0 as f64, is_trace_time: true }
    }

    /// About how many pixels the range is drawn on.
    pub(crate) fn pixels(self) -> usize {
        self.query.width.clamp(100, 4000) as usize
    }
}

/// A grouping's rows stay where they are for as long as its lens is in force.
fn stats_key(grouping: &Grouping, kind: Option<TrackKind>, has_distributions: bool) -> Key {
    [grouping.groups.as_ptr().addr(), kind.map_or(0, |kind| kind as usize + 1), has_distributions.into()]
}
