//! The kinds of table that rank groups of spans. Each gets links to a detail, and a place in a comparison.

use std::borrow::Cow;
use std::sync::Arc;

use tracedrop_trace::{SpanId, Trace, Track, TrackKind};

use super::GroupStats;
use crate::Context;
use crate::grouping::{Group, Grouping, GroupingId};
use crate::producers::{Producer, Role};

pub struct SpanTableSpec {
    /// The id of the table.
    pub id: &'static str,
    pub title: &'static str,
    /// What a row is. Empty where the user chooses.
    pub noun: &'static str,
    pub by: By,
    /// The kind of track whose spans it holds, or `None` for every kind.
    pub tracks: Option<TrackKind>,
    pub has_role: fn(Role) -> bool,
    /// The column that ranks it: `self` or `total`.
    pub measure: &'static str,
    /// What a row's detail shows in place of its callers and its callees.
    pub neighbours: Option<Neighbours>,
}

type Neighbours = fn(Context<'_>, &str) -> [tracedrop_report::Table; 2];

pub enum By {
    Name,
    UsersChoice,
    /// Only some of one producer's spans, under the names that a function gives them.
    Picking(&'static Producer, fn(&Trace, SpanId) -> Option<Cow<'_, str>>),
}

pub const NAMES: SpanTableSpec = SpanTableSpec {
    id: "spans.by_name",
    title: "Spans by name",
    noun: "Name",
    by: By::Name,
    tracks: Some(TrackKind::Thread),
    has_role: |role| role == Role::Work,
    measure: "self",
    neighbours: None,
};
pub const SUMMARIES: SpanTableSpec = SpanTableSpec {
    id: "spans.summaries",
    title: "Summary spans",
    has_role: |role| role == Role::Summary,
    measure: "total",
    ..NAMES
};
pub const ASYNC: SpanTableSpec = SpanTableSpec {
    id: "spans.async",
    title: "Async spans",
    tracks: Some(TrackKind::Async),
    measure: "total",
    ..NAMES
};
pub const ASYNC_GROUPS: SpanTableSpec = SpanTableSpec {
    id: "spans.async_groups",
    title: "Async spans by group",
    noun: "",
    by: By::UsersChoice,
    has_role: |role| !matches!(role, Role::LeftOut | Role::Summary),
    ..ASYNC
};
pub const WORK: SpanTableSpec =
    SpanTableSpec { id: "spans.work", title: "Work", noun: "", by: By::UsersChoice, ..NAMES };
pub const GPU: SpanTableSpec =
    SpanTableSpec { id: "spans.gpu", title: "GPU work", has_role: |role| role == Role::Gpu, ..WORK };
pub const IDLE: SpanTableSpec = SpanTableSpec {
    id: "spans.waits",
    title: "Waits and wrappers",
    has_role: |role| matches!(role, Role::Wait | Role::Wrapper | Role::Task),
    ..WORK
};

/// A span table's groups, with their statistics.
pub struct Rows<'a> {
    spec: &'a SpanTableSpec,
    pub grouping: &'a Grouping,
    stats: Arc<Vec<GroupStats>>,
}

impl Rows<'_> {
    /// The groups with a span in the range, each with its index.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Group, &GroupStats)> + Clone {
        let all = self.grouping.groups.iter().zip(self.stats.iter()).enumerate();
        let own = all.filter(|(_, (group, stats))| stats.count > 0 && (self.spec.has_role)(group.role));
        own.map(|(index, (group, stats))| (index, group, stats))
    }

    /// The group with the highest value of a figure. Among equal groups, the first by name.
    pub fn top(&self, figure: fn(&GroupStats) -> i128) -> Option<(usize, &Group, &GroupStats)> {
        self.iter().max_by_key(|(_, group, stats)| (figure(stats), std::cmp::Reverse(&group.name)))
    }
}

impl SpanTableSpec {
    /// Whether the trace, as the user groups it, can have such a table.
    pub fn applies(&self, context: Context<'_>) -> bool {
        match self.by {
            By::Name => true,
            By::UsersChoice => !context.analyzer.options.is_clear(),
            By::Picking(producer, _) => context.analyzer.has(producer),
        }
    }

    pub fn grouping<'a>(&self, context: Context<'a>) -> &'a Grouping {
        match self.by {
            By::Name => context.names(),
            By::UsersChoice => context.grouping(),
            By::Picking(_, name) => {
                let (analyzer, trace) = (context.analyzer, context.trace);
                let position = analyzer.span_tables.iter().position(|spec| spec.id == self.id).unwrap_or(0);
                let pick = || Grouping::picked(trace, &analyzer.options.filter, |id| name(trace, id));
                analyzer.per_grouping.picked[position].get_or_init(|| pick().with_id(GroupingId::picked(position)))
            }
        }
    }

    pub fn tracks<'a>(&self, trace: &'a Trace) -> impl Iterator<Item = &'a Track> + Clone + use<'a> {
        let kind = self.tracks;
        trace.tracks.iter().filter(move |track| kind.is_none_or(|kind| kind == track.key.kind))
    }

    /// The rows without their distributions, which cost more.
    pub fn sums<'a>(&'a self, context: Context<'a>) -> Rows<'a> {
        let grouping = self.grouping(context);
        Rows { spec: self, grouping, stats: context.sums(grouping, self.tracks) }
    }

    pub fn rows<'a>(&'a self, context: Context<'a>) -> Rows<'a> {
        let grouping = self.grouping(context);
        Rows { spec: self, grouping, stats: context.stats(grouping, self.tracks) }
    }

    pub fn noun<'a>(&self, context: Context<'a>) -> &'a str {
        if self.noun.is_empty() { context.analyzer.options.noun() } else { self.noun }
    }

    /// The table that findings about work link to.
    pub fn of_work(context: Context<'_>) -> &'static SpanTableSpec {
        if WORK.applies(context) { &WORK } else { &NAMES }
    }
}
