//! Files that hold the records of another file, such as an earlier dump of one recording or the tail of a log.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::record_keys::{self, visit};
use crate::storage::disjoint_sets::DisjointSets;
use crate::{Fragment, MeasureUnit, Ordered, ProblemKind, Source, SourceId, TimeRange};

const REPEATED: ProblemKind =
    ProblemKind::repaired("repeated_file", "Files were left out because another file holds all of their records.");
const SHARED: ProblemKind =
    ProblemKind::repaired("shared_records", "Files hold some of the same records. Those records count once.");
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
        visit(fragment, &mut |start, key, _| last = last.max(Some((start, key))));
        by_last_record.entry(last.map(|(_, key)| key)).or_default().push(index);
    }
    let mut overlaps = Vec::new();
    for holder in (0..fragments.len()).ordered_by_key(|&index| Reverse(fragments[index].source.events)) {
        let mut parts = Vec::new();
        visit(&fragments[holder], &mut |_, key, _| {
            if let Some(files) = by_last_record.get_mut(&Some(key)) {
                parts.extend(files.extract_if(.., |file| *file != holder));
            }
        });
        if !parts.is_empty() {
            overlaps.extend(remove_copies(fragments, holder, parts).into_iter().map(|part| [holder, part]));
        }
    }
    for files in connected(&overlaps, fragments.len()) {
        let start = |&file: &usize| fragments[file].source.extent.map(|extent| extent.start);
        remove_shared(fragments, &files.into_iter().ordered_by_key(start).collect_vec());
    }
}

/// Empties the parts whose records are all in the holder, and gives those that share only some.
fn remove_copies(fragments: &mut [Fragment], holder: usize, parts: Vec<usize>) -> Vec<usize> {
    let mut overlapping = Vec::new();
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
        let detail = shared_by(own, other);
        if is_contained && (own_pids.is_subset(&pids_of_holder) || own.source.has_unique_thread_ids) {
            leave_out(fragments, part, holder, &REPEATED);
        } else if [own, other].into_iter().all(record_keys::can_remove_from) {
            fragments[part].problems.describe(&SHARED, None, detail);
            overlapping.push(part);
        } else {
            fragments[part].problems.describe(&OVERLAPPING, None, detail);
        }
    }
    overlapping
}

/// Empties a file whose records are all in the holder.
pub fn leave_out(fragments: &mut [Fragment], part: usize, holder: usize, why: &'static ProblemKind) {
    let (own, other) = (&fragments[part], &fragments[holder]);
    let Source { name, format, clock, .. } = own.source.clone();
    let (mut rest, group) = (Fragment::new(own.source_id, format), other.source_id);
    rest.source = Source { name, clock, group, ..rest.source };
    rest.problems.describe(why, None, shared_by(own, other));
    fragments[part] = rest;
}

fn shared_by(part: &Fragment, holder: &Fragment) -> String {
    format!("Records of {} are also in {}.", part.source.name, holder.source.name)
}

/// The sets of files that the pairs connect.
fn connected(pairs: &[[usize; 2]], file_count: usize) -> impl Iterator<Item = Vec<usize>> {
    let mut sets = DisjointSets::new(file_count);
    pairs.iter().for_each(|&[a, b]| sets.join(a, b));
    pairs.iter().flatten().copied().unique().into_group_map_by(|&file| sets.root(file)).into_values()
}

/// Leaves each record in the first of the files that has it, and gives all of them the tracks of the first file.
#[cold]
fn remove_shared(fragments: &mut [Fragment], files: &[usize]) {
    let (mut keys, mut known_pids) = (FxHashSet::default(), FxHashSet::default());
    for (&earlier, &later) in files.iter().zip(&files[1..]).rev() {
        if let Ok([earlier, later]) = fragments.get_disjoint_mut([earlier, later]) {
            remove_early_waits(later, earlier);
        }
    }
    for &file in files {
        record_keys::remove(&mut fragments[file], &keys, &known_pids);
        visit(&fragments[file], &mut |_, key, _| _ = keys.insert(key));
        known_pids.extend(pids(&fragments[file]));
    }
    // A file that was left out as a copy belongs to the file that holds its records.
    let members: FxHashSet<_> = files.iter().map(|&file| SourceId::new(file)).collect();
    for fragment in fragments.iter_mut().filter(|fragment| members.contains(&fragment.source.group)) {
        fragment.source.group = SourceId::new(files[0]);
    }
}

/// A wait that began before a recording is placed at its start, so only its length shows that an earlier file has it.
fn remove_early_waits(later: &mut Fragment, earlier: &Fragment) {
    let Some(TimeRange { start, .. }) = later.source.extent else { return };
    let measures = earlier.samples.iter().flat_map(|table| &table.measures);
    let waits = measures.filter(|it| it.unit == MeasureUnit::Nanoseconds).flat_map(|it| it.timed.iter());
    let lengths: FxHashSet<_> = waits.filter(|it| it.time < start).map(|it| it.weight as u64).collect();
    for table in &mut later.samples {
        table.retain_timed(&mut |sample| sample.time != start || !lengths.contains(&(sample.weight as u64)));
    }
}

fn pids(fragment: &Fragment) -> FxHashSet<String> {
    let pids = fragment.tracks.iter().map(|track| &fragment.names[track.key.pid]);
    pids.filter(|pid| !pid.is_empty()).map(str::to_owned).collect()
}
