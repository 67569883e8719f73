//! The name and the category of a track event, each of which may be interned by its sequence.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{FileOffset, Fragment, Label, LabelId, NameId, ProblemKind};

use super::sequence::{InternedNames, Sequence};
use super::track_event::Event;
use crate::parse::protobuf::Field;

const NO_NAME: ProblemKind = ProblemKind::repaired(
    "missing_names",
    "Spans are called [No name]. The packets that define their names are missing, or come on a sequence whose state was never cleared.",
);

#[derive(Default)]
pub struct Labels {
    /// The text of each list of categories. Chromium gives several categories to many of its events.
    joined: FxHashMap<Vec<NameId>, NameId>,
    /// The categories of the event at hand.
    categories: Vec<NameId>,
}

impl Labels {
    #[inline(always)]
    pub fn of(
        &mut self,
        message: Field<'_>,
        event: &Event<'_>,
        needs_name: bool,
        sequence: &Sequence,
        file_offset: FileOffset,
        fragment: &mut Fragment,
    ) -> LabelId {
        let name = event.name.and_then(|name| name_in(name, &sequence.event_names, fragment));
        let category = if event.has_more_categories {
            Some(self.joined_categories(message, sequence, fragment))
        } else {
            event.category.and_then(|category| name_in(category, &sequence.categories, fragment))
        };
        let name = name.unwrap_or_else(|| missing_name(needs_name, file_offset, fragment));
        fragment.labels.intern(Label { name, category: category.unwrap_or_default() })
    }

    #[inline(never)]
    fn joined_categories(&mut self, message: Field<'_>, sequence: &Sequence, fragment: &mut Fragment) -> NameId {
        let names = &mut fragment.names;
        self.categories.clear();
        self.categories.extend(message.fields().values(3).filter_map(|id| sequence.categories.get(id)));
        self.categories.extend(message.fields().all(22).map(|field| names.intern_bytes(field.text())));
        if let Some(&known) = self.joined.get(&self.categories) {
            return known;
        }
        let text = self.categories.iter().map(|&category| &names[category]).join(",");
        *self.joined.entry(self.categories.clone()).or_insert(names.intern(&text))
    }
}

/// A field holds either a text or the id of an interned one.
#[inline(always)]
fn name_in(field: Field<'_>, interned: &InternedNames, fragment: &mut Fragment) -> Option<NameId> {
    field.bytes.map_or_else(|| interned.get(field.value), |text| Some(fragment.names.intern_bytes(text)))
}

#[cold]
fn missing_name(is_needed: bool, file_offset: FileOffset, fragment: &mut Fragment) -> NameId {
    if is_needed {
        fragment.problems.record(&NO_NAME, file_offset);
    }
    fragment.names.intern("[No name]")
}
