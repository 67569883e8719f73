//! Sorts spans into groups, so that finding a span's group costs one look-up.

mod file_families;
pub mod filter;
mod function_keys;
mod normalized_names;
mod options;

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{Nesting, Span, SpanId, Trace, Track, TrackId};

use crate::producers::{Producer, Role};
pub use file_families::family;
use filter::Matches;
pub use filter::{Filter, filter_error};
pub use function_keys::loose_key;
pub use normalized_names::{normalized, shared_name};
pub use options::{
    ARGUMENT, GROUP_BY, GroupingOptions, KEEP, KEYS, LEAVE_OUT, VIEW, WITHOUT_ARGUMENT, chosen_argument, grouping_named,
};

/// The groups of a trace's spans.
#[derive(Default)]
pub struct Grouping {
    pub id: GroupingId,
    pub groups: Vec<Group>,
    /// For each producer, the group of each label. One label can mean different things in two producers' files.
    tables: Vec<Vec<u32>>,
    table_by_source: Vec<usize>,
    /// Where labels do not decide: each span's group.
    by_span: Vec<u32>,
    /// Where only some spans are picked: the group of the nearest one that is the span or holds it.
    holders: Vec<u32>,
    /// Where only some spans are picked: whether each span lies inside another span of its own group.
    repeats: Vec<bool>,
}

/// Tells an analyzer's groupings apart in its cache. The default is the grouping by exact name.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct GroupingId(pub usize);

impl GroupingId {
    pub const SUBJECTS: GroupingId = GroupingId(1);
    pub const CHOSEN: GroupingId = GroupingId(2);

    /// The grouping of the span table at `position`.
    pub fn picked(position: usize) -> GroupingId {
        GroupingId(3 + position)
    }
}

pub struct Group {
    pub name: Box<str>,
    pub role: Role,
}

/// The groups of one track's spans.
#[derive(Clone, Copy)]
pub struct TrackGroups<'a> {
    grouping: &'a Grouping,
    by_label: &'a [u32],
}

/// Gives each distinct name and role a group.
struct Builder<'a> {
    filter: &'a Filter,
    groups: Vec<Group>,
    indices: FxHashMap<(Cow<'a, str>, Role, Matches), u32>,
    /// Spans that the filter matches in different ways can still share a row.
    filtered: FxHashMap<(Cow<'a, str>, Role), u32>,
}

impl<'a> Builder<'a> {
    fn new(filter: &'a Filter) -> Builder<'a> {
        Builder { filter, groups: Vec::new(), indices: FxHashMap::default(), filtered: FxHashMap::default() }
    }

    /// `matches` is what the filter makes of the span's own name.
    fn index(&mut self, name: Cow<'a, str>, role: Role, matches: Matches) -> u32 {
        *self.indices.entry((name, role, matches)).or_insert_with_key(|(name, ..)| {
            let mut add = |name: &str, role| {
                self.groups.push(Group { name: name.into(), role });
                self.groups.len() as u32 - 1
            };
            if self.filter.is_empty() {
                return add(name, role);
            }
            let key =
                if self.filter.lets_pass(matches, name) { (name.clone(), role) } else { ("".into(), Role::LeftOut) };
            *self.filtered.entry(key).or_insert_with_key(|(name, role)| add(name, *role))
        })
    }
}

impl Grouping {
    pub fn with_id(self, id: GroupingId) -> Grouping {
        Grouping { id, ..self }
    }

    /// Groups spans by what `key` makes of a producer, a name and a category.
    pub fn by_label<'a>(
        trace: &'a Trace,
        producers: &[&Producer],
        filter: &'a Filter,
        key: impl Fn(&Producer, &'a str, &'a str) -> (Cow<'a, str>, Role),
    ) -> Grouping {
        let distinct = producers.iter().unique_by(|producer| producer.title).collect_vec();
        let table_of = |own: &&Producer| distinct.iter().position(|known| known.title == own.title).unwrap_or(0);
        let mut builder = Builder::new(filter);
        let table = |producer: &&&Producer| {
            let labels =
                trace.labels.all().iter().map(|label| (&trace.names[label.name], &trace.names[label.category]));
            let keys = labels.map(|(name, category)| (key(producer, name, category), filter.matches(name)));
            keys.map(|((name, role), matches)| builder.index(name, role, matches)).collect()
        };
        let (tables, table_by_source) =
            (distinct.iter().map(table).collect(), producers.iter().map(table_of).collect());
        Grouping { groups: builder.groups, tables, table_by_source, ..Grouping::default() }
    }

    /// Groups spans by what `key` makes of each. Spans for which it gives `None` are left out.
    pub fn by_span<'a>(
        trace: &'a Trace,
        filter: &'a Filter,
        key: impl Fn(TrackId, SpanId, &Span) -> Option<(Cow<'a, str>, Role)>,
    ) -> Grouping {
        let matches = trace.labels.all().iter().map(|label| filter.matches(&trace.names[label.name])).collect_vec();
        let (mut builder, mut by_span) = (Builder::new(filter), Vec::with_capacity(trace.spans.len()));
        let none = builder.index("".into(), Role::LeftOut, Matches::default());
        for (index, track) in trace.tracks.iter().enumerate() {
            trace.spans.on(track).for_each(|(id, span)| {
                let key = key(TrackId::new(index), id, span);
                by_span.push(key.map_or(none, |(name, role)| builder.index(name, role, matches[span.label.index()])));
            });
        }
        Grouping { groups: builder.groups, by_span, ..Grouping::default() }
    }

    /// Only the spans that `name` names. Their self time leaves out no others than those.
    pub fn picked<'a>(trace: &'a Trace, filter: &'a Filter, name: impl Fn(SpanId) -> Option<Cow<'a, str>>) -> Grouping {
        let mut grouping = Grouping::by_span(trace, filter, |_, id, _| Some((name(id)?, Role::Work)));
        for (index, &own) in grouping.by_span.iter().enumerate() {
            let is_picked = name(SpanId::new(index)).is_some();
            let outer = trace.spans.get(SpanId::new(index)).parent().filter(|_| !is_picked);
            grouping.holders.push(outer.map_or(own, |parent| grouping.holders[parent.index()]));
        }
        grouping.repeats = grouping.find_repeats(trace);
        grouping
    }

    fn find_repeats(&self, trace: &Trace) -> Vec<bool> {
        let (mut open, mut open_by_group) = (Vec::<SpanId>::new(), vec![0u32; self.groups.len()]);
        let is_repeat = |(id, span): (SpanId, &Span)| {
            if span.nesting() == Nesting::Overlapping {
                return false;
            }
            while let Some(closed) = open.pop_if(|outer| Some(*outer) != span.parent()) {
                open_by_group[self.by_span[closed.index()] as usize] -= 1;
            }
            let count = &mut open_by_group[self.by_span[id.index()] as usize];
            open.push(id);
            *count += 1;
            *count > 1 && self.groups[self.by_span[id.index()] as usize].role != Role::LeftOut
        };
        trace.spans.rows(0..trace.spans.len()).map(is_repeat).collect()
    }

    /// The group of each label for each producer, if labels decide.
    pub fn of_labels(&self) -> Option<impl Iterator<Item = usize>> {
        (!self.tables.is_empty()).then(|| self.tables.iter().flatten().map(|&group| group as usize))
    }

    /// The spans whose time is already in the total of their group, through a span around them.
    pub fn repeats(&self, track: &Track) -> impl Iterator<Item = SpanId> {
        let rows = if self.repeats.is_empty() { 0..0 } else { track.spans.clone() };
        rows.filter(|&row| self.repeats[row]).map(SpanId::new)
    }

    /// For each group, whether charts count it.
    pub fn shown(&self) -> Vec<bool> {
        self.groups.iter().map(|group| group.role.is_shown()).collect()
    }

    pub fn on(&self, track: &Track) -> TrackGroups<'_> {
        let table = self.table_by_source.get(track.source.index());
        TrackGroups { grouping: self, by_label: table.map_or(&[], |&table| &self.tables[table]) }
    }
}

impl TrackGroups<'_> {
    /// Where the span's group is in [`Grouping::groups`].
    #[inline]
    pub fn index(self, id: SpanId, span: &Span) -> usize {
        *self.by_label.get(span.label.index()).unwrap_or_else(|| &self.grouping.by_span[id.index()]) as usize
    }

    #[inline]
    pub fn role(self, id: SpanId, span: &Span) -> Role {
        self.grouping.groups[self.index(id, span)].role
    }

    /// The group from whose self time a span's time is taken.
    #[inline(always)]
    pub fn holder(self, trace: &Trace, parent: SpanId, (id, span): (SpanId, &Span)) -> Option<usize> {
        match self.grouping.holders.get(parent.index()) {
            None => Some(self.index(parent, trace.spans.get(parent))),
            Some(&outer) => (self.role(id, span) != Role::LeftOut || self.grouping.holders[id.index()] != outer)
                .then_some(outer as usize),
        }
    }
}
