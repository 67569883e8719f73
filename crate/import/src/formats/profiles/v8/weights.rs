//! Gives a profile's samples their weights. Each function says how many samples it has added.

use tracedrop_trace::{Fragment, MeasureKind, MeasureUnit, Nanos, Order, ProblemKind};

use super::call_tree::CallTree;
use super::recording::Recording;
use crate::formats::profiles::builder::{ProfileBuilder, Sample};
use crate::formats::profiles::json_document::SKIPPED;

const NO_TIMES: ProblemKind = ProblemKind::repaired(
    "samples_without_times",
    "The profile lacks the times of its samples, so all samples weigh the same, and a range does not apply to them.",
);

/// The measures `samples` and `wall`.
fn measures(profile: &mut ProfileBuilder, fragment: &mut Fragment) -> [usize; 2] {
    let measures = [("samples", MeasureUnit::Count), ("wall", MeasureUnit::Nanoseconds)]
        .map(|(name, unit)| profile.measure(fragment.names.intern(name), unit, MeasureKind::Wall));
    profile.table.default_measure = measures[1];
    measures
}

/// A sample weighs the time to the next one. Deltas can be negative, so the next one is not always listed next.
pub fn add_timed(
    recording: &Recording,
    start: Nanos,
    tag: u32,
    profile: &mut ProfileBuilder,
    fragment: &mut Fragment,
) -> u64 {
    let [counted, wall] = measures(profile, fragment);
    let (mut clock, mut timed) = (start, Vec::with_capacity(recording.samples.len()));
    for (index, delta) in recording.deltas.iter().take(recording.samples.len()).enumerate() {
        if let Some(time) = delta.and_then(|delta| Nanos::checked(clock.0.checked_add(delta)?)) {
            clock = time;
            timed.push((time, index));
        }
    }
    fragment.problems.record_many(&SKIPPED, (recording.samples.len() - timed.len()) as u64, None);
    if !timed.is_sorted() {
        timed.order_by_key(|&sample| sample);
    }
    let mut tree = CallTree::new(recording, profile, fragment);
    for (position, &(time, index)) in timed.iter().enumerate() {
        let (frame, line) =
            (tree.frame_of_id(recording.samples[index]), recording.lines.get(index).map_or(0, |it| *it));
        let gap = timed.get(position + 1).map_or(0, |next| (next.0 - time).0);
        let sample = Sample { frame, line, tag, weight: 1, count: 1, time: Some(time) };
        tree.profile.add(counted, sample);
        tree.profile.add(wall, Sample { weight: gap.into(), ..sample });
    }
    tree.add_line_hits();
    timed.len() as u64
}

/// Shares the profile's duration evenly among its samples, or among its nodes' hits if those are more complete.
pub fn add_untimed(recording: &Recording, profile: &mut ProfileBuilder, fragment: &mut Fragment) -> u64 {
    let [counted, wall] = measures(profile, fragment);
    let duration = recording.end.zip(recording.start).map(|(end, start)| end - start).filter(|&it| it > Nanos::ZERO);
    profile.table.duration = duration;
    fragment.problems.record(&NO_TIMES, None);
    let mut tree = CallTree::new(recording, profile, fragment);
    let has_hits = recording.nodes.iter().any(|node| node.own > 0);
    let has_samples = recording.has_all_samples && !recording.samples.is_empty();
    let counts: Vec<_> = if has_hits && !has_samples {
        recording.nodes.iter().map(|node| u32::try_from(node.own).unwrap_or(u32::MAX)).collect()
    } else {
        samples_per_node(recording, &tree)
    };
    let total: u64 = counts.iter().map(|&count| u64::from(count)).sum();
    // Only a whole list of nodes accounts for the whole duration.
    let duration = duration.filter(|_| has_hits || has_samples);
    for (index, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        let sample = Sample { frame: tree.frame(index), weight: count.into(), count, ..Sample::default() };
        tree.profile.add(counted, sample);
        if let Some(duration) = duration {
            let weight = sample.weight * i128::from(duration.0) / i128::from(total);
            tree.profile.add(wall, Sample { weight, ..sample });
        }
    }
    tree.add_line_hits();
    total
}

/// The bytes come from the tree, because the sizes of the samples are rounded in another way.
pub fn add_bytes(recording: &Recording, profile: &mut ProfileBuilder, fragment: &mut Fragment) -> u64 {
    let measure = profile.measure(fragment.names.intern("inuse_space"), MeasureUnit::Bytes, MeasureKind::InUse);
    let mut tree = CallTree::new(recording, profile, fragment);
    let mut counts = samples_per_node(recording, &tree);
    if !recording.has_all_samples {
        counts.fill(0);
    }
    for (index, count) in counts.into_iter().enumerate() {
        let bytes = recording.nodes.get(index).map_or(0, |node| node.own);
        if bytes > 0 || count > 0 {
            let frame = tree.frame(index);
            tree.profile.add(measure, Sample { frame, weight: bytes.into(), count, ..Sample::default() });
        }
    }
    if recording.samples.is_empty() { recording.nodes.len() as u64 } else { recording.samples.len() as u64 }
}

/// The last count is of the samples whose node is not listed.
fn samples_per_node(recording: &Recording, tree: &CallTree<'_>) -> Vec<u32> {
    let mut counts = vec![0u32; recording.nodes.len() + 1];
    for index in recording.samples.iter().map(|&id| tree.index_of(id).unwrap_or(recording.nodes.len())) {
        counts[index] = counts[index].saturating_add(1);
    }
    counts
}
