//! The spans that end within the range: what the throughput and cumulative charts count.

use std::cmp::Reverse;
use std::sync::Arc;

use tracedrop_report::{Choice, Control};
use tracedrop_trace::{Nanos, Ordered, TimeRange, TrackId, TrackKind};

use super::{CompletionHistogram, Ends};
use crate::Context;
use crate::wording::{thread_key, thread_label};

/// The completions of either the spans on threads or the async spans.
pub struct Completions<'a> {
    context: Context<'a>,
    /// Offered if the trace has both kinds.
    pub control: Option<Control>,
    pub kind: TrackKind,
    pub counts: Arc<Counts>,
}

pub struct Counts {
    pub all: u64,
    pub by_name: Vec<Part>,
    pub by_thread: Vec<Part>,
}

/// The completions of one name or one thread. Lists of these have the largest first.
pub struct Part {
    /// The position among the groups, or among the tracks.
    pub index: usize,
    pub count: u64,
}

impl<'a> Completions<'a> {
    pub fn new(context: Context<'a>) -> Completions<'a> {
        let kinds = [(TrackKind::Thread, "threads", "On threads"), (TrackKind::Async, "async", "Async")];
        let present =
            kinds.iter().filter(|(kind, ..)| context.trace.tracks_of(*kind).any(|(_, on)| !on.spans.is_empty()));
        let options = present.map(|&(_, value, label)| Choice::new(value, label)).collect();
        let control = Control::one("completions.of", "Spans", options, context.query);
        let kind = if control.value() == "async" { TrackKind::Async } else { TrackKind::Thread };
        let control = (control.options.len() > 1).then_some(control);
        Completions {
            context,
            control,
            kind,
            counts: context.cached(
                |cache| &cache.completion_counts[usize::from(kind == TrackKind::Async)],
                || Counts::of(context, kind),
            ),
        }
    }

    /// Visits each completion's name, thread and time.
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize, Nanos)) {
        completions(self.context, self.kind).for_each(|(name, thread, time)| visit(name, thread, time));
    }

    pub fn name(&self, index: usize) -> &'a str {
        &self.context.grouping().groups[index].name
    }

    pub fn thread(&self, index: usize) -> Choice {
        let (trace, thread) = (self.context.trace, self.context.trace.track(TrackId::new(index)));
        Choice::new(thread_key(trace, thread), thread_label(trace, thread))
    }
}

impl Counts {
    fn of(context: Context<'_>, kind: TrackKind) -> Counts {
        let histogram = context.analyzer.per_grouping.completion_histograms[usize::from(kind == TrackKind::Async)]
            .get_or_init(|| CompletionHistogram::new(context, kind));
        let Ends { by_group, by_track } = histogram.ends(context);
        Counts { all: by_group.iter().sum(), by_name: ranked(by_group), by_thread: ranked(by_track) }
    }
}

fn ranked(counts: Vec<u64>) -> Vec<Part> {
    let parts = counts.into_iter().enumerate().filter(|&(_, count)| count > 0);
    parts.map(|(index, count)| Part { index, count }).ordered_by_key(|part| Reverse(part.count)).collect()
}

/// Each completion's name, thread and time, in no order.
pub fn completions(context: Context<'_>, kind: TrackKind) -> impl Iterator<Item = (usize, usize, Nanos)> {
    let near = TimeRange { start: context.range.start - Nanos(1), ..context.range };
    context.trace.tracks_of(kind).flat_map(move |(thread, track)| {
        let groups = context.grouping().on(track);
        context.trace.spans.around(track, near).filter_map(move |(id, span)| {
            let counts = context.range.contains(span.end()) && groups.role(id, span).is_shown();
            counts.then(|| (groups.index(id, span), thread.index(), span.end()))
        })
    })
}
