//! Did a run crash or hang, although its file ends between two records?
//!
//! Healthy producers also leave spans or the list of events open, so neither shows a crash alone. The other run shows
//! what the producer writes when all goes well.

use itertools::Itertools;
use tracedrop_report::{Report, counted, grouped};
use tracedrop_trace::{GcRun, IoLog, Nanos, Ordered, Severity, ThreadLife, Trace, TrackKind};

use super::saved::sum;
use crate::Context;
use crate::blocks::{Ranked, Ranking};
use crate::derived::{ASYNC, NAMES};
use crate::stats::Quantiles;
use crate::wording::{quoted, time};

/// An open span, or a lack of spans, is a sign of a crash from this share of the run on.
const MIN_TELLING_SHARE: f64 = 0.1;
const OPEN_LIST: &str = "unterminated";
const OUT_OF_MEMORY: &str = "out of memory";

/// How a run ends, and what it lacks.
#[derive(Clone)]
pub struct Health {
    duration: Nanos,
    span_count: u64,
    has_open_list: bool,
    /// How the program ended, such as `exited with 1`, where the trace says so.
    ending: Option<String>,
    /// The spans that never end, the earliest first. Async spans are left out, since many stay open in any run.
    open: Vec<Open>,
    /// The names whose spans take a telling share of the run on average, with that average.
    long_means: Vec<(String, Nanos)>,
    /// Why the run has nothing to measure, as a clause.
    pub lack: Option<&'static str>,
    /// The ids of the problems that make numbers wrong without losing data.
    pub distortions: Vec<&'static str>,
    /// What a lost record is taken to have lasted.
    pub lost_record: Nanos,
}

#[derive(Clone)]
struct Open {
    name: String,
    count: u64,
    /// How long the first of them was open. A saved report does not say.
    time: Nanos,
}

impl Health {
    pub fn of(context: Context<'_>) -> Health {
        let trace = context.trace;
        let begins = trace.unfinished.iter().filter(|it| trace.track(it.track).key.kind == TrackKind::Thread);
        let open = begins.into_group_map_by(|begin| trace.name_of(begin.label)).into_iter().map(|(name, all)| {
            let time = all.iter().map(|begin| trace.duration - begin.time).max().unwrap_or_default();
            Open { name: name.to_owned(), count: all.len() as u64, time }
        });
        let rows = NAMES.sums(context);
        let means = rows.iter().map(|(_, group, it)| (&*group.name, Nanos((it.total / it.count as i128) as i64)));
        let lack = match (trace.spans.is_empty(), trace.gc.is_empty()) {
            (true, false) if trace.gc.iter().flat_map(GcRun::pauses).next().is_none() => Some("it has no GC pause"),
            (true, _) if !trace.unfinished.is_empty() => Some("none of its spans has ended"),
            _ => None,
        };
        let distortions = trace.problems.ranked().into_iter().filter(|it| it.kind.severity == Severity::Distorted);
        Health {
            duration: trace.duration,
            span_count: trace.spans.len() as u64,
            ending: ending(trace),
            has_open_list: trace.problems.count(OPEN_LIST) > 0,
            open: open.ordered_by(|a, b| (b.time, &a.name).cmp(&(a.time, &b.name))).collect(),
            long_means: long_means(means, trace.duration),
            lack,
            distortions: distortions.map(|problem| problem.kind.id).collect(),
            lost_record: if trace.problems.has_losses() { long_duration(trace) } else { Nanos::ZERO },
        }
    }

    pub fn of_saved(report: &Report, rankings: &[Ranking]) -> Health {
        let rows = |table, column| Ranked::of_saved_column(report, table, column).unwrap_or_default();
        let async_names = rankings.iter().filter(|it| it.id == ASYNC.id).flat_map(|it| &it.rows).map(|it| &it.name);
        let async_names: rustc_hash::FxHashSet<_> = async_names.collect();
        let open = rows("spans.unfinished", "count").into_iter().filter(|row| !async_names.contains(&row.name));
        let (totals, duration) = (rows(NAMES.id, "total"), Nanos(report.source.duration_ns));
        let means = totals.iter().map(|row| (&*row.name, Nanos((row.amount / i128::from(row.count.max(1))) as i64)));
        let counts = [NAMES.id, ASYNC.id, "spans.summaries"].map(|table| sum(report, table, "count").unwrap_or(0));
        let tails = [NAMES.id, ASYNC.id].into_iter().flat_map(|table| rows(table, "p99"));
        Health {
            duration,
            span_count: counts.iter().sum::<i128>() as u64,
            ending: None,
            has_open_list: report.source.problems.iter().any(|problem| problem.kind == OPEN_LIST),
            open: open.map(|row| Open { name: row.name, count: row.count, time: Nanos::ZERO }).collect(),
            long_means: long_means(means, duration),
            lack: None,
            distortions: Vec::new(),
            lost_record: Nanos(tails.map(|row| row.amount).max().unwrap_or(0) as i64),
        }
    }

    pub fn span_count(&self) -> u64 {
        self.span_count
    }

    /// A clause on how this run failed, unless the other run ended in the same way.
    pub fn failure(&self, other: &Health) -> Option<String> {
        let ending =
            self.ending.as_ref().filter(|&it| it != ThreadLife::SUCCESS && Some(it) != other.ending.as_ref())?;
        (other.ending.is_some() || ending == OUT_OF_MEMORY).then(|| format!("it ends with {}", quoted(ending)))
    }

    /// What shows that this run ended early, as a clause.
    pub fn sign_of_crash(&self, other: &Health) -> Option<String> {
        if let failure @ Some(_) = self.failure(other) {
            return failure;
        }
        let counts = || {
            format!("it has {} against {}", counted(self.span_count, "finished span"), grouped(other.span_count as i64))
        };
        let has_far_fewer = (self.span_count as f64) < (1.0 - MIN_TELLING_SHARE) * other.span_count as f64;
        if self.has_open_list && (has_far_fewer || (!other.has_open_list && self.span_count < other.span_count)) {
            return Some(format!("its list of events is never closed, and {}", counts()));
        }
        let open = self.open_only_here(other);
        let first = open.first()?;
        let name = quoted(&first.name);
        if self.has_open_list && !other.has_open_list {
            return Some(format!("its list of events is never closed, and {name} never ends"));
        }
        if let Some((name, mean)) = open.iter().find_map(|open| other.long_means.iter().find(|it| it.0 == open.name)) {
            return Some(format!("{} never ends, and takes {} in the run that ends it", quoted(name), time(*mean)));
        }
        // A recording that is stopped by hand leaves whatever was running open, in both runs.
        if !other.open.is_empty() {
            None
        } else if has_far_fewer {
            Some(format!("{name} never ends, and {}", counts()))
        } else {
            is_telling(first.time, self.duration)
                .then(|| format!("{name} never ends, and was open for the last {}", time(first.time)))
        }
    }

    /// What is odd about the end of this run without showing a crash, as a predicate.
    pub fn doubt(&self, other: &Health) -> Option<String> {
        if self.has_open_list {
            return Some("never closes its list of events, but does not seem to be cut short".to_owned());
        }
        let name = quoted(&self.open_only_here(other).first()?.name);
        Some(format!("never ends a span {name}, but does not seem to be cut short"))
    }

    /// The names that are open more often than in `other`.
    fn open_only_here(&self, other: &Health) -> Vec<&Open> {
        let others: rustc_hash::FxHashMap<_, _> = other.open.iter().map(|open| (&open.name, open.count)).collect();
        self.open.iter().filter(|open| Some(&open.count) > others.get(&open.name)).collect()
    }
}

fn ending(trace: &Trace) -> Option<String> {
    let mains = trace.io.iter().filter_map(IoLog::main_life);
    let statuses = mains.map(|main| &trace.names[main.status]).filter(|status| !status.is_empty());
    let out_of_memory = trace.gc.iter().any(|run| run.is_out_of_memory).then_some(OUT_OF_MEMORY);
    statuses.chain(out_of_memory).max_by_key(|&ending| ending != ThreadLife::SUCCESS).map(str::to_owned)
}

fn is_telling(time: Nanos, duration: Nanos) -> bool {
    time.as_seconds() >= MIN_TELLING_SHARE * duration.as_seconds()
}

fn long_means<'a>(means: impl Iterator<Item = (&'a str, Nanos)>, duration: Nanos) -> Vec<(String, Nanos)> {
    means.filter(|it| is_telling(it.1, duration)).map(|(name, mean)| (name.to_owned(), mean)).collect()
}

/// The 99th percentile of the GC pauses, or else of the spans.
fn long_duration(trace: &Trace) -> Nanos {
    let mut durations = trace.gc.iter().flat_map(GcRun::pauses).map(|(_, pause)| pause.duration).collect_vec();
    for kind in [TrackKind::Thread, TrackKind::Async] {
        if durations.is_empty() {
            durations.extend(trace.tracks_of(kind).flat_map(|(_, it)| trace.spans.on(it)).map(|(_, it)| it.duration));
        }
    }
    Quantiles::of(&mut durations).map_or(Nanos::ZERO, |quantiles| quantiles.p99)
}
