//! A JVM whose collections are both in its GC log and in its JFR file. The log may have neither a pid nor dates.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::repeated_files::OVERLAPPING;
use super::group_of;
use super::repeated_runs::{MAX_ORIGINALS, MIN_SHARED, REPEATED_RUN};
use crate::schema::TableEntry;
use crate::{FileOffset, GcRun, Nanos, Ordered, SourceId, Trace};

/// A log rounds its times to milliseconds.
const MAX_END_DIFFERENCE: u64 = 1_200_000;
/// A log's pause is some tens of microseconds longer than the recording's, and that difference varies by this much.
const MAX_LENGTH_DIFFERENCE: u64 = 75_000;

/// The end and the length of each collection's last pause, by the collection's number. An end counts from the run's
/// start, so it holds when the run is moved.
type Collections = FxHashMap<u32, [i64; 2]>;

/// Puts each such log on the clock of its recording, and keeps only the run that holds all collections.
pub fn join(trace: &mut Trace) {
    let is_recorded = |&index: &usize| trace.gc[index].is_beside_log;
    let (recordings, logs): (Vec<_>, Vec<_>) = (0..trace.gc.len()).partition(is_recorded);
    if recordings.is_empty() {
        return;
    }
    let mut is_copy = vec![false; trace.gc.len()];
    let mut is_placed = vec![false; trace.gc.len()];
    let all_logged = logs.iter().take(MAX_ORIGINALS).map(|&log| collections(&trace.gc[log])).collect_vec();
    for &recording in recordings.iter().take(MAX_ORIGINALS) {
        let recorded = collections(&trace.gc[recording]);
        for (&log, logged) in logs.iter().zip(&all_logged) {
            let pids = trace.gc[log].pid.zip(trace.gc[recording].pid);
            let Some((shared, offset)) = shared(&recorded, logged).filter(|_| pids.is_none_or(|(a, b)| a == b)) else {
                continue;
            };
            let source = trace.gc[recording].source;
            if !std::mem::replace(&mut is_placed[log], true) {
                let starts = start_of(&trace.gc[recording]) - start_of(&trace.gc[log]);
                place(trace, log, Nanos(offset.0.saturating_add(starts.0)), source);
            }
            is_copy[recording] |= shared == recorded.len();
            is_copy[log] |= shared == logged.len() && shared < recorded.len();
            let problem = if shared == recorded.len().min(logged.len()) { &REPEATED_RUN } else { &OVERLAPPING };
            trace.problems.record(problem, FileOffset::new(source, 0));
        }
    }
    let mut is_copy = is_copy.into_iter();
    trace.gc.retain(|_| is_copy.next() == Some(false));
}

/// Moves a run of a log to the clock of a recording. The log's other runs move along, unless the log is on such a clock.
fn place(trace: &mut Trace, run: usize, offset: Nanos, recording: SourceId) {
    let group = group_of(trace, trace.gc[run].source);
    let is_on_own_clock = trace.sources[group.index()].format != trace.sources[recording.index()].format;
    let moves = |&other: &usize| other == run || (is_on_own_clock && group_of(trace, trace.gc[other].source) == group);
    let moved = (0..trace.gc.len()).filter(moves).collect_vec();
    let fits = |time: Nanos| time.0.checked_add(offset.0).and_then(Nanos::checked).is_some();
    if moved.iter().filter_map(|&index| trace.gc[index].range).all(|range| fits(range.start) && fits(range.end)) {
        moved.into_iter().for_each(|index| trace.gc[index].shift_times(offset));
        if is_on_own_clock {
            trace.sources[group.index()].group = group_of(trace, recording);
        }
    }
}

fn collections(run: &GcRun) -> Collections {
    run.pauses().map(|(_, pause)| (pause.number, [(pause.range().end - start_of(run)).0, pause.duration.0])).collect()
}

fn start_of(run: &GcRun) -> Nanos {
    run.range.map_or(Nanos::ZERO, |range| range.start)
}

/// How many collections the two have in common, and how much later they end in the first one. Most of those collections
/// must agree in their ends and their lengths, as they hardly do for two runs of one program.
fn shared(own: &Collections, other: &Collections) -> Option<(usize, Nanos)> {
    let pairs = own.iter().filter_map(|(number, a)| Some((a, other.get(number)?))).collect_vec();
    let usual_difference = |part: usize, most: u64, share: f64| {
        let all = pairs.iter().map(|(a, b)| a[part].saturating_sub(b[part])).ordered_by(Ord::cmp).collect_vec();
        let median = *all.get(all.len() / 2).filter(|_| all.len() >= MIN_SHARED)?;
        let near = all.iter().filter(|it| it.abs_diff(median) <= most).count();
        (near as f64 >= share * all.len() as f64).then_some(median)
    };
    usual_difference(1, MAX_LENGTH_DIFFERENCE, 0.75).filter(|it| it.unsigned_abs() <= MAX_END_DIFFERENCE)?;
    Some((pairs.len(), Nanos(usual_difference(0, MAX_END_DIFFERENCE, 0.9)?)))
}
