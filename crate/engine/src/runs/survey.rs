//! Are the entries of a folder repeats of one program, or the parts of one run?

use std::collections::BTreeSet;

use tracedrop_analysis::compare::RunSummary;
use tracedrop_analysis::tsc_build;
use tracedrop_trace::{Clock, Nanos, Order, Snapshot, TimeRange, Trace};

use super::Reading;
use super::entries::pattern;

/// Repeats have at least this share of their time in names that they have in common.
const MIN_OVERLAP: f64 = 0.5;
/// Repeats differ by at most these factors in their records, and in their time.
const MAX_RECORDS_FACTOR: f64 = 2.0;
const MAX_TIME_FACTOR: f64 = 4.0;
/// Entries whose records differ by at most this factor, and whose lengths are alike, are alike whatever their work time.
const MAX_TWIN_FACTOR: f64 = 1.05;
/// A file takes up where another stops if it does so within this share of their length.
const MAX_GAP_SHARE: f64 = 0.1;
/// A clock that stands past this at the start of a file was running before the program.
const MIN_SHARED_START: Nanos = Nanos(60_000_000_000);
/// An entry with fewer requests than this is an export of single traces, and no load test.
const MIN_REQUESTS: usize = 20;

/// What an entry shows of its place among the others.
pub struct Traits {
    name: String,
    pids: BTreeSet<String>,
    /// The ranks of a parallel job that it holds.
    ranks: BTreeSet<String>,
    /// Its times, as its file writes them.
    extent: TimeRange,
    /// Its times on a clock that other programs share, if it has one.
    shared_extent: Option<TimeRange>,
    is_gc_log: bool,
    snapshot: Option<Snapshot>,
    /// Whether it can only be a piece of a run.
    is_piece: bool,
}

/// How to read a folder.
#[derive(Clone, Copy)]
pub struct Decision {
    pub reading: Reading,
    /// Why the other reading may be the right one, as a clause.
    pub doubt: Option<&'static str>,
}

impl Traits {
    pub fn of(name: &str, trace: &Trace) -> Traits {
        let pids: BTreeSet<_> =
            trace.tracks.iter().map(|it| &trace.names[it.key.pid]).filter(|it| !it.is_empty()).collect();
        let mut pids: BTreeSet<_> = pids.into_iter().map(str::to_owned).collect();
        pids.extend(trace.gc.iter().filter_map(|run| Some(run.pid?.to_string())));
        let mut ranks: BTreeSet<_> = trace.sources.iter().filter_map(|it| it.rank().map(str::to_owned)).collect();
        ranks.extend(pids.iter().filter(|_| !trace.mpi.is_empty()).cloned());
        let first = trace.sources.iter().find(|source| source.events > 0).or(trace.sources.first());
        let (start, clock) = first.map_or(Default::default(), |source| (source.origin, source.clock));
        let from = |start: Nanos| TimeRange { start, end: Nanos(start.0.saturating_add(trace.duration.0)) };
        let shared_start = match clock {
            Clock::Wall(base) | Clock::Machine(base) => Some(Nanos(base.0.saturating_add(start.0))),
            Clock::Own | Clock::Uptime => Some(start).filter(|&start| start > MIN_SHARED_START.max(trace.duration)),
        };
        // `strace -ff` writes a file per thread, and ends its name in the thread's id.
        let is_of_a_thread = first.is_some_and(|source| source.format == "strace")
            && name.trim_end_matches(".gz").rsplit('.').next().is_some_and(|ending| ending.parse::<u32>().is_ok());
        Traits {
            name: name.to_owned(),
            pids,
            ranks,
            extent: from(start),
            shared_extent: shared_start.filter(|_| trace.duration > Nanos::ZERO).map(from),
            is_gc_log: !trace.gc.is_empty(),
            snapshot: Snapshot::of(&trace.samples, &trace.names),
            is_piece: is_of_a_thread || (1..MIN_REQUESTS).contains(&trace.requests.all.len()),
        }
    }

    /// The time from the end of one to the start of the other, as a share of their length. `None` if they overlap.
    fn gap_to(&self, other: &Traits) -> Option<f64> {
        let (first, second) = if self.extent.start <= other.extent.start {
            (self.extent, other.extent)
        } else {
            (other.extent, self.extent)
        };
        let [start, end, next_start, next_end] =
            [first.start, first.end, second.start, second.end].map(Nanos::as_seconds);
        let (gap, shorter) = (next_start - end, (end - start).min(next_end - next_start));
        (shorter > 0.0 && gap > -MAX_GAP_SHARE * shorter).then(|| gap / (end - start).max(next_end - next_start))
    }

    /// Whether one process surely wrote the two, one after the other. An equal process id is not enough, because
    /// containers and hand-written tracers give every run the same id.
    fn is_rotated_with(&self, other: &Traits) -> bool {
        let is_on_uptime = self.is_gc_log && self.extent.start < Nanos::MIN_EPOCH_TIME;
        let is_named_by_node = [self, other].iter().all(|it| it.name.contains("node_trace."));
        let is_next = |gap| {
            is_on_uptime || ((self.is_gc_log || is_named_by_node) && !self.pids.is_empty() && gap <= MAX_GAP_SHARE)
        };
        self.pids == other.pids && self.gap_to(other).is_some_and(is_next)
    }

    fn is_snapshot_with(&self, other: &Traits) -> bool {
        self.snapshot
            .as_ref()
            .zip(other.snapshot.as_ref())
            .is_some_and(|(a, b)| a.has_grown_from(b) || b.has_grown_from(a))
    }

    fn ran_beside(&self, other: &Traits) -> bool {
        let holds_middle = |a: TimeRange, b: TimeRange| a.contains(Nanos(b.start.0.midpoint(b.end.0)));
        self.shared_extent.zip(other.shared_extent).is_some_and(|(a, b)| holds_middle(a, b) || holds_middle(b, a))
    }
}

/// Whether the last entry shows, with any earlier entry, that they are parts of one run.
pub fn shows_parts(traits: &[Traits], runs: &[RunSummary]) -> bool {
    let (Some((last, earlier)), [first_run, .., last_run]) = (traits.split_last(), runs) else { return false };
    last.is_piece
        || last_run.source.format != first_run.source.format
        || last_run.has_other_inputs(first_run)
        || tsc_build(&last.name).is_some_and(|build| earlier.iter().any(|it| tsc_build(&it.name) == Some(build)))
        || earlier
            .iter()
            .any(|other| other.ranks != last.ranks || other.is_rotated_with(last) || other.is_snapshot_with(last))
}

/// Decides on entries that do not [show](shows_parts) what they are.
pub fn decide(traits: &[Traits], runs: &[RunSummary]) -> Decision {
    let mut by_records: Vec<_> = runs.iter().collect();
    by_records.order_by_key(|run| run.source.events);
    let usual = by_records[runs.len() / 2];
    let is_near = |a: f64, b: f64, factor: f64| a.max(b) <= factor * a.min(b);
    let has_names = |run: &&RunSummary| run.overlap(usual).min(usual.overlap(run)) >= MIN_OVERLAP;
    let has_size = |run: &&RunSummary| {
        let has_records = |factor| is_near(run.source.events as f64, usual.source.events as f64, factor);
        // The work of a program that mostly waits is short, so a busy machine can multiply it.
        let is_twin = has_records(MAX_TWIN_FACTOR)
            && is_near(run.source.duration_ns as f64, usual.source.duration_ns as f64, MAX_RECORDS_FACTOR);
        is_twin || (has_records(MAX_RECORDS_FACTOR) && is_near(run.size() as f64, usual.size() as f64, MAX_TIME_FACTOR))
    };
    let is_majority = |count: usize| 2 * count > runs.len();
    let related: Vec<_> = runs.iter().filter(has_names).collect();
    let are_alike = is_majority(related.iter().copied().filter(has_size).count());
    let are_numbered = traits.iter().all(|it| pattern(&it.name) == pattern(&traits[0].name));
    let any_pair = |holds: &dyn Fn(&Traits, &Traits) -> bool| traits.windows(2).any(|pair| holds(&pair[0], &pair[1]));
    let may_continue = |a: &Traits, b: &Traits| a.pids == b.pids && a.gap_to(b).is_some_and(|gap| gap <= MAX_GAP_SHARE);
    let (reading, doubt) = match (are_alike, are_numbered) {
        (false, true) if is_majority(related.len()) => {
            (Reading::OneRun, Some("its files are numbered alike, but differ in size"))
        }
        (false, _) => (Reading::OneRun, None),
        _ if any_pair(&Traits::ran_beside) => {
            (Reading::OneRun, Some("its files are alike, but were recorded at the same time"))
        }
        (true, false) => {
            let reading = if runs.len() > 2 { Reading::Runs } else { Reading::OneRun };
            (reading, Some("its files are alike, but are not numbered alike"))
        }
        _ if any_pair(&may_continue) => {
            (Reading::Runs, Some("its files are alike, but one starts just where another ends"))
        }
        _ => (Reading::Runs, None),
    };
    Decision { reading, doubt }
}

/// How many repeats of one program a trace of several files seems to hold, as an archive of runs does.
pub fn repeats_within(trace: &Trace) -> Option<usize> {
    let sources: Vec<_> = trace.sources.iter().enumerate().filter(|it| it.1.events > 0).collect();
    let (_, first) = *sources.first().filter(|_| sources.len() > 1 && trace.mpi.is_empty())?;
    let is_repeat = |&(index, it): &(usize, &tracedrop_trace::Source)| {
        let [fewer, more] = [it.events.min(first.events), it.events.max(first.events)].map(|it| it as f64);
        it.group.index() == index
            && (it.format, it.rank(), pattern(&it.name)) == (first.format, None, pattern(&first.name))
            && more <= MAX_RECORDS_FACTOR * fewer
    };
    sources.iter().all(is_repeat).then_some(sources.len())
}
