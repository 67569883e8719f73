//! Routes for the requests of a server that names its spans only by their method.

use rustc_hash::FxHashMap;

/// More segments than this after one prefix are probably names of users or of things.
const MAX_BRANCHES: usize = 12;
const MAX_DEPTH: usize = 8;
const ANY: &str = "*";

/// The route of each path, which comes with its number of requests. Where a prefix has many branches, those with less
/// than their fair share of its requests become one.
pub fn routes(paths: &[(&str, usize)]) -> Vec<String> {
    let mut all: Vec<Vec<_>> = paths.iter().map(|(path, _)| path.split('/').take(MAX_DEPTH).collect()).collect();
    for depth in 0..MAX_DEPTH {
        let mut prefixes = FxHashMap::<&[&str], (usize, FxHashMap<&str, usize>)>::default();
        for (segments, (_, count)) in all.iter().zip(paths).filter(|(segments, _)| segments.len() > depth) {
            let (total, branches) = prefixes.entry(&segments[..depth]).or_default();
            *total += count;
            *branches.entry(segments[depth]).or_default() += count;
        }
        let is_rare = |segments: &Vec<&str>| {
            let Some(segment) = segments.get(depth) else { return false };
            let (total, branches) = &prefixes[&segments[..depth]];
            branches.len() > MAX_BRANCHES && branches[segment] * MAX_BRANCHES < *total
        };
        let rare: Vec<_> = all.iter().map(is_rare).collect();
        all.iter_mut().zip(rare).filter(|it| it.1).for_each(|(segments, _)| segments[depth] = ANY);
    }
    all.iter().map(|segments| segments.join("/")).collect()
}
