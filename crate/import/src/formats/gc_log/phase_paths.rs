//! Turns indented phase names into paths.

use rustc_hash::FxHashMap;
use tracedrop_trace::{GcPhase, NameId, Names};

/// A path repeats the names above it, so both its depth and its names need a bound.
const MAX_DEPTH: usize = 32;
pub const MAX_NAME_BYTES: usize = 256;

/// Stands for the phases above one whose log starts in the middle of a tree.
const MISSING_PARENT: &str = "(cut off)";

#[derive(Default)]
pub struct PhasePaths {
    /// The depth and the path of each phase that is open.
    stack: Vec<(usize, NameId)>,
    joined: FxHashMap<(NameId, NameId), NameId>,
}

impl PhasePaths {
    /// The path of a phase that is logged after its parent.
    #[inline]
    pub fn enter(&mut self, names: &mut Names, depth: usize, name: &[u8]) -> NameId {
        let (depth, name) = (depth.min(MAX_DEPTH), names.intern_bytes(name));
        while self.stack.pop_if(|&mut (open, _)| open >= depth).is_some() {}
        let parent = self.stack.last().map(|&(_, path)| path);
        let parent = parent.or_else(|| (depth > 0).then(|| names.intern(MISSING_PARENT)));
        let path = parent.map_or(name, |parent| self.join(names, parent, name));
        self.stack.push((depth, path));
        path
    }

    #[inline]
    pub fn join(&mut self, names: &mut Names, outer: NameId, inner: NameId) -> NameId {
        self.joined.get(&(outer, inner)).copied().unwrap_or_else(|| self.add_path(names, outer, inner))
    }

    #[cold]
    fn add_path(&mut self, names: &mut Names, outer: NameId, inner: NameId) -> NameId {
        let path = names.intern(&format!("{}{}{}", &names[outer], GcPhase::SEPARATOR, &names[inner]));
        self.joined.insert((outer, inner), path);
        path
    }

    pub fn leave_all(&mut self) {
        self.stack.clear();
    }
}
