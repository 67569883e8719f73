//! Finds which file of a rotated GC log continues which. A ring reuses its names, so the content gives the order.

use itertools::Itertools;

use super::part::{Part, lacks_start};
use crate::storage::disjoint_sets::DisjointSets;
use crate::{GcRun, Ordered, Source};

/// A file is tried against this many earlier ones, which bounds the work for a folder of unrelated logs.
const MAX_CANDIDATES: usize = 256;

/// The run that continues another.
#[derive(Clone, Copy)]
pub struct Link {
    pub next: usize,
    /// Whether a file between the two is missing.
    pub has_gap: bool,
}

/// For each run, its continuation. `restarted` gives, for each restart within a file, the run before it.
pub fn links(runs: &[GcRun], restarted: &[Option<usize>], sources: &[Source]) -> Vec<Option<Link>> {
    let mut links = vec![None; runs.len()];
    if sources.len() < 2 {
        return links;
    }
    let parts = runs.iter().map(|run| Part::new(run, &sources[run.source.index()].name)).collect_vec();
    let (mut is_head, mut is_tail): (Vec<_>, Vec<_>) =
        runs.iter().map(|run| (lacks_start(run), run.boundary.is_some())).unzip();
    // Two runs of one series are never linked again, since that would close a circle.
    let mut series = DisjointSets::new(runs.len());
    for (index, earlier) in restarted.iter().enumerate().filter_map(|(index, earlier)| Some((index, (*earlier)?))) {
        (is_head[index], is_tail[earlier]) = (false, false);
        series.join(earlier, index);
    }

    let in_order = (0..runs.len()).ordered_by_key(|&index| parts[index].start()).collect_vec();
    // Files that meet are linked first, so that no gap is bridged past a file that is there.
    for has_gap in [false, true] {
        for (position, &next) in in_order.iter().enumerate() {
            let candidates = in_order[..position].iter().rev().take(MAX_CANDIDATES);
            let mut candidates = candidates.filter(|&&last| is_head[next] && is_tail[last]);
            let found = candidates.find(|&&last| {
                runs[last].source != runs[next].source
                    && parts[last].gap_before(&parts[next]) == Some(has_gap)
                    && series.root(last) != series.root(next)
            });
            if let Some(&last) = found {
                (links[last], is_tail[last], is_head[next]) = (Some(Link { next, has_gap }), false, false);
                series.join(last, next);
            }
        }
    }
    links
}
