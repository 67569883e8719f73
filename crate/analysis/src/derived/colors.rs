//! The colour of a name, which is the same in every chart. Its hue stands for its category or its package.

use rustc_hash::FxHashMap;
use tracedrop_report::plot::FIRST_TINT;
use tracedrop_trace::{NameId, Trace};

use super::Context;

const HUES: usize = 9;
const TINTS: usize = 3;
/// Fewer categories than this would make a timeline all of one colour.
const MIN_CATEGORIES: usize = 3;

/// The position of each name's category, in the order in which the categories appear. Empty if they are too few.
pub struct Categories(FxHashMap<NameId, usize>);

impl Categories {
    fn new(trace: &Trace) -> Categories {
        let (mut positions, mut by_name) = (FxHashMap::default(), FxHashMap::default());
        for label in trace.labels.all().iter().filter(|label| !trace.names[label.category].is_empty()) {
            let next = positions.len();
            by_name.entry(label.name).or_insert(*positions.entry(label.category).or_insert(next));
        }
        Categories(if positions.len() < MIN_CATEGORIES { FxHashMap::default() } else { by_name })
    }
}

impl Context<'_> {
    /// Names of one hue differ in their tints, which keeps nested spans apart.
    pub(crate) fn color_of(self, name: &str) -> usize {
        let categories = self.analyzer.per_trace.categories.get_or_init(|| Categories::new(self.trace));
        let category = self.trace.names.find(name).and_then(|name| categories.0.get(&name)).copied();
        FIRST_TINT + category.unwrap_or_else(|| hash(package(name))) % HUES + 10 * (hash(name) / HUES % TINTS)
    }
}

fn hash(text: &str) -> usize {
    text.bytes().take(200).fold(0, |hash, byte| (hash * 31 + usize::from(byte)) % 65_521)
}

/// The file in `run (app.py:3)`, or the part before the last separator in `app::db::run`. A plain name is its own.
fn package(name: &str) -> &str {
    if let Some((_, place)) = name.rsplit_once(" (") {
        return place.split([':', ')']).next().unwrap_or(place);
    }
    let head = name.split(['(', '<']).next().unwrap_or(name);
    head.rsplit_once("::").or(head.rsplit_once('.')).or(head.split_once(": ")).map_or(name, |it| it.0)
}
