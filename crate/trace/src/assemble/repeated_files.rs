//! Files that hold the records of another file, such as an earlier dump of one recording or the tail of a log.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Fragment, Ordered, ProblemKind, Source, TimeRange};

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
        visit(fragment, &mut |range, _| last = last.max(Some((range.start, range.end))));
        by_last_record.entry(last).or_default().push(index);
    }
    for holder in (0..fragments.len()).ordered_by_key(|&index| Reverse(fragments[index].source.events)) {
        let mut parts = Vec::new();
        visit(&fragments[holder], &mut |range, _| {
            if let Some(files) = by_last_record.get_mut(&Some((range.start, range.end))) {
                parts.extend(files.extract_if(.., |file| *file != holder));
            }
        });
        for part in parts {
            let (own, other) = (&fragments[part], &fragments[holder]);
            let Some(is_contained) = shared_records(own, other) else { continue };
            let detail = format!("Records of {} are also in {}.", own.source.name, other.source.name);
            if is_contained {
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
}

/// Whether `holder` has all records of `part`. `None` if the two are not shown to share any.
fn shared_records(part: &Fragment, holder: &Fragment) -> Option<bool> {
    let ids = |it: &Fragment| -> FxHashSet<[String; 2]> {
        it.tracks.iter().map(|track| [track.key.pid, track.key.tid].map(|id| it.names[id].to_owned())).collect()
    };
    let is_alike = (part.source.format, part.source.rank()) == (holder.source.format, holder.source.rank());
    (is_alike && (part.tracks.is_empty() || !ids(part).is_disjoint(&ids(holder)))).then_some(())?;
    let mut records = FxHashSet::default();
    visit(part, &mut |range, name| _ = records.insert((range.start, range.end, name)));
    let mut shared = 0;
    visit(holder, &mut |range, name| {
        shared += usize::from(records.remove(&(range.start, range.end, name)) && is_exact(&range));
    });
    (shared >= MIN_SHARED).then_some(records.is_empty())
}

/// Two runs of one program may well agree in whole milliseconds.
fn is_exact(range: &TimeRange) -> bool {
    range.start.0 % 1_000_000 != 0
}

/// Visits each record whose times tell it from those of other programs.
#[inline(never)]
fn visit<'a>(fragment: &'a Fragment, visit: &mut dyn FnMut(TimeRange, &'a str)) {
    let name = |label| &fragment.names[fragment.labels[label].name];
    for track in &fragment.tracks {
        track.spans.iter().for_each(|row| visit(row.range(), name(row.label)));
    }
    // Several files may hold the spans of one request, and assembling counts those once.
    if !fragment.request_logs.is_empty() {
        return;
    }
    // A profiler may count whole periods from zero, which gives every profile the same times.
    let is_on_a_clock = fragment.extent().is_some_and(|extent| extent.start.as_seconds() >= 1.0);
    let others = fragment.edge_times().chain(fragment.table_times());
    others.filter(|it| is_on_a_clock && is_exact(it)).for_each(|range| visit(range, ""));
}
