//! What a trend says: its shifts, its drift, a rise in its last runs, and the runs that are broken.

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_report::{Finding, Link, Tone};
use tracedrop_trace::Ordered;

use super::{CHANGES, Line, ROWS, RunSummary, Shift, TOTALS, TREND};
use crate::stats::{drift, late_rise, line_through};
use crate::wording::{percent, quoted};

/// A row is named if it has this share of a total's drift.
const MIN_DRIFT_SHARE: f64 = 0.25;
const MAX_FINDINGS: usize = 4;
/// A level holds for three runs, so fewer runs than this show no shift.
const MIN_RUNS: usize = 6;

fn finding(rule: &str, title: String, text: String) -> Finding {
    Finding { rule: rule.to_owned(), ..Finding::new(title, text, Link::to(TREND, CHANGES)) }
}

/// The drift of a total or of a row. That of a total names the row that moved most in its direction.
fn of_drift(line: &Line, rows: &[Line]) -> Option<Finding> {
    let ends @ [first, last] = drift(&line.values)?;
    ((last - first).abs() >= line.least_shift).then_some(())?;
    let sentence = |line: &Line, ends: [f64; 2]| {
        let [from, to] = ends.map(|it| line.scale.format(it.max(0.0).round() as i128));
        format!("{} went from {from} to {to}.", line.subject())
    };
    let moved = rows.iter().filter(|row| row.scale == line.scale).map(|row| (row, line_through(&row.values)));
    let moved = moved.map(|(row, ends)| ((ends[1] - ends[0]) / (last - first), row, ends));
    let most = moved.filter(|it| it.0 >= MIN_DRIFT_SHARE).max_by(|a, b| a.0.total_cmp(&b.0));
    let (verb, count) = (if last > first { "rose" } else { "fell" }, line.values.len());
    let title = format!("{} {verb} by {} over {count} runs.", line.subject(), percent((last / first - 1.0).abs()));
    let text = format!(
        "This change came little by little. {}{} These figures are the ends of a straight line that is fitted to the runs.",
        sentence(line, ends),
        most.map_or(String::new(), |(_, row, ends)| format!(" {}", sentence(row, ends)))
    );
    let found = finding("trend.drift", title, text).warning_if(last > first);
    let found = found.advising(
        "Look for something that changes with every run, such as the amount of data or the state of the machine.",
    );
    let link = Link::to(TREND, if line.table.is_some() { ROWS } else { TOTALS });
    Some(Finding { link, ..found }.with("growth", last / first - 1.0).with("name", &*most.map_or(line, |it| it.1).name))
}

fn of_late_rise(line: &Line, runs: &[RunSummary]) -> Option<Finding> {
    let rise = late_rise(&line.values).filter(|it| it.levels[1] - it.levels[0] >= line.least_shift)?;
    let rise = Shift { line, position: rise.position, levels: rise.levels, is_typical: false };
    let (number, name) = (rise.position + 1, quoted(&runs[rise.position].source.name));
    let title = format!("{} rose at run {number}, near the end of the series.", line.name);
    let text = format!(
        "At {name}, {} A level must hold for three runs, so this may still be an outlier.",
        rise.sentence().replacen(&line.name, &line.name.to_lowercase(), 1)
    );
    let found = finding("trend.late_rise", title, text)
        .warning()
        .advising("Record the same version again to see whether the rise holds.");
    Some(Finding { link: Link::to(TREND, TOTALS), ..found }.with("run", number))
}

/// The first build that is only a part of the build before it.
fn of_partial_build(runs: &[RunSummary]) -> Option<Finding> {
    let shortfall =
        |pair: &[RunSummary]| pair[1].built.as_ref()?.shortfall(pair[0].built.as_ref()?).filter(|it| it.is_partial);
    let (name, shortfall) = runs.windows(2).find_map(|pair| Some((quoted(&pair[1].source.name), shortfall(pair)?)))?;
    let text = format!(
        "Beside the run before it, {name} {}. A build that fails or is incremental also looks faster.",
        shortfall.text
    );
    Some(finding("compare.fewer_steps", "The runs do not all build the same.".to_owned(), text).warning())
}

pub(super) fn all(totals: &[Line], rows: &[Line], shifts: &[Shift<'_>], runs: &[RunSummary]) -> Vec<Finding> {
    let drift = totals.iter().find_map(|total| of_drift(total, rows));
    let drift = drift.or_else(|| rows.iter().find_map(|row| of_drift(row, &[])));
    let is_told = shifts.iter().any(|it| it.line.table.is_none() && it.position + MIN_RUNS / 2 >= runs.len());
    let late = totals.iter().find_map(|total| of_late_rise(total, runs)).filter(|_| runs.len() >= MIN_RUNS && !is_told);
    let of_run = |same_run: &[Shift<'_>]| {
        let (first, row) = (&same_run[0], same_run.iter().find(|it| it.line.table.is_some()));
        let (number, verb) = (first.position + 1, if first.size() > 0.0 { "rose" } else { "fell" });
        let by =
            if first.growth().is_finite() { format!(" by {}", percent(first.growth().abs())) } else { String::new() };
        let most =
            row.filter(|_| first.line.table.is_none()).map(|row| format!(", and {} shifted most", row.line.subject()));
        let title = format!("{} {verb}{by} at run {number}{}.", first.line.subject(), most.unwrap_or_default());
        let sentences = same_run.iter().filter(|it| it.line.table.is_none()).chain(row).map(Shift::sentence).join(" ");
        let [earlier, later] = [first.position - 1, first.position].map(|run| quoted(&runs[run].source.name));
        let text = format!("The first run at the new level is {later}. {sentences}");
        let found = finding("trend.shift", title, text)
            .advising(&format!("Look at what changed between {earlier} and {later}."));
        found.warning_if(first.size() > 0.0).with("run", number).with("name", &*row.unwrap_or(first).line.name)
    };
    let by_run = shifts.chunk_by(|a, b| a.position == b.position);
    let ranked = by_run.ordered_by_key(|it| {
        (it[0].size() < 0.0, it[0].line.table.is_some(), Reverse((1e6 * it[0].growth().abs()) as u64))
    });
    let all =
        [late, drift].into_iter().flatten().chain(ranked.map(of_run)).ordered_by_key(|it| it.tone != Tone::Warning);
    let mut findings = all.take(MAX_FINDINGS).collect_vec();
    if runs.len() < MIN_RUNS {
        let text = format!(
            "A level must hold for three runs on each side of a shift, so a trend needs at least {MIN_RUNS} runs."
        );
        findings.push(finding("trend.too_few", "These runs are too few to show a shift.".to_owned(), text));
    } else if findings.is_empty() {
        let text = format!(
            "In {} runs, no total and no large row drifts, or moves to another level by more than its noise and by at least 5%. A fall or a small rise in \
             the last two runs would not show yet.",
            runs.len()
        );
        findings.push(finding("trend.steady", "No level shifts.".to_owned(), text));
    }
    findings.splice(..0, of_partial_build(runs));
    let lossy = runs.iter().find(|run| run.source.problems.iter().any(|problem| problem.severity == "lost"));
    let lost = lossy.map(|run| format!("{} has lost data, so its numbers are too low.", quoted(&run.source.name)));
    findings.splice(..0, lost.map(|text| finding("data.lost", "A run is incomplete.".to_owned(), text).warning()));
    findings.iter_mut().zip(1..).for_each(|(finding, rank)| finding.weight = 1.0 / f64::from(rank));
    findings
}
