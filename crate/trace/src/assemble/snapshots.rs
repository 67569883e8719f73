//! Profiles that count from the start of their process, as Go's heap, block and mutex profiles do.

use std::cmp::{Ordering, Reverse};
use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::repeated_files::leave_out;
use crate::{Fragment, MeasureKind, MeasureUnit, Names, Nanos, Ordered, ProblemKind, SampleTable, WeightedStack};

const EARLIER: ProblemKind = ProblemKind::repaired(
    "earlier_snapshot",
    "Profiles were left out because a later snapshot of their process holds all that they count. To see what grew, \
     compare two snapshots.",
);
/// With fewer stacks, another process may have allocated more in each by chance.
const MIN_STACKS: usize = 5;
/// Only the snapshots that are nearest in size are tried, so that a large fleet takes linear time.
const MAX_CANDIDATES: usize = 256;

/// The bytes or the nanoseconds that a profile has counted so far.
pub struct Snapshot {
    kind: MeasureKind,
    /// By the hash of a stack and its labels.
    weights: FxHashMap<u64, i128>,
    /// Those hashes, in the order in which the process first met each stack. Only heap profiles keep that order.
    order: Vec<u64>,
    total: i128,
    time: Option<Nanos>,
}

impl Snapshot {
    /// `None` unless the tables are one profile that counts from the start of its process.
    pub fn of(tables: &[SampleTable], names: &Names) -> Option<Snapshot> {
        let [table] = tables else { return None };
        let measure = table.measures.iter().find(|it| {
            let is_rising = matches!(it.kind, MeasureKind::Allocated | MeasureKind::Blocked);
            is_rising && it.unit != MeasureUnit::Count && table.is_snapshot(it)
        })?;
        let mut paths: Vec<u64> = Vec::with_capacity(table.frames.len());
        for frame in &table.frames {
            let function = &names[table.functions[frame.function as usize].name];
            paths.push(FxBuildHasher.hash_one((frame.parent.map(|it| paths[it as usize]), function)));
        }
        let labels = table.tags.iter().map(|tag| tag.labels.iter().map(|it| [&names[it.0], &names[it.1]]));
        let labels = labels.map(|labels| FxBuildHasher.hash_one(labels.collect_vec())).collect_vec();
        let key = |it: &WeightedStack| {
            FxBuildHasher.hash_one((&names[measure.name], paths[it.frame as usize], it.line, labels[it.tag as usize]))
        };
        let (order, mut weights) = (measure.stacks.iter().map(key).collect_vec(), FxHashMap::default());
        order.iter().zip(&measure.stacks).for_each(|(&key, it)| *weights.entry(key).or_default() += it.weight);
        Some(Snapshot { kind: measure.kind, total: weights.values().sum(), weights, order, time: table.start })
    }

    /// Whether the same process wrote `earlier`, and has counted more since.
    pub fn has_grown_from(&self, earlier: &Snapshot) -> bool {
        self.total > earlier.total && self.continues(earlier)
    }

    /// A profile names no process. But within one process, no stack ever loses weight.
    fn continues(&self, earlier: &Snapshot) -> bool {
        let mut changes = earlier.weights.iter().map(|(key, weight)| self.weights.get(key).map(|it| it.cmp(weight)));
        let is_same = |change| change == Some(Ordering::Equal);
        earlier.time <= self.time
            && changes.clone().all(|change| change.is_some_and(Ordering::is_ge))
            && match earlier.kind {
                // An older replica has waited longer everywhere, but nowhere equally long to the nanosecond.
                MeasureKind::Blocked => changes.any(is_same),
                // An older replica has sampled the same stacks, but has met them in another order.
                _ => {
                    self.order.starts_with(&earlier.order)
                        && (earlier.order.len() >= MIN_STACKS || changes.all(is_same))
                }
            }
    }
}

/// Keeps only the last snapshot of each process.
#[inline(never)]
pub fn remove_earlier(fragments: &mut [Fragment]) {
    if fragments.len() < 2 {
        return;
    }
    let place = |file: usize| batch_and_name(&fragments[file].source.name);
    let mut kept: Vec<(usize, Snapshot)> = Vec::new();
    let (mut later_files, mut later_batches) = <(FxHashMap<_, _>, FxHashMap<_, _>)>::default();
    let all = fragments.iter().enumerate().filter_map(|(file, it)| Some((file, Snapshot::of(&it.samples, &it.names)?)));
    for (file, snapshot) in all.ordered_by_key(|(_, it)| Reverse((it.total, it.time))) {
        let Some((later_file, later)) = kept.iter().rev().take(MAX_CANDIDATES).find(|it| it.1.continues(&snapshot))
        else {
            kept.push((file, snapshot));
            continue;
        };
        later_files.insert(file, *later_file);
        let [batch, later_batch] = [file, *later_file].map(|file| place(file).0);
        if later.total > snapshot.total && batch != later_batch {
            later_batches.insert(batch, later_batch);
        }
    }
    // A list of goroutines cannot show that it is the earlier one, but a heap profile of its batch can.
    let snapshots = (0..fragments.len()).filter(|&file| is_snapshot(&fragments[file]));
    let files: FxHashMap<_, _> = snapshots.clone().map(|file| (place(file), file)).collect();
    for file in snapshots {
        let (batch, name) = place(file);
        let namesake = later_batches.get(&batch).and_then(|later| files.get(&(later.clone(), name)));
        // Of two equal profiles, either may be the one that is kept.
        if let Some(&namesake) = namesake.filter(|it| later_files.get(*it).is_none_or(|&to| place(to).0 != batch)) {
            later_files.entry(file).or_insert(namesake);
        }
    }
    for (earlier, later) in later_files.into_iter().ordered_by_key(|it| it.0) {
        leave_out(fragments, earlier, later, &EARLIER);
    }
}

/// Profiles that were taken together share a folder and the numbers in their names. The rest of a name is its kind.
fn batch_and_name(path: &str) -> (String, String) {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (digits, rest): (String, String) = name.chars().partition(char::is_ascii_digit);
    (format!("{folder}/{digits}"), rest)
}

fn is_snapshot(fragment: &Fragment) -> bool {
    matches!(&fragment.samples[..], [table] if table.measures.iter().all(|measure| table.is_snapshot(measure)))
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
