//! Profiles that count from the start of their process, as Go's heap, block and mutex profiles do.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::repeated_files::leave_out;
use crate::{Fragment, Measure, MeasureKind, Names, Ordered, ProblemKind, SampleTable};

const EARLIER: ProblemKind = ProblemKind::repaired(
    "earlier_snapshot",
    "Profiles were left out because a later snapshot of their process holds all that they count. To see what grew, \
     compare two snapshots.",
);
/// With fewer stacks, another process may have more of each by chance.
const MIN_STACKS: usize = 5;
/// Only the snapshots that are nearest in size are tried, so that a large fleet takes linear time.
const MAX_CANDIDATES: usize = 256;

/// What a profile has counted so far, by the hash of a measure, a stack and its labels.
struct Counts {
    file: usize,
    weights: FxHashMap<u64, i128>,
    stacks: usize,
}

impl Counts {
    fn of(file: usize, fragment: &Fragment) -> Option<Counts> {
        let ([table], names) = (&fragment.samples[..], &fragment.names) else { return None };
        let rising = table.measures.iter().filter(|it| is_rising(table, it)).collect_vec();
        let stacks = rising.iter().map(|it| it.stacks.len()).max()?;
        let mut paths: Vec<u64> = Vec::with_capacity(table.frames.len());
        for frame in &table.frames {
            let function = &names[table.functions[frame.function as usize].name];
            paths.push(FxBuildHasher.hash_one((frame.parent.map(|it| paths[it as usize]), function)));
        }
        let labels = table.tags.iter().map(|tag| tag.labels.iter().map(|it| [&names[it.0], &names[it.1]]));
        let labels = labels.map(|labels| FxBuildHasher.hash_one(labels.collect_vec())).collect_vec();
        let mut weights = FxHashMap::default();
        for (measure, it) in rising.iter().flat_map(|measure| measure.stacks.iter().map(move |it| (measure, it))) {
            let key = (&names[measure.name], paths[it.frame as usize], it.line, labels[it.tag as usize]);
            *weights.entry(FxBuildHasher.hash_one(key)).or_default() += it.weight;
        }
        Some(Counts { file, weights, stacks })
    }

    /// A profile names no process. But only within one process does no stack ever lose weight.
    fn continues(&self, earlier: &Counts) -> bool {
        let may_grow = earlier.stacks >= MIN_STACKS;
        earlier
            .weights
            .iter()
            .all(|(key, weight)| self.weights.get(key).is_some_and(|it| it == weight || (may_grow && it > weight)))
    }
}

fn is_rising(table: &SampleTable, measure: &Measure) -> bool {
    table.is_snapshot(measure) && matches!(measure.kind, MeasureKind::Allocated | MeasureKind::Blocked)
}

/// Keeps only the last snapshot of each process.
#[inline(never)]
pub fn remove_earlier(fragments: &mut [Fragment]) {
    if fragments.len() < 2 {
        return;
    }
    let all = fragments.iter().enumerate().filter_map(|(file, it)| Counts::of(file, it));
    let all = all.map(|it| (it.weights.values().sum::<i128>(), it)).ordered_by_key(|it| Reverse(it.0));
    let mut kept: Vec<Counts> = Vec::new();
    for (_, counts) in all.collect_vec() {
        match kept.iter().rev().take(MAX_CANDIDATES).find(|later| later.continues(&counts)) {
            Some(later) => leave_out(fragments, counts.file, later.file, &EARLIER),
            None => kept.push(counts),
        }
    }
}

/// Go gives a block profile and a mutex profile the same measures, and both hold the waits for a mutex.
#[inline(never)]
pub fn keep_mutexes_apart(tables: &mut [SampleTable], names: &mut Names) {
    let of_waits = tables.iter_mut().filter(|table| table.measures.iter().all(|it| it.kind == MeasureKind::Blocked));
    let (mutexes, blocks): (Vec<_>, Vec<_>) = of_waits.partition(|table| {
        let leaves = table.measures.iter().flat_map(|it| &it.stacks).map(|it| table.frames[it.frame as usize].function);
        leaves.map(|leaf| &names[table.functions[leaf as usize].name]).any(|name| name.ends_with("nlock"))
    });
    for measure in mutexes.into_iter().filter(|_| !blocks.is_empty()).flat_map(|table| &mut table.measures) {
        measure.name = names.intern(&format!("{} (mutex)", &names[measure.name]));
    }
}
