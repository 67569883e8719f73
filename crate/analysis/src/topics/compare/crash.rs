//! Did a run crash or hang, although its file ends between two records?
//!
//! Healthy producers also leave spans or the list of events open, so neither shows a crash alone. The other run shows
//! what the producer writes when all goes well.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::{counted, grouped};
use tracedrop_trace::{InstantEvent, Nanos, Ordered, Trace, TrackKind};

use crate::wording::{quoted, time};

/// An open span, or a lack of spans, is a sign of a crash from this share of the run on.
const MIN_TELLING_SHARE: f64 = 0.1;

/// What shows that `trace` ended early, as a clause.
pub fn sign(trace: &Trace, other: &Trace) -> Option<String> {
    let counts = || {
        let (own, others) = (counted(trace.spans.len() as u64, "finished span"), grouped(other.spans.len() as i64));
        format!("it has {own} against {others}")
    };
    let has_far_fewer = (trace.spans.len() as f64) < (1.0 - MIN_TELLING_SHARE) * other.spans.len() as f64;
    if has_open_list(trace) && (has_far_fewer || (!has_open_list(other) && trace.spans.len() < other.spans.len())) {
        return Some(format!("its list of events is never closed, and {}", counts()));
    }
    let open = open_only_in(trace, other);
    let first = open.first()?;
    let name = quoted(trace.name_of(first.label));
    if has_open_list(trace) && !has_open_list(other) {
        return Some(format!("its list of events is never closed, and {name} never ends"));
    }
    let means = mean_durations(other);
    for begin in &open {
        let name = trace.name_of(begin.label);
        if let Some(&mean) = means.get(name).filter(|&&mean| is_telling(mean, other)) {
            return Some(format!("{} never ends, and takes {} in the run that ends it", quoted(name), time(mean)));
        }
    }
    // A recording that is stopped by hand leaves whatever was running open, in both runs.
    if open_spans(other).next().is_some() {
        None
    } else if has_far_fewer {
        Some(format!("{name} never ends, and {}", counts()))
    } else {
        let open_for = trace.duration - first.time;
        is_telling(open_for, trace).then(|| format!("{name} never ends, and was open for the last {}", time(open_for)))
    }
}

/// What is odd about the end of `trace` without showing a crash, as a predicate.
pub fn doubt(trace: &Trace, other: &Trace) -> Option<String> {
    if has_open_list(trace) {
        return Some("never closes its list of events, but does not seem to be cut short".to_owned());
    }
    let name = quoted(trace.name_of(open_only_in(trace, other).first()?.label));
    Some(format!("never ends a span {name}, but does not seem to be cut short"))
}

fn is_telling(time: Nanos, trace: &Trace) -> bool {
    time.as_seconds() >= MIN_TELLING_SHARE * trace.duration.as_seconds()
}

fn has_open_list(trace: &Trace) -> bool {
    trace.problems.count("unterminated") > 0
}

/// Async spans are left out, since many stay open in any run.
fn open_spans(trace: &Trace) -> impl Iterator<Item = &InstantEvent> {
    trace.unfinished.iter().filter(|begin| trace.track(begin.track).key.kind == TrackKind::Thread)
}

/// The open spans whose name is open more often than in `other`, the earliest first.
fn open_only_in<'a>(trace: &'a Trace, other: &'a Trace) -> Vec<&'a InstantEvent> {
    let [own, others] = [trace, other].map(|side| open_spans(side).counts_by(|begin| side.name_of(begin.label)));
    let is_excess =
        |begin: &&InstantEvent| own.get(trace.name_of(begin.label)) > others.get(trace.name_of(begin.label));
    open_spans(trace).filter(is_excess).ordered_by_key(|begin| begin.time).collect()
}

fn mean_durations(trace: &Trace) -> FxHashMap<&str, Nanos> {
    let mut sums = FxHashMap::<_, (i128, i128)>::default();
    for (_, span) in trace.tracks_of(TrackKind::Thread).flat_map(|(_, thread)| trace.spans.on(thread)) {
        let (total, count) = sums.entry(trace.labels[span.label].name).or_default();
        (*total, *count) = (*total + i128::from(span.duration.0), *count + 1);
    }
    sums.into_iter().map(|(name, (total, count))| (&trace.names[name], Nanos((total / count) as i64))).collect()
}
