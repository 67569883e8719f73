//! What a comparison says: the verdict, the rows that changed, and the outliers.

use itertools::Itertools;
use tracedrop_report::{Finding, Link, Unit};

use super::changes::{Change, Changes};
use super::evidence::{Judgement, MIN_RUNS, SAME_WITHIN, Verdict};
use super::totals::{self, Total};
use super::{SECTION, Sides, distribution};
use crate::blocks::{LATENCIES, path};
use crate::derived::{ASYNC, IDLE};
use crate::stats::{median_of_floats, robust_deviation};
use crate::wording::{percent, quoted, sum};

const MAX_NAMED: usize = 3;
/// A change does not matter beside a total's and another row's change that are this many times as large.
const MAX_TIMES_SMALLER: i128 = 20;
/// A row without a verdict is named if its change is this share of the total's change.
const MIN_SUSPECT_SHARE: f64 = 0.5;
/// With one run per side, a total that changed by less than this share may as well be noise.
pub const MIN_SINGLE_GROWTH: f64 = 0.1;
/// An outlier lies this many standard deviations from its side's median, and this share of that median.
const MIN_OUTLIER_DEVIATIONS: f64 = 3.5;
const MIN_OUTLIER_SHARE: f64 = 0.1;
/// Everything has changed if this many rows, which make up this share of their table, changed by about one factor.
const MIN_ROWS_OF_EVERYTHING: usize = 3;
const MIN_SHARE_OF_EVERYTHING: f64 = 0.9;

pub fn finding(rule: &str, title: impl Into<String>, text: String) -> Finding {
    Finding { rule: rule.to_owned(), ..Finding::new(title, text, Link::to(SECTION, totals::TABLE)) }
}

/// The tables whose rows a finding may name.
fn telling(tables: &[Changes]) -> impl Iterator<Item = &Changes> + Clone {
    // The sums of requests' spans follow the numbers of requests, and a build's steps have a table of their own.
    let has_own_tables = tables.iter().any(|it| [LATENCIES, "build.steps"].contains(&it.ranking.id));
    // A step that leaves the critical path has not got faster.
    let has_steps = tables.iter().any(|it| it.ranking.id == "build.steps");
    let is_repeat = move |id| (has_own_tables && id == ASYNC.id) || (has_steps && id == path::BY_NAME);
    tables.iter().filter(move |it| it.ranking.id != IDLE.id && !is_repeat(it.ranking.id))
}

/// The largest regression of each table, and then the largest improvement.
pub fn named_changes<'a>(tables: &'a [Changes], totals: &[Total]) -> Vec<(&'a Changes, &'a Change)> {
    let time =
        |changes: &Changes, row: &Change| (changes.ranking.amount.2.unit == Unit::Ns).then(|| row.shown_amount().abs());
    // With repeated runs, a change without a verdict may be noise, and dwarfs nothing.
    let is_sure = |row: &&Change| row.judgement.is_none_or(|it| it.verdict.is_change());
    let largest =
        telling(tables).flat_map(|it| it.rows.iter().filter(is_sure).filter_map(move |row| time(it, row))).max();
    let explained = largest.min(totals.first().map(|it| (it.sides[1] - it.sides[0]).abs())).unwrap_or(0);
    // The rows of negligible work are negligible too.
    let least = totals.iter().filter(|it| it.is_negligible).flat_map(|it| it.sides).max().unwrap_or(0);
    let is_dwarfed = |changes, top: &Change| {
        time(changes, top).is_some_and(|time| time * MAX_TIMES_SMALLER < explained || time <= least)
    };
    let tops = [Verdict::Slower, Verdict::Faster].map(|direction| {
        let tops = telling(tables).filter_map(|changes| Some((changes, changes.top(direction)?)));
        let tops = tops.filter(|&(changes, top)| !is_dwarfed(changes, top));
        // Two tables may list the same spans under two names, such as a function with and without its folder.
        let figures = |top: &Change| top.sides.each_ref().map(|side| (side.count, side.amount));
        tops.unique_by(|(_, top)| &top.row.name).unique_by(|(_, top)| figures(top)).collect_vec()
    });
    let [mut regressions, improvements] = tops;
    regressions.truncate(MAX_NAMED - usize::from(!improvements.is_empty()));
    regressions.into_iter().chain(improvements).take(MAX_NAMED).collect()
}

pub fn of_change(&(changes, top): &(&Changes, &Change)) -> Finding {
    let link = Link::to(SECTION, distribution::CHART).choosing(distribution::TABLE, changes.id());
    let link = link.choosing(distribution::ROW, &*top.row.name);
    Finding { link, ..finding("compare.change", changes.title(top), changes.sentence(top)) }
        .warning_if(top.judgement.is_some_and(|it| it.verdict == Verdict::Slower))
        .with("table", changes.id())
        .with("name", &*top.row.name)
        .with("change", changes.ranking.amount.2.cell(top.shown_amount()))
}

pub fn of_single_runs(totals: &[Total]) -> Option<Finding> {
    let (last, mut text) = (totals.last()?, totals::distinct(totals).map(Total::sentence).join(" "));
    // The length of a GC log is often only how long someone recorded.
    let changed = totals.iter().filter(|total| !total.is_negligible && total.growth().abs() >= MIN_SINGLE_GROWTH);
    let title = match changed.min_by_key(|it| (it.title != totals::HELD_TIME, it.title != totals::PAUSE_TIME)) {
        Some(total) => total.headline(total.growth()) + ".",
        None if totals.iter().all(|total| total.growth() == 0.0) => totals[0].headline(0.0) + ".",
        None => "One run per side cannot tell a change this small from noise.".to_owned(),
    };
    text.extend(totals::pause_share(totals).map(|it| format!(" {it}")));
    text += " With one run per side, nothing can be concluded about small changes.";
    let advice = format!("To tell a change from noise, compare two folders with at least {MIN_RUNS} runs each.");
    Some(
        finding(totals::TABLE, title, text)
            .advising(&advice)
            .with("before", last.sides[0])
            .with("after", last.sides[1]),
    )
}

pub fn of_repeated_runs(
    totals: &[Total],
    sides: Sides<'_>,
    tables: &[Changes],
    named: &[(&Changes, &Change)],
) -> Option<Finding> {
    let judged = totals::distinct(totals).filter_map(|total| Some((total, total.judgement()?))).collect_vec();
    let &(total, found) = judged.iter().min_by_key(|(_, it)| it.verdict)?;
    let (sentences, growth) =
        (judged.iter().map(|&(total, found)| sentence(total, found)).join(" "), found.estimate.growth());
    let [before, after] = sides.0.map(|runs| runs.len());
    let mut text = format!("{sentences} Each figure is the median of its runs: {before} before and {after} after.");
    text.extend(totals::pause_share(totals).map(|it| format!(" {it}")));
    if total.title == totals::SAMPLED_TIME && found.verdict.is_change() {
        text += " A longer recording also has more samples, so check that both sides cover the same work.";
    }
    // The main endpoint's own row would only repeat the total.
    let is_total = |top: &Change| {
        top.sides.each_ref().map(|side| side.amount) == total.sides
            && tables.iter().any(|it| it.ranking.id == LATENCIES)
    };
    let leading =
        named.iter().find(|(_, top)| top.judgement.is_some_and(|it| it.verdict == found.verdict) && !is_total(top));
    let suspect = suspect(tables, found).filter(|_| leading.is_none());
    // Pauses are only a small part of a GC log's wall time.
    let is_of_rows = total.title != totals::WALL_TIME || totals.iter().all(|it| it.title != totals::PAUSE_TIME);
    let [leading, suspect] = [leading.copied(), suspect].map(|row| row.filter(|_| is_of_rows));
    let cause = match (leading, suspect) {
        (Some((changes, top)), _) => format!(", and {} changed most", changes.quoted_name(top)),
        (_, Some((changes, top))) => {
            text += &format!(" {} A verdict on a row of this size needs more runs.", changes.sentence(top));
            format!(", probably because of {}", changes.quoted_name(top))
        }
        _ => String::new(),
    };
    let verdict = |title: String| finding(totals::TABLE, title, text.clone());
    let verdict = match found.verdict {
        Verdict::Slower | Verdict::Faster => {
            verdict(format!("{}{cause}.", total.headline(growth))).warning_if(found.verdict == Verdict::Slower)
        }
        Verdict::Same => verdict(format!("The totals are the same, within {}.", percent(SAME_WITHIN))),
        Verdict::Unclear => {
            let needed = total.measured.runs_needed_for(SAME_WITHIN);
            let fault = if before.min(after) < MIN_RUNS { "few" } else { "noisy" };
            verdict(format!("The runs are too {fault} to tell whether {} changed.", total.title.to_lowercase()))
                .advising(&format!("About {needed} runs per side would settle it. A quieter machine needs fewer runs."))
                .with("runs_needed", needed)
        }
    };
    let verdict = match suspect {
        Some((_, top)) => verdict.with("suspect", &*top.row.name),
        None => verdict,
    };
    Some(verdict.with("verdict", found.verdict.name()).with("before", total.sides[0]).with("after", total.sides[1]))
}

/// A row without a verdict whose whole interval has the direction of the total's change, and which explains most of it.
fn suspect(tables: &[Changes], total: Judgement) -> Option<(&Changes, &Change)> {
    let explains = |row: &Change| {
        let bounds = row.judgement.filter(|it| it.verdict == Verdict::Unclear).and_then(|it| it.estimate.bounds());
        let is_one_sided = bounds.is_some_and(|bounds| bounds.iter().all(|end| end * total.estimate.change > 0.0));
        is_one_sided && row.amount() as f64 / total.estimate.change >= MIN_SUSPECT_SHARE
    };
    let is_of_parts = |it: &&Changes| {
        it.ranking.amount.2.unit == Unit::Ns && !it.ranking.has_own_comparison && it.ranking.id != LATENCIES
    };
    let mut tables = telling(tables).filter(is_of_parts).filter(|_| total.verdict.is_change());
    tables.find_map(|changes| Some((changes, changes.rows.iter().find(|row| explains(row))?)))
}

fn sentence(total: &Total, found: Judgement) -> String {
    let Some(bounds) = found.estimate.bounds_in_words().filter(|_| found.verdict == Verdict::Unclear) else {
        return total.sentence_on(found);
    };
    let is_steady = total.evidence.and_then(|it| it.typical).is_some_and(|typical| typical.is_same());
    let steady = if is_steady { " The median durations of its spans are the same on both sides." } else { "" };
    let [before, after] = total.sides.map(sum);
    if found.estimate.bounds().is_some_and(|[low, high]| low > 0.0 || high < 0.0) {
        let sure = percent(1.0 - totals::LEVEL);
        return format!(
            "{} That suggests a change, but a verdict needs {sure} confidence.{steady}",
            total.sentence_on(found)
        );
    }
    format!(
        "{} cannot tell the sides apart: it went from {before} to {after}, and the true change may lie anywhere {bounds}.{steady}",
        total.title
    )
}

/// A change of all large rows by about one factor, in the first table of times that has enough rows.
pub fn everything(tables: &[Changes]) -> Option<Finding> {
    let has_rows = |it: &&Changes| it.rows.len() >= MIN_ROWS_OF_EVERYTHING && it.ranking.amount.2.unit == Unit::Ns;
    let changes = tables.iter().find(has_rows)?;
    let first = changes.rows[0].judgement.filter(|it| it.verdict.is_change())?;
    let growth = |it: &Change| it.judgement.map_or(0.0, |it| it.estimate.growth());
    let large =
        changes.rows.iter().filter(|it| it.larger_side() >= (1.0 - MIN_SHARE_OF_EVERYTHING) / 2.0 * changes.whole);
    let usual = median_of_floats(&large.clone().map(growth).collect_vec());
    let is_alike = |it: &&Change| (0.5..=2.0).contains(&(growth(it) / usual)) && usual * first.estimate.change > 0.0;
    let share = changes.rows.iter().filter(is_alike).map(Change::larger_side).sum::<f64>() / changes.whole;
    let count = large.filter(is_alike).count();
    (count >= MIN_ROWS_OF_EVERYTHING && share >= MIN_SHARE_OF_EVERYTHING).then_some(())?;
    let text = format!(
        "{}: rows that make up {} of the time all got {} by about {}. That suggests the machine, its load or the build's \
         options, and not one part of the program.",
        changes.ranking.title,
        percent(share),
        first.verdict.name(),
        percent(usual.abs())
    );
    let found = finding("compare.everything", format!("Everything got {} at once.", first.verdict.name()), text);
    let advice = "Record both sides on one machine and with the same build options, and let their runs take turns.";
    Some(Finding { link: Link::to(SECTION, &changes.id()), ..found.advising(advice).with("growth", usual) })
}

/// The positions, among all runs, of those that lie far from the others of their side.
pub fn outliers(total: &Total) -> Vec<usize> {
    let is_far = total.measured.totals.iter().flat_map(|side| {
        let median = median_of_floats(side);
        let least = (MIN_OUTLIER_DEVIATIONS * robust_deviation(side.iter().map(|it| it - median)))
            .max(MIN_OUTLIER_SHARE * median);
        side.iter().map(move |time| side.len() >= MIN_RUNS && (time - median).abs() > least)
    });
    is_far.positions(|is_far| is_far).collect()
}

pub fn of_outliers(total: &Total, sides: Sides<'_>, outliers: &[usize]) -> Option<Finding> {
    let (times, median) = (total.measured.totals.concat(), |run| total.sides[usize::from(run >= sides.0[0].len())]);
    let &farthest = outliers.iter().max_by_key(|&&run| (times[run] as i128).abs_diff(median(run)))?;
    let others =
        if outliers.len() > 1 { " That is the farthest outlier, and the table of runs marks the others." } else { "" };
    let text = format!(
        "{} is {} in {}, against a median of {} on its side.{others} Medians and ranks give an outlier no more weight than any other run.",
        total.title,
        sum(times[farthest] as i128),
        quoted(&sides.runs()[farthest].source.name),
        sum(median(farthest)),
    );
    let title = if outliers.len() == 1 {
        "One run is an outlier.".to_owned()
    } else {
        format!("{} runs are outliers.", outliers.len())
    };
    let found =
        finding("compare.outliers", title, text).advising("Check for a cold cache, or for other work on the machine.");
    Some(Finding { link: Link::to(SECTION, distribution::RUNS), ..found.with("count", outliers.len()) })
}
