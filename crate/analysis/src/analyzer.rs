//! A trace with all that is worked out from it once, and the context in which one query is answered.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use itertools::Itertools;
use tracedrop_report::{Axis, Chart, Finding, Query, Section, Unit};
use tracedrop_trace::{Nanos, TimeRange, Trace, TrackKind};

use crate::grouping::Grouping;
use crate::job::Job;
use crate::producers::{self, Producer};
use crate::sections::{ANALYSES, Analysis};
use crate::stats::{GroupStats, group_stats};

const MOST_FINDINGS: usize = 6;

/// Owns a trace, and answers queries about it.
pub struct Analyzer {
    trace: Trace,
    /// By source.
    producers: Vec<Option<&'static Producer>>,
    names: Grouping,
    /// `None` where no producer is known, so that it would equal `names`.
    subjects: Option<Grouping>,
    job: Job,
    memo: Memo,
}

/// The statistics of the range that was asked about last, which findings and several sections share.
#[derive(Default)]
struct Memo {
    range: TimeRange,
    names: OnceCell<Vec<GroupStats>>,
    subjects: OnceCell<Vec<GroupStats>>,
    /// At most one of each type.
    others: RefCell<Vec<Rc<dyn Any>>>,
}

/// One query about one trace.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    analyzer: &'a Analyzer,
    pub(crate) trace: &'a Trace,
    pub(crate) query: &'a Query,
    /// The query's range, kept within the trace.
    pub(crate) range: TimeRange,
}

impl Analyzer {
    /// Recognises the trace's producers.
    pub fn new(mut trace: Trace) -> Analyzer {
        let producers = producers::recognise(&trace);
        let names = Grouping::by_name(&trace, &producers);
        let subjects = producers.iter().any(Option::is_some).then(|| Grouping::by_subject(&trace, &producers));
        let (job, problems) = Job::find(&trace, &producers);
        trace.problems.merge(problems);
        Analyzer { trace, producers, names, subjects, job, memo: Memo::default() }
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
        let titles = self.producers.iter().flatten().map(|producer| producer.title).unique().join(", ");
        (!titles.is_empty()).then_some(titles)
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
        if self.memo.range != range {
            self.memo = Memo { range, ..Memo::default() };
        }
        Context { analyzer: self, trace: &self.trace, query, range }
    }
}

impl<'a> Context<'a> {
    /// The weightiest findings of all analyses.
    pub fn findings(self) -> Vec<Finding> {
        let all = self.analyzer.analyses().into_iter().flat_map(|analysis| (analysis.findings)(self));
        all.sorted_by(|a, b| b.weight.total_cmp(&a.weight)).take(MOST_FINDINGS).collect()
    }

    /// One analysis's answer.
    pub fn section(self, analysis: &Analysis) -> Section {
        Section { id: analysis.id.to_owned(), title: analysis.title.to_owned(), blocks: (analysis.blocks)(self) }
    }

    /// Activity over the whole trace, from the most specific analysis that has a picture of it.
    pub fn overview(self) -> Option<Chart> {
        let whole = Context { range: self.trace.range(), ..self };
        let mut analyses = self.analyzer.analyses().into_iter().filter(|_| self.trace.duration > Nanos::ZERO);
        let chart = analyses.find_map(|analysis| (analysis.overview)(whole))?;
        // The strip has no vertical axis, so its scale is given in words.
        let description = format!("up to {}", chart.y_unit.format(chart.peak()));
        Some(chart.described(description))
    }

    /// What `compute` gives, worked out once for a range. It must not depend on the query's choices.
    pub(crate) fn memo<T: 'static>(self, compute: fn(Context<'_>) -> T) -> Rc<T> {
        // The overview is of the whole trace, whatever the range.
        if self.range != self.analyzer.memo.range {
            return Rc::new(compute(self));
        }
        let others = &self.analyzer.memo.others;
        let known = others.borrow().iter().find_map(|known| Rc::clone(known).downcast().ok());
        known.unwrap_or_else(|| {
            let value = Rc::new(compute(self));
            others.borrow_mut().push(value.clone());
            value
        })
    }

    pub(crate) fn analyzer(self) -> &'a Analyzer {
        self.analyzer
    }

    /// Whether the range is the whole trace.
    pub(crate) fn is_whole(self) -> bool {
        self.range == self.trace.range()
    }

    pub(crate) fn job(self) -> &'a Job {
        &self.analyzer.job
    }

    pub(crate) fn producers(self) -> &'a [Option<&'static Producer>] {
        &self.analyzer.producers
    }

    /// Spans by their exact name.
    pub(crate) fn names(self) -> &'a Grouping {
        &self.analyzer.names
    }

    /// Spans by what their producer means by them.
    pub(crate) fn subjects(self) -> &'a Grouping {
        self.analyzer.subjects.as_ref().unwrap_or(&self.analyzer.names)
    }

    /// The statistics of the spans on threads, by [`Context::names`].
    pub(crate) fn name_stats(self) -> &'a [GroupStats] {
        self.analyzer.memo.names.get_or_init(|| self.stats(self.names(), TrackKind::Thread))
    }

    /// The statistics of the spans on threads, by [`Context::subjects`].
    pub(crate) fn subject_stats(self) -> &'a [GroupStats] {
        match &self.analyzer.subjects {
            Some(subjects) => self.analyzer.memo.subjects.get_or_init(|| self.stats(subjects, TrackKind::Thread)),
            None => self.name_stats(),
        }
    }

    pub(crate) fn stats(self, grouping: &Grouping, kind: TrackKind) -> Vec<GroupStats> {
        group_stats(self.trace, grouping, self.trace.tracks.iter().filter(|track| track.key.kind == kind), self.range)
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
