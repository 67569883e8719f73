//! The times that sum up a whole run.

use itertools::Itertools;
use tracedrop_report::{Column, Table, Unit, cells};

use super::evidence::{Evidence, Judgement, Measured, signed_percent, split};
use super::matching::Matched;
use super::{RunSummary, Sides, changes};
use crate::blocks::{LATENCIES, Ranked};
use crate::derived::{NAMES, WORK};
use crate::stats::{RankTest, median_of_floats, ratio};
use crate::wording::{percent, sum};

pub const TABLE: &str = "compare.totals";
pub const WALL_TIME: &str = "Wall time";
pub const WORK_TIME: &str = "Work time";
pub const SAMPLED_TIME: &str = "Sampled time";
pub const PAUSE_TIME: &str = "Pause time";
pub const HELD_TIME: &str = "Pause and stall time";
/// Stalls matter from this share of a run on.
pub const MIN_STALL_SHARE: f64 = 0.02;
/// The chance that noise alone gets a total called slower or faster. Half of that chance is a false alarm.
pub const LEVEL: f64 = 0.02;
/// Work time is only noise if it stays below this many nanoseconds, and below this share of the wall time.
const MAX_NEGLIGIBLE: f64 = 10e6;
const MAX_NEGLIGIBLE_SHARE: f64 = 0.01;
/// Two recordings differ in length from this growth on.
const MIN_OTHER_LENGTH: f64 = 0.1;
const MIN_STREAM_SHARE: f64 = 0.1;
const MIN_STREAM: i128 = 2_000_000_000;

/// A total in each run.
#[derive(Clone)]
pub struct RunTotal {
    pub title: &'static str,
    pub runs: Vec<i128>,
    /// The total as it would be if every span took its run's median duration.
    pub typical: Option<Vec<f64>>,
}

/// A total on both sides.
pub struct Total {
    pub title: &'static str,
    /// The median nanoseconds before and after.
    pub sides: [i128; 2],
    pub measured: Measured,
    /// One run per side gives none.
    pub evidence: Option<Evidence>,
    /// Whether it is too small to get a verdict or to fail a limit.
    pub is_negligible: bool,
}

/// The totals that all runs have. `is_filtered` says that the user keeps only some spans.
pub fn of_runs(runs: &[&RunSummary], tables: &[Matched], is_filtered: bool) -> Vec<RunTotal> {
    let total = |title, time: &dyn Fn(&RunSummary) -> Option<i128>, parts: &[&str]| {
        let times: Vec<_> = runs.iter().map(|run| time(run)).collect::<Option<_>>()?;
        let parts = parts.iter().find_map(|&id| tables.iter().find(|table| table.ranking.id == id));
        Some(RunTotal { title, typical: parts.and_then(|parts| typical(&times, parts)), runs: times })
    };
    // The length of a recording of requests says nothing about them, so the first run's main endpoint stands for a run.
    if let Some(main) = main_endpoint(runs[0]) {
        let latency = |title, name: &str| {
            total(title, &|run| run.ranking(LATENCIES)?.rows.iter().find(|it| it.name == name).map(|it| it.amount), &[])
        };
        // An endpoint that has become the main one may have done so by getting slower.
        let new = runs.last().and_then(|run| main_endpoint(run)).filter(|&new| new != main);
        let new = new.and_then(|name| latency("Median latency of the new main endpoint", name));
        return new.into_iter().chain(latency("Median latency of the main endpoint", main)).collect();
    }
    let effort = if !is_filtered && runs.iter().any(|run| run.paused.is_some()) {
        total(PAUSE_TIME, &|run| (!run.lacks_pauses).then(|| run.paused.unwrap_or(0)), &["gc.by_kind"])
    } else {
        total(WORK_TIME, &|run| run.work, &[WORK.id, NAMES.id])
    };
    // A concurrent collector trades pauses for stalls.
    let stalls = |run: &&RunSummary| run.stalled as f64 > MIN_STALL_SHARE * run.source.duration_ns as f64;
    let held = total(HELD_TIME, &|run| Some(run.paused.filter(|_| !run.lacks_pauses)? + run.stalled), &[]);
    let held = held.filter(|_| !is_filtered && runs.iter().any(stalls));
    let sampled = total(SAMPLED_TIME, &|run| run.sampled.filter(|_| run.event == runs[0].event), &[]);
    // A recording lasts as long as someone lets it run, so what a step or a page load takes comes first.
    let step = total("Mean step", &|run| Some(run.steps?.1), &[]).filter(|_| !is_filtered);
    if step.is_some() && !runs.iter().map(|run| run.steps.map(|it| it.0)).all_equal() {
        return Vec::from_iter(step);
    }
    let paint = total("Largest contentful paint", &|run| run.paint, &[]).filter(|_| !is_filtered);
    let totals = [step, paint, total(WALL_TIME, &|run| run.wall.ok(), &[]), effort, held, sampled];
    totals.into_iter().flatten().filter(|total| total.runs.iter().any(|&time| time != 0)).collect()
}

pub fn main_endpoint(run: &RunSummary) -> Option<&str> {
    let endpoints = &run.ranking(LATENCIES)?.rows;
    Some(&endpoints.iter().find(|it| !is_stream(run, it)).or(endpoints.first())?.name)
}

/// Whether an endpoint's requests stay open for much of the recording, so that their length is no latency.
pub fn is_stream(run: &RunSummary, endpoint: &Ranked) -> bool {
    endpoint.amount as f64 >= MIN_STREAM_SHARE * run.source.duration_ns as f64 && endpoint.amount >= MIN_STREAM
}

/// The total, with each of its parts that has a typical amount replaced by that amount.
fn typical(times: &[i128], parts: &Matched) -> Option<Vec<f64>> {
    let (mut values, mut has_typical) = (times.iter().map(|&time| time as f64).collect::<Vec<_>>(), false);
    for row in parts.rows.iter().filter(|_| times.len() > 2) {
        let Some(typical) = row.typical(times.len(), parts.ranking.amount.2.unit) else { continue };
        row.runs.iter().for_each(|(run, figures)| values[*run] += typical[*run] - figures.amount as f64);
        has_typical = true;
    }
    has_typical.then_some(values)
}

/// The median of a side. That of one run stays exact.
pub fn middle(amounts: &[i128]) -> i128 {
    match amounts {
        [only] => *only,
        _ => median_of_floats(&amounts.iter().map(|&it| it as f64).collect::<Vec<_>>()).round() as i128,
    }
}

impl Total {
    pub fn new(RunTotal { title, runs, typical }: RunTotal, sides: Sides<'_>, test: Option<&RankTest>) -> Total {
        let count = sides.0[0].len();
        let totals = split(runs.iter().map(|&time| time as f64).collect(), count);
        let measured = Measured { totals, typical: typical.map(|typical| split(typical, count)) };
        let evidence = test.map(|test| measured.evidence(test));
        Total {
            title,
            sides: [middle(&runs[..count]), middle(&runs[count..])],
            measured,
            evidence,
            is_negligible: false,
        }
    }

    pub fn judgement(&self) -> Option<Judgement> {
        self.evidence.map(|evidence| evidence.judge_total(LEVEL))
    }

    /// As a share of the first side. It is infinite if that is 0.
    pub fn growth(&self) -> f64 {
        let [before, after] = self.sides;
        if before == after { 0.0 } else { (after - before) as f64 / before as f64 }
    }

    /// Such as "Wall time rose by 20.0%".
    pub fn headline(&self, growth: f64) -> String {
        match growth {
            0.0 => format!("{} is unchanged", self.title),
            f64::INFINITY => format!("{} rose from zero", self.title),
            _ => format!("{} {} by {}", self.title, if growth < 0.0 { "fell" } else { "rose" }, percent(growth.abs())),
        }
    }

    /// Both sides and the change, in words.
    pub fn sentence(&self) -> String {
        let ([before, after], growth) = (self.sides.map(sum), self.growth());
        let share = if growth.is_finite() { format!(" ({})", signed_percent(growth)) } else { String::new() };
        if growth == 0.0 {
            format!("{} stayed at {after}.", self.title)
        } else {
            format!("{} went from {before} to {after}{share}.", self.title)
        }
    }

    /// The sentence for a change that repeated runs show.
    pub fn sentence_on(&self, found: Judgement) -> String {
        let bounds = found.estimate.bounds_in_words();
        if found.is_typical {
            let bounds = bounds.map_or(String::new(), |bounds| format!(" ({bounds})"));
            let headline = self.headline(found.estimate.growth());
            format!("{headline}{bounds}, if each span is taken to last as long as its run's median for that name.")
        } else {
            self.sentence()
                + &bounds.map_or(String::new(), |bounds| format!(" With 95% confidence, the change lies {bounds}."))
        }
    }
}

/// The work time below which a run of this wall time only shows noise.
pub fn negligible_beside(wall: f64) -> f64 {
    MAX_NEGLIGIBLE.min(MAX_NEGLIGIBLE_SHARE * wall)
}

pub fn mark_negligible(totals: &mut [Total], is_filtered: bool) {
    let wall = totals.iter().find(|it| it.title == WALL_TIME && !is_filtered).map_or([0; 2], |it| it.sides);
    for work in totals.iter_mut().filter(|it| it.title == WORK_TIME) {
        let is_small = |(work, wall): (i128, i128)| (work as f64) < negligible_beside(wall as f64);
        work.is_negligible = work.sides.into_iter().zip(wall).all(is_small);
    }
}

/// For GC logs of different lengths, sentences on the share of their time in pauses.
pub fn pause_share(totals: &[Total]) -> Option<String> {
    let [wall, paused] = [WALL_TIME, PAUSE_TIME].map(|title| totals.iter().find(|it| it.title == title));
    let (wall, paused) = wall.filter(|it| it.growth().abs() >= MIN_OTHER_LENGTH).zip(paused)?;
    let [before, after] = [0, 1].map(|side| percent(ratio(paused.sides[side], wall.sides[side])));
    Some(format!(
        "As a share of wall time, pause time went from {before} to {after}. A longer recording also has more pauses, so check that both sides cover the same work."
    ))
}

/// Leaves out a negligible total, and one that only repeats the one before, as the work time of a single thread repeats
/// its wall time.
pub fn distinct(totals: &[Total]) -> impl Iterator<Item = &Total> {
    let verdict = |total: &Total| total.judgement().map(|it| it.verdict);
    totals
        .iter()
        .filter(|it| !it.is_negligible)
        .dedup_by(move |a, b| a.sides.map(sum) == b.sides.map(sum) && verdict(a) == verdict(b))
}

pub fn table(totals: &[Total], sides: Sides<'_>, is_filtered: bool) -> Table {
    let mut columns = vec![
        Column::text("name", "Figure").help("Work time is the busy time of all threads."),
        Column::time("before", "Before"),
        Column::time("after", "After"),
        Column::time("change", "Change").signed(),
        Column::new("growth", "Growth", Unit::Share).signed(),
    ];
    let row = |it: &Total| {
        let mut cells = cells![it.title, it.sides[0], it.sides[1], it.sides[1] - it.sides[0], it.growth()];
        cells.extend(it.judgement().into_iter().flat_map(changes::verdict_cells));
        cells
    };
    let mut description = if sides.are_repeated() {
        columns.extend(changes::verdict_columns());
        "Each side is the median of its runs.".to_owned()
    } else {
        "One run per side cannot tell a small change from noise. Repeat the runs before you trust one.".to_owned()
    };
    if is_filtered {
        description += " Work time counts only the spans that pass the filter, and wall time counts the whole run.";
    }
    let table = Table::new(TABLE, if is_filtered { "Totals, with the filter" } else { "Whole runs" }, columns);
    changes::hiding_unused_basis(table.described(description).with_rows(totals.iter().map(row)))
}
