//! Tells the times at which a recording really ran from stray ones. In doubt, a time is real.

use crate::{Fragment, Nanos, TimeRange, for_each_in_batches};

/// No recording is silent for a year.
const MAX_SILENCE: Nanos = Nanos(365 * 86_400 * 1_000_000_000);
/// How many such silences fit on either side of zero.
const MAX_YEARS: i64 = i64::MAX / MAX_SILENCE.0 + 1;
/// A longer silence is still real if the rest of the recording is at least a tenth as long.
const MAX_SILENCE_PER_LENGTH: i64 = 10;

/// A time of zero is taken for "not set" only if all other times lie in the last hundredth of a minute or more.
const MIN_TIME_AFTER_UNSET: Nanos = Nanos(60_000_000_000);
const MIN_GAP_PER_LENGTH_AFTER_UNSET: i64 = 100;

/// Goes through the times of all tables. That is seldom needed, so one boxed copy of the long chain serves every pass.
type Records<'a> = &'a dyn Fn() -> Box<dyn Iterator<Item = TimeRange> + 'a>;

/// The range of most `records`, if the others lie over a year from it. `extent` is the range of all.
pub fn without_distant(extent: TimeRange, records: Records<'_>) -> Option<TimeRange> {
    if extent.length() <= MAX_SILENCE {
        return None;
    }
    // Producers write zero for a time that they lack, so zeros have no vote however many there are.
    let records = || records().filter(|&record| record != TimeRange::at(Nanos::ZERO));
    let mut years = vec![None::<(u64, TimeRange)>; 2 * MAX_YEARS as usize];
    for_each_in_batches(records(), |record| {
        for time in [record.start, record.end] {
            let year = &mut years[(time.0.div_euclid(MAX_SILENCE.0) + MAX_YEARS) as usize];
            let (count, range) = year.get_or_insert((0, TimeRange::at(time)));
            (*count, *range) = (*count + 1, range.union(TimeRange::at(time)));
        }
    });
    let &(_, mut usual) = years.iter().flatten().max_by_key(|&&(count, _)| count)?;
    let others: Vec<_> = years.into_iter().flatten().map(|(_, range)| range).collect();
    let ends = [TimeRange::at(extent.start), TimeRange::at(extent.end)];
    while let Some(&near) = others.iter().chain(&ends).find(|&&other| extends(usual, other)) {
        usual = usual.union(near);
    }
    if usual == extent {
        return None;
    }
    let mut majority = 0i64;
    for_each_in_batches(records(), |record| majority += if usual.union(record) == usual { 1 } else { -1 });
    (majority > 0).then_some(usual)
}

fn extends(usual: TimeRange, other: TimeRange) -> bool {
    let silence = (other.start - usual.end).max(usual.start - other.end);
    let is_near = silence <= MAX_SILENCE || silence.0 / MAX_SILENCE_PER_LENGTH <= usual.length().0;
    is_near && usual.union(other) != usual
}

/// The range of all `records` but those at zero, if zero stands for a time that was not set.
///
/// This finds strays on a clock that counts from a machine's start. A recording may also really start at zero and
/// then idle, but its first event is then written first.
pub fn without_unset(fragment: &Fragment, extent: TimeRange, records: Records<'_>) -> Option<TimeRange> {
    if extent.start != Nanos::ZERO || extent.end < MIN_TIME_AFTER_UNSET {
        return None;
    }
    let earliest = Nanos(extent.end.0 - extent.end.0 / MIN_GAP_PER_LENGTH_AFTER_UNSET);
    let others = || records().filter(|&record| record != TimeRange::at(Nanos::ZERO));
    let has_edge_at_zero = fragment.edge_times().any(|time| time.start == Nanos::ZERO);
    if has_edge_at_zero || others().any(|record| record.start < earliest) {
        return None;
    }
    has_late_zero(fragment).then(|| others().reduce(TimeRange::union))?
}

/// Whether a row at zero was written after a row with a later time.
fn has_late_zero(fragment: &Fragment) -> bool {
    let spans = fragment.tracks.iter().flat_map(|track| track.spans.iter()).map(|row| (row.start, row.file_offset));
    let edges = fragment.tracks.iter().flat_map(|track| track.edges.iter()).map(|edge| (edge.time, edge.file_offset));
    let rows = spans.chain(edges).chain(fragment.instants.iter().map(|instant| (instant.time, instant.file_offset)));
    let file_offsets = |at_zero| rows.clone().filter(move |row| (row.0 == Nanos::ZERO) == at_zero).map(|row| row.1);
    file_offsets(true).max().zip(file_offsets(false).min()).is_some_and(|(zero, other)| other < zero)
        || fragment.any_entry(|times| times.skip_while(|it| it.start == Nanos::ZERO).any(|it| it.start == Nanos::ZERO))
}
