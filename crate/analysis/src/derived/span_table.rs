//! The kinds of table that rank groups of spans. Each gets links to a detail, and a place in a comparison.

use std::borrow::Cow;
use std::sync::Arc;

use tracedrop_report::{Column, Link, Table, cells};
use tracedrop_trace::{SpanId, Trace, Track, TrackKind};

use super::span_stats::GroupStats;
use crate::Context;
use crate::grouping::{Group, Grouping};
use crate::producers::{Producer, Role};
use crate::topics::builds::{bazel, clang};
use crate::topics::spans::detail;

pub const SPAN_TABLES: [&SpanTableSpec; 11] = [
    &clang::HEADERS,
    &clang::FILES,
    &clang::TEMPLATES,
    &bazel::MNEMONICS,
    &bazel::TARGETS,
    &WORK,
    &GPU,
    &IDLE,
    &NAMES,
    &SUMMARIES,
    &ASYNC,
];

pub struct SpanTableSpec {
    /// Its table's.
    pub id: &'static str,
    pub title: &'static str,
    /// What a row is. Empty where the user chooses.
    pub noun: &'static str,
    pub by: By,
    /// `None` for all.
    pub tracks: Option<TrackKind>,
    pub has_role: fn(Role) -> bool,
    /// The column that ranks it: `self` or `total`.
    pub measure: &'static str,
}

pub enum By {
    Name,
    GroupingOptions,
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
pub const WORK: SpanTableSpec =
    SpanTableSpec { id: "spans.work", title: "Work", noun: "", by: By::GroupingOptions, ..NAMES };
pub const GPU: SpanTableSpec =
    SpanTableSpec { id: "spans.gpu", title: "GPU work", has_role: |role| role == Role::Gpu, ..WORK };
pub const IDLE: SpanTableSpec = SpanTableSpec {
    id: "spans.waits",
    title: "Waits and wrappers",
    has_role: |role| matches!(role, Role::Wait | Role::Wrapper | Role::Task),
    ..WORK
};

/// A family's groups, with their statistics.
pub struct Rows<'a> {
    spec: &'a SpanTableSpec,
    pub grouping: &'a Grouping,
    stats: Arc<Vec<GroupStats>>,
}

impl Rows<'_> {
    /// Those with a span in the range, each with its index.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Group, &GroupStats)> + Clone {
        let all = self.grouping.groups.iter().zip(self.stats.iter()).enumerate();
        let own = all.filter(|(_, (group, stats))| stats.count > 0 && (self.spec.has_role)(group.role));
        own.map(|(index, (group, stats))| (index, group, stats))
    }

    /// The one with most of a figure. Of equals, the first by name.
    pub fn top(&self, figure: fn(&GroupStats) -> i128) -> Option<(usize, &Group, &GroupStats)> {
        self.iter().max_by_key(|(_, group, stats)| (figure(stats), std::cmp::Reverse(&group.name)))
    }
}

impl SpanTableSpec {
    /// Whether the trace, through the lens, can have such a table.
    pub fn applies(&self, context: Context<'_>) -> bool {
        match self.by {
            By::Name => true,
            By::GroupingOptions => !context.grouping_options().is_clear(),
            By::Picking(producer, _) => context.analyzer().has(producer),
        }
    }

    pub fn grouping<'a>(&self, context: Context<'a>) -> &'a Grouping {
        match self.by {
            By::Name => context.names(),
            By::GroupingOptions => context.grouping(),
            By::Picking(_, name) => {
                let (options, trace) = (context.grouping_options(), context.trace);
                let slot = &options.picked[SPAN_TABLES.iter().position(|spec| spec.id == self.id).unwrap_or(0)];
                slot.get_or_init(|| Grouping::picked(trace, &options.filter, |id| name(trace, id)))
            }
        }
    }

    pub fn tracks<'a>(&self, trace: &'a Trace) -> impl Iterator<Item = &'a Track> + Clone + use<'a> {
        let kind = self.tracks;
        trace.tracks.iter().filter(move |track| kind.is_none_or(|kind| kind == track.key.kind))
    }

    /// Without distributions, which cost more.
    pub fn sums<'a>(&'a self, context: Context<'a>) -> Rows<'a> {
        let grouping = self.grouping(context);
        Rows { spec: self, grouping, stats: context.sums(grouping, self.tracks) }
    }

    pub fn rows<'a>(&'a self, context: Context<'a>) -> Rows<'a> {
        let grouping = self.grouping(context);
        Rows { spec: self, grouping, stats: context.stats(grouping, self.tracks) }
    }

    pub fn noun<'a>(&self, context: Context<'a>) -> &'a str {
        if self.noun.is_empty() { context.grouping_options().noun() } else { self.noun }
    }

    /// The family that findings about work link to.
    pub fn of_work(context: Context<'_>) -> &'static SpanTableSpec {
        if WORK.applies(context) { &WORK } else { &NAMES }
    }

    pub fn link(&self, group: &Group) -> Link {
        detail::link(self, "").choosing(detail::GROUP, &*group.name)
    }

    pub fn table(&self, context: Context<'_>) -> Table {
        let (to_group, to_slowest) = (detail::link(self, ""), detail::link(self, detail::SLOWEST));
        let is_picked = matches!(self.by, By::Picking(..));
        let own = if is_picked {
            "Total, less the time of this table's spans inside them."
        } else {
            "Total, less the time of their direct children."
        };
        let columns = vec![
            Column::text("name", self.noun(context)).linked(to_group, detail::GROUP, &["name"]),
            Column::text("role", "Role"),
            Column::count("count", "Count").help("Finished spans that overlap the range."),
            Column::time("total", "Total").help(if is_picked {
                "The sum of their time in the range. A span inside another of the same row counts once."
            } else {
                "The sum of their time in the range. A name inside itself counts twice."
            }),
            Column::time("self", "Self").help(own),
            Column::time("cpu", "CPU").help("Time on a CPU, children included, over the whole spans that record it."),
            Column::time("min", "Min").help("The shortest whole span."),
            Column::time("q1", "Q1").help("The median of the shorter half (Tukey's hinge)."),
            Column::time("median", "Median").help("The middle duration."),
            Column::time("q3", "Q3").help("The median of the longer half (Tukey's hinge)."),
            Column::time("p99", "p99").help("99% of the spans last no longer than this (nearest rank)."),
            Column::time("max", "Max").help("The longest whole span.").linked(to_slowest, detail::GROUP, &["name"]),
        ];
        let (rows, has_roles) = (self.rows(context), self.id == IDLE.id);
        let rows = rows.iter().map(|(_, group, stats)| {
            let (GroupStats { count, total, self_time, cpu, .. }, q) = (*stats, stats.quantiles);
            let role = has_roles.then(|| group.role.name());
            cells![
                &*group.name,
                role,
                count,
                total,
                self_time,
                cpu,
                q.min.0,
                q.q1.0,
                q.median.0,
                q.q3.0,
                q.p99.0,
                q.max.0
            ]
        });
        let mut table = Table::new(self.id, self.title, columns).with_rows(rows).without_unrecorded(&["role", "cpu"]);
        // Names that are long get the room of the figures that matter least.
        let minor = table.columns.iter_mut().filter(|column| matches!(&*column.id, "min" | "q1" | "q3"));
        minor.for_each(|column| column.hidden = !matches!(self.by, By::Name));
        table.ranked_by(self.measure)
    }
}
