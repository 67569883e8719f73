//! A trace with all that is worked out from it once.

use std::sync::Arc;

use itertools::Itertools;
use tracedrop_report::Query;
use tracedrop_trace::{Nanos, SpanId, TimeRange, Trace, Track, TrackKind};

use super::bigslice_job::Job;
use super::{Context, GroupingCache, Host, RangeCache, SpanTableSpec, TraceCache, slots};
use crate::grouping::{Filter, Grouping, GroupingId, GroupingOptions};
use crate::producers::{self, Producer, Role};

/// Owns a trace, and answers queries about it.
pub struct Analyzer {
    /// A table that makes its rows on demand shares the trace.
    pub(crate) trace: Arc<Trace>,
    /// The producer of each source.
    pub(crate) producers: Vec<&'static Producer>,
    /// The span tables of all topics.
    pub(crate) span_tables: Vec<&'static SpanTableSpec>,
    pub(crate) names: Grouping,
    /// `None` where no producer is known, so that it would equal `names`.
    pub(crate) subjects: Option<Grouping>,
    job: Job,
    pub(crate) options: GroupingOptions,
    pub(crate) host: Option<Box<dyn Host>>,
    pub(crate) per_trace: TraceCache,
    pub(crate) per_grouping: GroupingCache,
    pub(crate) per_range: RangeCache,
}

impl Analyzer {
    pub(crate) fn with_span_tables(mut trace: Trace, span_tables: Vec<&'static SpanTableSpec>) -> Analyzer {
        let (producers, all) = (producers::recognise(&trace), Filter::default());
        let names = Grouping::by_label(&trace, &producers, &all, |producer, name, category| {
            (name.into(), producer.role(name, category).plain())
        });
        let subjects = producers.iter().any(|producer| !producer.title.is_empty()).then(|| {
            let grouping = Grouping::by_label(&trace, &producers, &all, |producer, name, category| {
                ((producer.subject)(name, category), producer.role(name, category))
            });
            grouping.with_id(GroupingId::SUBJECTS)
        });
        let (job, problems) = Job::find(&trace, &producers);
        trace.problems.merge(problems);
        let (options, (per_trace, per_grouping, per_range)) =
            (GroupingOptions::new(subjects.is_some()), Default::default());
        Analyzer {
            trace: Arc::new(trace),
            producers,
            span_tables,
            names,
            subjects,
            job,
            options,
            host: None,
            per_trace,
            per_grouping,
            per_range,
        }
    }

    /// Without a host, sections lack a span's arguments and the output of the replaced tools.
    pub fn with_host(self, host: impl Host + 'static) -> Analyzer {
        Analyzer { host: Some(Box::new(host)), ..self }
    }

    /// The trace.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// The bigslice job that the trace records. It has no invocations in any other trace.
    pub fn job(&self) -> &Job {
        &self.job
    }

    /// The known programs that wrote the trace.
    pub fn producer(&self) -> Option<String> {
        let titles = self.producers.iter().map(|producer| producer.title).filter(|title| !title.is_empty());
        Some(titles.unique().join(", ")).filter(|titles| !titles.is_empty())
    }

    /// Whether its producer adds the span only to sum up others.
    pub fn is_summary(&self, track: &Track, span: SpanId) -> bool {
        self.names.on(track).role(span, self.trace.spans.get(span)) == Role::Summary
    }

    pub(crate) fn has_spans(&self) -> bool {
        !self.trace.spans.is_empty()
    }

    /// The spans of a GC log are its pauses, which have a topic of their own.
    pub(crate) fn has_only_gc_pauses(&self) -> bool {
        self.trace.tracks.iter().all(|track| track.is_gc_pauses || track.spans.is_empty())
    }

    /// Whether the files are sampled profiles of formats that never hold spans.
    pub fn is_profile(&self) -> bool {
        let (trace, may_have_spans) = (&self.trace, ["chrome-json", "nettrace", "perfetto"]);
        let has_spans = trace.tracks.iter().any(|track| !track.spans.is_empty());
        !trace.samples.is_empty() && !has_spans && trace.sources.iter().all(|it| !may_have_spans.contains(&it.format))
    }

    pub(crate) fn has_thread_spans(&self) -> bool {
        self.trace.tracks_of(TrackKind::Thread).any(|(_, thread)| !thread.spans.is_empty())
    }

    pub(crate) fn has(&self, producer: &Producer) -> bool {
        self.producers.iter().any(|known| known.title == producer.title)
    }

    /// The self time of each span of a track.
    pub fn self_times(&self, track: &Track) -> Vec<Nanos> {
        super::self_time::of_rows(&self.trace, track.spans.clone())
    }

    /// Prepares to answer `query`.
    pub fn context<'a>(&'a mut self, query: &'a Query) -> Context<'a> {
        let within = |time| Nanos(time).clamp(Nanos::ZERO, self.trace.duration);
        let range = query.range.map_or(self.trace.range(), |range| TimeRange {
            start: within(range.from_ns),
            end: within(range.to_ns.max(range.from_ns)),
        });
        let is_first = self.per_range.span_stats.is_empty();
        let is_regrouped = self.options.follow(query) || is_first;
        if is_regrouped {
            self.per_grouping = GroupingCache { picked: slots(self.span_tables.len()), ..GroupingCache::default() };
        }
        if is_regrouped || self.per_range.range != range {
            let (gc_totals, span_stats) =
                (slots(self.trace.gc.len() + 1), slots(GroupingId::picked(self.span_tables.len()).0));
            self.per_range = RangeCache { range, gc_totals, span_stats, ..RangeCache::default() };
        }
        Context::new(self, query, range)
    }
}
