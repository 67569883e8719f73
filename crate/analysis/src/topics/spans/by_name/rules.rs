//! What stands out among the groups of work.

use itertools::Itertools;
use tracedrop_report::{Finding, counted};
use tracedrop_trace::{Label, TrackKind};

use crate::Context;
use crate::derived::{BusyTime, GroupStats, IDLE, MpiJobs, Rows, SpanTableSpec, covered};
use crate::grouping::{Group, WITHOUT_ARGUMENT};
use crate::producers::{Role, SYSTEM_CALLS, node};
use crate::rule::{Rule, Severity};
use crate::topics::spans::causes::Program;
use crate::topics::spans::causes::healthy::can_judge;
use crate::wording::{percent, quoted, sum, time};

/// Where spans overlap, this many of the groups with most self time are measured again without the overlap.
const CANDIDATES: usize = 5;

pub const MOST_TIME: Rule = Rule::new("spans.most_time", Severity::ByCost, |context| Work::of(context)?.most_time())
    .fires_when(|| {
        format!(
            "The finding names the work with the most self time, where `spans.healthy` cannot judge the trace. If \
             spans cross on a thread, the top {CANDIDATES} groups are measured again without their overlap. The rule is \
             silent on a trace of Node's callbacks, and on an MPE log whose ranks work mostly outside its states."
        )
    })
    .advising(&["Open these spans to see their callers and the slowest of them."]);

struct Work<'a> {
    context: Context<'a>,
    spec: &'a SpanTableSpec,
    rows: Rows<'a>,
    /// The self time of all that keeps a CPU's thread busy.
    total: f64,
}

impl Work<'_> {
    fn of(context: Context<'_>) -> Option<Work<'_>> {
        if context.analyzer.has_only_gc_pauses() || Program::any(context).is_some_and(|it| can_judge(&it)) {
            return None;
        }
        if MpiJobs::of(context).work_is_unlogged() {
            return None;
        }
        // Node's callbacks are async spans, so the spans of its threads are only a small part of its work.
        let trace = context.trace;
        let is_callback = |label: &Label| node::callback_of(&trace.names[label.name]).is_some();
        if context.analyzer.has(&node::NODE) && trace.labels.all().iter().any(is_callback) {
            return None;
        }
        let (spec, idle) = (SpanTableSpec::of_work(context), IDLE.sums(context));
        let (rows, tasks) = (spec.sums(context), idle.iter().filter(|(_, group, _)| group.role == Role::Task));
        let total = rows.iter().chain(tasks).map(|(.., stats)| stats.self_time as f64).sum();
        Some(Work { context, spec, rows, total })
    }

    fn most_time(&self) -> Option<Finding> {
        let (context, overlaps) = (self.context, self.context.trace.problems.count("overlapping") > 0);
        let ranked =
            self.rows.iter().filter(|(_, group, stats)| stats.self_time > 0 && &*group.name != WITHOUT_ARGUMENT);
        let candidates = ranked.k_smallest_by_key(if overlaps { CANDIDATES } else { 1 }, |(_, group, stats)| {
            (-stats.self_time, &group.name)
        });
        let threads = context.trace.tracks_of(TrackKind::Thread).filter(|(_, thread)| !thread.spans.is_empty());
        // System calls come by the million, and their overlap answers nothing.
        let may_coincide = !context.analyzer.has(&SYSTEM_CALLS) && (overlaps || threads.count() > 1);
        let cover = |index| may_coincide.then(|| covered(context, self.rows.grouping, |other| other == index));
        let measured = candidates.map(|(index, group, stats)| (group, stats, cover(index)));
        let (group, stats, cover) = measured.rev().max_by_key(|(.., cover)| cover.as_ref().map(|it| it.on_threads))?;
        let own = cover.as_ref().map_or(stats.self_time, |it| it.on_threads.min(stats.self_time));
        let counts_twice = (own as f64) < 0.99 * stats.self_time as f64;
        let share =
            own as f64 / if overlaps { (BusyTime::of(context).total() as f64).min(self.total) } else { self.total };
        let wall = cover.map(|it| it.wall).filter(|wall| (wall.0 as f64) < 0.95 * own as f64);
        let wall_time = wall.filter(|_| !context.trace.is_placed_by_guess);
        let wall = wall_time.map(|wall| {
            format!(" That covers {} of the {} on the wall clock.", time(wall), time(context.range.length()))
        });
        let longest = self.subject(group, stats).filter(|_| stats.count > 1);
        let longest = longest.map(|subject| format!(" The longest is {subject}, with {}.", time(stats.quantiles.max)));
        let most_idle = IDLE.sums(context).top(|it| it.self_time).map_or(0, |(.., idle)| idle.self_time);
        let whole = context.analyzer.options.whole();
        let text = format!(
            "{} takes the most time{}: {} of self time in {}{}, {} of {whole}.{}{}",
            quoted(&group.name),
            if most_idle > stats.self_time { ", not counting waits and wrappers" } else { "" },
            sum(own),
            counted(stats.count as u64, "span"),
            if counts_twice { " (overlap counted once)" } else { "" },
            percent(share.min(1.0)),
            wall.unwrap_or_default(),
            longest.unwrap_or_default(),
        );
        let title = format!("{} is the largest cost.", quoted(&group.name));
        let finding = Finding::new(title, text, self.spec.link(group))
            .costing(share)
            .with("name", &*group.name)
            .with("self", own);
        Some(finding.with("count", stats.count).with("share", share.min(1.0)).with("wall", wall_time.map(|it| it.0)))
    }

    /// What tells a group's slowest span from the others.
    fn subject(&self, group: &Group, stats: &GroupStats) -> Option<String> {
        let trace = self.context.trace;
        let name = Some(trace.name_of(trace.spans.get(stats.slowest).label))
            .filter(|&name| name.split(" (").next() != group.name.split(" (").next());
        self.context.about(stats.slowest).or(name).map(quoted)
    }
}
