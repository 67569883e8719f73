//! What stands out among the groups of work.

use itertools::Itertools;
use tracedrop_report::{Finding, counted, grouped};
use tracedrop_trace::TrackKind;

use crate::Context;
use crate::blocks::links;
use crate::derived::{BusyTime, GPU, GroupStats, IDLE, Rows, SpanTableSpec, covered};
use crate::grouping::Group;
use crate::producers::{Role, SYSTEM_CALLS};
use crate::wording::{percent, quoted, sum, time};

/// Where spans overlap, this many of the groups with most self time are measured again without the overlap.
const CANDIDATES: usize = 5;
/// One slow span, or the slowest hundredth, takes half of its group's time and this share of all work.
const MIN_COST: f64 = 0.05;
/// A GPU that works for less than this share of the time mostly waits.
const MIN_GPU_SHARE: f64 = 0.5;
const TAIL_MIN_SPANS: usize = 20;
const OUTLIER_MIN_SPANS: usize = 5;
const OUTLIER_MIN_RATIO: i64 = 10;

struct Work<'a> {
    context: Context<'a>,
    spec: &'a SpanTableSpec,
    rows: Rows<'a>,
    /// The self time of all that keeps a CPU's thread busy.
    total: f64,
}

pub fn most_time(context: Context<'_>) -> Option<Finding> {
    Work::of(context)?.most_time()
}

/// One slow span among fast ones, or else a long tail.
pub fn uneven(context: Context<'_>) -> Option<Finding> {
    Work::of(context)?.uneven()
}

impl Work<'_> {
    fn of(context: Context<'_>) -> Option<Work<'_>> {
        if context.analyzer.has_only_gc_pauses() {
            return None;
        }
        let (spec, idle) = (SpanTableSpec::of_work(context), IDLE.sums(context));
        let (rows, tasks) = (spec.sums(context), idle.iter().filter(|(_, group, _)| group.role == Role::Task));
        let total = rows.iter().chain(tasks).map(|(.., stats)| stats.self_time as f64).sum();
        Some(Work { context, spec, rows, total })
    }

    fn most_time(&self) -> Option<Finding> {
        // The span that `uneven` names is not named again.
        let told = self.most_uneven().map(|(_, stats, _)| stats.slowest);
        let (context, overlaps) = (self.context, self.context.trace.problems.count("overlapping") > 0);
        let ranked = self.rows.iter().filter(|(.., stats)| stats.self_time > 0);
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
        let longest = self.subject(group, stats).filter(|_| stats.count > 1 && told != Some(stats.slowest));
        let longest = longest.map(|subject| format!(" The longest is {subject}, with {}.", time(stats.quantiles.max)));
        let most_idle = IDLE.sums(context).top(|it| it.self_time).map_or(0, |(.., idle)| idle.self_time);
        let text = format!(
            "{}{} takes the most time: {} of self time in {}{}, {} of all work.{}{}",
            if most_idle > stats.self_time { "Waits and wrappers aside, " } else { "" },
            quoted(&group.name),
            sum(own),
            counted(stats.count as u64, "span"),
            if counts_twice { " (overlap counted once)" } else { "" },
            percent(share.min(1.0)),
            wall.unwrap_or_default(),
            longest.unwrap_or_default(),
        );
        let finding =
            Finding::new("", text, self.spec.link(group)).costing(share).with("name", &*group.name).with("self", own);
        Some(finding.with("count", stats.count).with("share", share.min(1.0)).with("wall", wall_time.map(|it| it.0)))
    }

    /// What tells a group's slowest span from the others.
    fn subject(&self, group: &Group, stats: &GroupStats) -> Option<String> {
        let trace = self.context.trace;
        let name = Some(trace.name_of(trace.spans.get(stats.slowest).label))
            .filter(|&name| name.split(" (").next() != group.name.split(" (").next());
        self.context.about(stats.slowest).or(name).map(quoted)
    }

    /// The position of the group whose slowest spans take most of all work, its statistics, and that share.
    fn most_uneven(&self) -> Option<(usize, GroupStats, f64)> {
        *self.context.cached(|cache| &cache.most_uneven_group, || self.find_most_uneven())
    }

    fn find_most_uneven(&self) -> Option<(usize, GroupStats, f64)> {
        let (context, grouping) = (self.context, self.rows.grouping);
        let share = |stats: &GroupStats| stats.self_time as f64 / self.total;
        let may_be = |stats: &GroupStats| {
            let most = i128::from(stats.quantiles.max.0) * stats.count.div_ceil(100) as i128;
            stats.count >= OUTLIER_MIN_SPANS && share(stats) >= MIN_COST && 2 * most >= stats.total
        };
        let mut candidates = vec![GroupStats::default(); grouping.groups.len()];
        self.rows.iter().filter(|(.., stats)| may_be(stats)).for_each(|(index, _, stats)| candidates[index] = *stats);
        let candidates = context.selection(grouping, self.spec.tracks).add_distributions(candidates);
        let is_uneven = |it: &GroupStats| it.slowest_share >= 0.5 && (is_outlier(it) || it.count >= TAIL_MIN_SPANS);
        let uneven = candidates.into_iter().enumerate().filter(|(_, stats)| is_uneven(stats));
        let costs = uneven.map(|(index, stats)| (index, stats, share(&stats) * stats.slowest_share));
        costs.max_by(|a, b| a.2.total_cmp(&b.2)).filter(|it| it.2 >= MIN_COST)
    }

    fn uneven(&self) -> Option<Finding> {
        let (index, stats, cost) = self.most_uneven()?;
        let (context, group, stats) = (self.context, &self.rows.grouping.groups[index], &stats);
        let (name, longest, median) = (quoted(&group.name), time(stats.quantiles.max), time(stats.quantiles.median));
        let about = self.subject(group, stats).map(|subject| format!(", {subject},")).unwrap_or_default();
        let text = if is_outlier(stats) {
            let whole = if context.trace.is_placed_by_guess {
                String::new()
            } else {
                format!(" of the {}", time(context.range.length()))
            };
            let count = grouped(stats.count as i64);
            format!("One {name}{about} lasts {longest}{whole}. The median of its {count} is {median}.")
        } else {
            format!(
                "{name} has a long tail: {} of its time goes to {} of its {}. The longest{about} lasts {longest}, the median {median}.",
                percent(stats.slowest_share),
                grouped(stats.count.div_ceil(100) as i64),
                counted(stats.count as u64, "span"),
            )
        };
        let link = self.spec.link(group).choosing(links::SPAN, links::SLOWEST);
        let finding =
            Finding::new("", text, link).costing(cost).with("name", &*group.name).with("max", stats.quantiles.max.0);
        Some(finding.with("median", stats.quantiles.median.0).with("slowest_share", stats.slowest_share))
    }
}

fn is_outlier(stats: &GroupStats) -> bool {
    stats.count <= 100 && stats.quantiles.max.0 / OUTLIER_MIN_RATIO >= stats.quantiles.median.0
}

pub fn gpu(context: Context<'_>) -> Option<Finding> {
    let rows = GPU.sums(context);
    let (_, top, stats) = rows.top(|it| it.self_time)?;
    let kernel_time = kernel_time(context);
    let kernels = format!(
        "Kernels take {}. {} leads, with {} in {}.",
        sum(kernel_time),
        quoted(&top.name),
        sum(stats.self_time),
        counted(stats.count as u64, "span"),
    );
    let link = tracedrop_report::Link::to(super::SECTION.id, GPU.id);
    if context.trace.is_placed_by_guess {
        return Some(Finding::new("", kernels, link).costing(MIN_GPU_SHARE));
    }
    let wall = covered(context, rows.grouping, |group| rows.grouping.groups[group].role == Role::Gpu).wall;
    let share = context.share(wall.0);
    let text = format!(
        "The GPU works {} of the {} ({}){}. {kernels}",
        time(wall),
        time(context.range.length()),
        percent(share),
        if share < MIN_GPU_SHARE { ", so it mostly waits" } else { "" },
    );
    let finding = Finding::new("", text, link).costing(share.max(MIN_GPU_SHARE)).warning_if(share < MIN_GPU_SHARE);
    Some(finding.with("busy", wall.0).with("share", share).with("kernels", kernel_time))
}

fn kernel_time(context: Context<'_>) -> i128 {
    let kernels = context.trace.tracks.iter().flat_map(|track| {
        let groups = context.grouping().on(track);
        context.trace.spans.on(track).filter(move |&(id, span)| {
            groups.role(id, span) == Role::Gpu && context.trace.category_of(span.label).eq_ignore_ascii_case("kernel")
        })
    });
    kernels.filter_map(|(_, span)| context.range.clip(span.range())).map(|inside| i128::from(inside.length().0)).sum()
}
