//! Joins the files that one process wrote one after another, as Node does with `node_trace.N.log`.
//!
//! Such files have no header. They share a process id and a clock, and each takes up where the one before stops.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{Fragment, Ordered, ProblemKind, TimeRange};

const MISSING_FILE: ProblemKind =
    ProblemKind::lost("missing_file", "missing files", "A rotated trace lacks files, so their events are missing.");

/// A file takes up where another stops if it does so within this share of their length.
const MAX_BOUNDARY_SHARE: f64 = 0.1;
/// Files whose names differ only in their numbers may lie this many lengths apart, since some may be missing.
const MAX_LENGTHS_BETWEEN_NUMBERED_FILES: f64 = 10.0;

struct File<'a> {
    fragment: &'a Fragment,
    extent: TimeRange,
}

#[inline(never)]
pub fn join(fragments: &mut [Fragment]) {
    let (mut groups, mut gaps) = (FxHashMap::default(), FxHashMap::default());
    let candidates = fragments.iter().filter(|fragment| fragment.source.may_be_rotated);
    // The ranks of a job often run in containers, where they have the same process id.
    let by_process =
        candidates.into_group_map_by(|it| (it.source.format, it.source.clock, lowest_pid(it), it.source.rank()));
    for same_process in by_process.into_values().filter(|same_process| same_process.len() > 1) {
        let files = same_process
            .into_iter()
            .filter_map(File::of)
            .ordered_by_key(|file| (file.extent.end, file.fragment.source_id.index()));
        for (before, after) in files.collect_vec().iter().tuple_windows() {
            if !after.continues(before) {
                continue;
            }
            groups.insert(
                after.fragment.source_id,
                groups.get(&before.fragment.source_id).copied().unwrap_or(before.fragment.source.group),
            );
            if before
                .node_number()
                .zip(after.node_number())
                .is_some_and(|(before, after)| after.saturating_sub(before) > 1)
            {
                gaps.insert(
                    after.fragment.source_id,
                    format!("The gap is between {} and {}.", before.name(), after.name()),
                );
            }
        }
    }
    for fragment in fragments {
        fragment.source.group = groups.get(&fragment.source.group).copied().unwrap_or(fragment.source.group);
        if let Some(detail) = gaps.remove(&fragment.source_id) {
            fragment.problems.describe(&MISSING_FILE, None, detail);
        }
    }
}

fn lowest_pid(fragment: &Fragment) -> Option<&str> {
    fragment.tracks.iter().map(|track| &fragment.names[track.key.pid]).filter(|pid| !pid.is_empty()).min()
}

impl File<'_> {
    fn of(fragment: &Fragment) -> Option<File<'_>> {
        Some(File { fragment, extent: fragment.extent()? })
    }

    fn name(&self) -> &str {
        &self.fragment.source.name
    }

    fn continues(&self, before: &File<'_>) -> bool {
        let [length, length_before] = [self, before].map(|file| file.extent.length().as_seconds());
        let without_digits = |name: &str| name.replace(|character: char| character.is_ascii_digit(), "");
        let is_numbered = without_digits(self.name()) == without_digits(before.name());
        let max_gap = length.max(length_before)
            * if is_numbered { MAX_LENGTHS_BETWEEN_NUMBERED_FILES } else { MAX_BOUNDARY_SHARE };
        // A span is written when it ends, so a few spans may start during the file before, but none ends there.
        let (mut first_end, mut late_majority) = (self.extent.end, 0i64);
        self.fragment.times().for_each(|range| {
            first_end = first_end.min(range.end);
            late_majority += if range.start >= before.extent.end { 1 } else { -1 };
        });
        late_majority > 0
            && (before.extent.end - first_end).as_seconds() <= MAX_BOUNDARY_SHARE * length_before
            && (self.extent.start - before.extent.end).as_seconds() <= max_gap
    }

    /// Node numbers its files without gaps. Other producers may put a time or a step in the name.
    fn node_number(&self) -> Option<u64> {
        self.name().rsplit_once("node_trace.")?.1.split('.').next()?.parse().ok()
    }
}
