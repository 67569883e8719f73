//! Sorts spans into groups by their labels, so that finding a span's group costs one look-up.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{Span, Trace, Track};

use crate::producers::{Producer, Role};

/// The groups of a trace's spans.
pub struct Grouping {
    pub groups: Vec<Group>,
    /// For each producer, the group of each label. One label can mean different things in two producers' files.
    tables: Vec<Vec<u32>>,
    table_by_source: Vec<usize>,
}

pub struct Group {
    pub name: Box<str>,
    pub role: Role,
}

/// The groups of one track's spans.
#[derive(Clone, Copy)]
pub struct TrackGroups<'a> {
    groups: &'a [Group],
    by_label: &'a [u32],
}

impl Grouping {
    /// By exact name, with summaries apart and everything else counted as work.
    pub fn by_name(trace: &Trace, producers: &[Option<&Producer>]) -> Grouping {
        Grouping::new(trace, producers, |producer, name, category| match producer.role(name, category) {
            Role::Summary => (name.into(), Role::Summary),
            Role::Work | Role::Wait | Role::Wrapper => (name.into(), Role::Work),
        })
    }

    /// By role, and by the part of the name that spans of one kind share.
    pub fn by_subject(trace: &Trace, producers: &[Option<&Producer>]) -> Grouping {
        Grouping::new(trace, producers, |producer, name, category| {
            ((producer.subject)(name, category), producer.role(name, category))
        })
    }

    fn new<'a>(
        trace: &'a Trace,
        producers: &[Option<&Producer>],
        key: impl Fn(&Producer, &'a str, &'a str) -> (Cow<'a, str>, Role),
    ) -> Grouping {
        let title = |producer: &Option<&Producer>| producer.map(|producer| producer.title);
        let distinct: Vec<_> = producers.iter().unique_by(|producer| title(producer)).collect();
        let table_of = |producer| distinct.iter().position(|known| title(known) == title(producer)).unwrap_or(0);

        let (mut groups, mut indices) = (Vec::new(), FxHashMap::default());
        let mut index = |producer: Option<&Producer>, name: &'a str, category| {
            let key = producer.map_or((name.into(), Role::Work), |producer| key(producer, name, category));
            *indices.entry(key).or_insert_with_key(|(name, role)| {
                groups.push(Group { name: name.as_ref().into(), role: *role });
                groups.len() as u32 - 1
            })
        };
        let table = |producer: &&Option<&Producer>| {
            let labels = trace.labels.all().iter();
            labels.map(|label| index(**producer, &trace.names[label.name], &trace.names[label.category])).collect()
        };
        let tables = distinct.iter().map(table).collect();
        Grouping { groups, tables, table_by_source: producers.iter().map(table_of).collect() }
    }

    pub fn on(&self, track: &Track) -> TrackGroups<'_> {
        TrackGroups { groups: &self.groups, by_label: &self.tables[self.table_by_source[track.source.index()]] }
    }
}

impl TrackGroups<'_> {
    /// Where the span's group is in [`Grouping::groups`].
    #[inline]
    pub fn index(self, span: &Span) -> usize {
        self.by_label[span.label.index()] as usize
    }

    #[inline]
    pub fn role(self, span: &Span) -> Role {
        self.groups[self.index(span)].role
    }
}
