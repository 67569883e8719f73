//! A trace with all that is worked out from it once.

use itertools::Itertools;
use tracedrop_report::Query;
use tracedrop_trace::{Nanos, SpanId, TimeRange, Trace, Track};

use super::bigslice_job::Job;
use super::cache::Cache;
use crate::Context;
use crate::grouping::Grouping;
use crate::grouping::filter::Filter;
use crate::grouping::options::GroupingOptions;
use crate::producers::{self, Producer, Role};
use crate::topics::{ANALYSES, Analysis};

/// Owns a trace, and answers queries about it.
pub struct Analyzer {
    trace: Trace,
    /// By source.
    pub(crate) producers: Vec<&'static Producer>,
    pub(crate) names: Grouping,
    /// `None` where no producer is known, so that it would equal `names`.
    pub(crate) subjects: Option<Grouping>,
    job: Job,
    pub(crate) options: GroupingOptions,
    pub(crate) available_memory: fn(usize) -> usize,
    /// What holds for any query.
    pub(crate) per_trace: Cache,
    /// What holds for the range and the lens that were asked about last.
    pub(crate) recent: (TimeRange, Cache),
}

impl Analyzer {
    /// Recognises the trace's producers.
    pub fn new(mut trace: Trace) -> Analyzer {
        let (producers, all) = (producers::recognise(&trace), Filter::default());
        let names = Grouping::by_label(&trace, &producers, &all, |producer, name, category| {
            (name.into(), producer.role(name, category).plain())
        });
        let subjects = producers.iter().any(|producer| !producer.title.is_empty()).then(|| {
            Grouping::by_label(&trace, &producers, &all, |producer, name, category| {
                ((producer.subject)(name, category), producer.role(name, category))
            })
        });
        let (job, problems) = Job::find(&trace, &producers);
        trace.problems.merge(problems);
        let (options, (per_trace, recent)) = (GroupingOptions::new(subjects.is_some()), Default::default());
        Analyzer { trace, producers, names, subjects, job, options, available_memory: |bytes| bytes, per_trace, recent }
    }

    /// `available_memory` says how many of some bytes are free. A table with a row for each event then ends there, and says so.
    pub fn within_memory(self, available_memory: fn(usize) -> usize) -> Analyzer {
        Analyzer { available_memory, ..self }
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

    pub(crate) fn has(&self, producer: &Producer) -> bool {
        self.producers.iter().any(|known| known.title == producer.title)
    }

    /// The analyses that the trace has data for, the most specific first.
    pub fn analyses(&self) -> Vec<&'static Analysis> {
        ANALYSES.iter().filter(|analysis| (analysis.applies)(self)).collect()
    }

    /// Prepares to answer `query`.
    pub fn context<'a>(&'a mut self, query: &'a Query) -> Context<'a> {
        let within = |time| Nanos(time).clamp(Nanos::ZERO, self.trace.duration);
        let range = query.range.map_or(self.trace.range(), |range| TimeRange {
            start: within(range.from_ns),
            end: within(range.to_ns.max(range.from_ns)),
        });
        if self.options.follow(query) || self.recent.0 != range {
            self.recent = (range, Cache::default());
        }
        Context::new(self, query, range)
    }
}
