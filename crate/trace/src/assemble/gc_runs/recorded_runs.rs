//! A JVM whose collections are both in its GC log and in its JFR file. The log may have neither a pid nor dates.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::repeated_files::OVERLAPPING;
use super::group_of;
use super::repeated_runs::{MAX_ORIGINALS, MIN_SHARED, REPEATED_RUN};
use crate::schema::TableEntry;
use crate::{FileOffset, GcRun, Nanos, Ordered, Trace};

/// A log rounds its times to milliseconds.
const MAX_DIFFERENCE: u64 = 2_000_000;

/// The end and the length of each collection's last pause, by the collection's number.
type Collections = FxHashMap<u32, [i64; 2]>;

/// Puts each such log on the clock of its recording, and keeps only the run that holds all collections.
pub fn join(trace: &mut Trace) {
    let is_recorded = |&index: &usize| trace.sources[trace.gc[index].source.index()].format == "jfr";
    let (recordings, logs): (Vec<_>, Vec<_>) = (0..trace.gc.len()).partition(is_recorded);
    let mut is_copy = vec![false; trace.gc.len()];
    for (&recording, &log) in recordings.iter().take(MAX_ORIGINALS).cartesian_product(logs.iter().take(MAX_ORIGINALS)) {
        let [recorded, logged] = [recording, log].map(|index| collections(&trace.gc[index]));
        let Some((shared, offset)) = shared(&recorded, &logged) else { continue };
        let [source, of_log] = [recording, log].map(|index| trace.gc[index].source);
        let [group, old] = [source, of_log].map(|source| group_of(trace, source));
        let moved = (0..trace.gc.len()).filter(|&index| group_of(trace, trace.gc[index].source) == old).collect_vec();
        let fits =
            |run: &GcRun| run.range.is_none_or(|it| it.end.0.checked_add(offset.0).and_then(Nanos::checked).is_some());
        if group != old && moved.iter().all(|&index| fits(&trace.gc[index])) {
            moved.into_iter().for_each(|index| trace.gc[index].shift_times(offset));
            trace.sources[old.index()].group = group;
        }
        let copy = [(recording, recorded), (log, logged)].into_iter().find(|(_, all)| all.len() == shared);
        copy.iter().for_each(|&(index, _)| is_copy[index] = true);
        trace.problems.record(if copy.is_some() { &REPEATED_RUN } else { &OVERLAPPING }, FileOffset::new(source, 0));
    }
    let mut is_copy = is_copy.into_iter();
    trace.gc.retain(|_| is_copy.next() == Some(false));
}

fn collections(run: &GcRun) -> Collections {
    run.pauses().map(|(_, pause)| (pause.number, [pause.range().end.0, pause.duration.0])).collect()
}

/// How many collections the two have in common, and how far the first one's clock is ahead. Nearly all of those
/// collections must agree, as they do only for one JVM.
fn shared(own: &Collections, other: &Collections) -> Option<(usize, Nanos)> {
    let differences =
        own.iter().filter_map(|(number, a)| other.get(number).map(|b| [a[0].saturating_sub(b[0]), a[1] - b[1]]));
    let differences = differences.ordered_by(Ord::cmp).collect_vec();
    let [offset, _] = *differences.get(differences.len() / 2).filter(|_| differences.len() >= MIN_SHARED)?;
    let agrees = |[end, length]: &&[i64; 2]| end.abs_diff(offset).max(length.unsigned_abs()) <= MAX_DIFFERENCE;
    (10 * differences.iter().filter(agrees).count() >= 9 * differences.len())
        .then_some((differences.len(), Nanos(offset)))
}
