//! Files that hold the records of another file, such as an earlier dump of one recording or the tail of a log.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::{Fragment, LabelId, Ordered, ProblemKind, Source, TimeRange, TrackId};

const REPEATED: ProblemKind =
    ProblemKind::repaired("repeated_file", "Files were left out because another file holds all of their records.");
pub const OVERLAPPING: ProblemKind = ProblemKind::distorted(
    "overlapping_files",
    "files that overlap",
    "Files hold some of the same records, which count twice. Open only one of these files.",
);
/// Fewer records may agree by chance.
const MIN_SHARED: usize = 20;

#[inline(never)]
pub fn remove(fragments: &mut [Fragment]) {
    if fragments.len() < 2 {
        return;
    }
    // A file whose last record is in another file may share more with that file.
    let mut by_last_record = FxHashMap::<_, Vec<usize>>::default();
    for (index, fragment) in fragments.iter().enumerate() {
        let mut last = None;
        visit(fragment, &mut |range, key, _| last = last.max(Some((range.start, key))));
        by_last_record.entry(last.map(|(_, key)| key)).or_default().push(index);
    }
    for holder in (0..fragments.len()).ordered_by_key(|&index| Reverse(fragments[index].source.events)) {
        let mut parts = Vec::new();
        visit(&fragments[holder], &mut |_, key, _| {
            if let Some(files) = by_last_record.get_mut(&Some(key)) {
                parts.extend(files.extract_if(.., |file| *file != holder));
            }
        });
        if !parts.is_empty() {
            remove_parts(fragments, holder, parts);
        }
    }
}

fn remove_parts(fragments: &mut [Fragment], holder: usize, parts: Vec<usize>) {
    let (mut held, pids_of_holder) = (FxHashSet::default(), pids(&fragments[holder]));
    visit(&fragments[holder], &mut |_, key, _| _ = held.insert(key));
    for part in parts {
        let (own, other, own_pids) = (&fragments[part], &fragments[holder], pids(&fragments[part]));
        let (mut shared, mut is_contained) = (0, true);
        visit(own, &mut |_, key, is_telling| {
            shared += usize::from(is_telling && held.contains(&key));
            is_contained &= held.contains(&key);
        });
        let is_alike = (own.source.format, own.source.rank()) == (other.source.format, other.source.rank());
        if shared < MIN_SHARED || !is_alike || (!own_pids.is_empty() && own_pids.is_disjoint(&pids_of_holder)) {
            continue;
        }
        let detail = format!("Records of {} are also in {}.", own.source.name, other.source.name);
        if is_contained && (own_pids.is_subset(&pids_of_holder) || own.source.has_unique_thread_ids) {
            let Source { name, format, clock, .. } = own.source.clone();
            let (mut rest, group) = (Fragment::new(own.source_id, format), other.source_id);
            rest.source = Source { name, clock, group, ..rest.source };
            rest.problems.describe(&REPEATED, None, detail);
            fragments[part] = rest;
        } else {
            fragments[part].problems.describe(&OVERLAPPING, None, detail);
        }
    }
}

fn pids(fragment: &Fragment) -> FxHashSet<String> {
    let pids = fragment.tracks.iter().map(|track| &fragment.names[track.key.pid]);
    pids.filter(|pid| !pid.is_empty()).map(str::to_owned).collect()
}

/// Visits each record with its times, a hash of its times, thread, name and value, and whether it would tell a copy
/// from another run. A part of a log may not show a thread's process, so the hash leaves that out.
#[inline(never)]
fn visit(fragment: &Fragment, visit: &mut dyn FnMut(TimeRange, u64, bool)) {
    // Several files may hold the spans of one request, and assembling counts those once.
    if !fragment.request_logs.is_empty() {
        return;
    }
    let hash = |text: &str| FxBuildHasher.hash_one(text);
    let labels: Vec<_> = fragment.labels.all().iter().map(|label| hash(&fragment.names[label.name])).collect();
    let threads: Vec<_> = fragment.tracks.iter().map(|track| hash(&fragment.names[track.key.tid])).collect();
    let named = |track: TrackId, label: LabelId| [threads[track.index()], labels[label.index()]];
    // Two runs of one program may well agree in whole milliseconds.
    let mut add = |range: TimeRange, about: [u64; 2], is_telling: bool| {
        let key = FxBuildHasher.hash_one((range.start, range.end, about));
        visit(range, key, is_telling && range.start.0 % 1_000_000 != 0);
    };
    for (index, rows) in fragment.tracks.iter().enumerate() {
        rows.spans.iter().for_each(|row| add(row.range(), named(TrackId::new(index), row.label), true));
        rows.edges.iter().for_each(|edge| add(TimeRange::at(edge.time), named(TrackId::new(index), edge.label), true));
    }
    fragment.instants.iter().for_each(|it| add(TimeRange::at(it.time), named(it.track, it.label), true));
    for counter in &fragment.counters {
        let name = FxBuildHasher.hash_one([counter.name, counter.series].map(|it| &fragment.names[it]));
        // A JVM's last load is replaced in a later dump, which knows the time after it.
        let values = counter.samples.iter().rev().skip(usize::from(!fragment.samples.is_empty()));
        values.for_each(|&(time, value)| add(TimeRange::at(time), [name, value.to_bits()], true));
    }
    // The other rows have only their times here. A profiler may count whole periods from zero, as all its profiles do.
    let is_on_a_clock = fragment.extent().is_some_and(|extent| extent.start.as_seconds() >= 1.0);
    let is_telling = is_on_a_clock && (fragment.source.has_unique_thread_ids || !fragment.samples.is_empty());
    fragment.table_times().for_each(|range| add(range, [0; 2], is_telling));
}
