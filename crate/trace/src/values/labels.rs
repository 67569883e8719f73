//! A span's name and category, interned as a pair so that a row spends four bytes on both.

use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::{LabelId, NameId};

/// What a span or an instant is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// The exact name.
    pub name: NameId,
    /// Empty where the trace has none.
    pub category: NameId,
}

/// The labels of a trace.
#[derive(Debug, Default)]
pub struct Labels {
    rows: Vec<Label>,
    ids: FxHashMap<Label, LabelId>,
    /// For each name, the label that last had it. Most names have one category, so this saves the hashing.
    latest: Vec<LabelId>,
}

impl Labels {
    /// The id of `label`, added if it is new.
    #[inline]
    pub fn intern(&mut self, label: Label) -> LabelId {
        let latest = self.latest.get(label.name.index()).copied();
        latest.filter(|id| self.rows.get(id.index()) == Some(&label)).unwrap_or_else(|| self.find_or_add(label))
    }

    #[inline(never)]
    fn find_or_add(&mut self, label: Label) -> LabelId {
        let id = *self.ids.entry(label).or_insert_with(|| {
            self.rows.push(label);
            LabelId::new(self.rows.len() - 1)
        });
        self.latest.resize(self.latest.len().max(label.name.index() + 1), id);
        self.latest[label.name.index()] = id;
        id
    }

    /// Every label, in the order of their ids.
    pub fn all(&self) -> &[Label] {
        &self.rows
    }
}

impl Index<LabelId> for Labels {
    type Output = Label;

    #[inline]
    fn index(&self, id: LabelId) -> &Label {
        &self.rows[id.index()]
    }
}
