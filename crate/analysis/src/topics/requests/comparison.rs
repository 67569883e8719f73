//! Did the requests of an endpoint get slower in their tail, or fail more often?

use tracedrop_report::{Column, Finding, Link, Report, Table, Unit, cells, counted, grouped};
use tracedrop_trace::Nanos;

use crate::Context;
use crate::blocks::{COMPARISON, LATENCIES, Ranked, Ranking, TopicComparison};
use crate::derived::requests::{self, Group, MIN_REQUESTS};
use crate::stats::{Scale, nearest_rank};
use crate::wording::{quoted, time};

const TABLE: &str = "compare.endpoints";
/// The tail is named if it grew by this factor, and by that much more than the median did.
const MIN_TAIL_FACTOR: f64 = 1.5;
/// Failures are named if their share grew by this much.
const MIN_FAILURE_GROWTH: f64 = 0.01;
const RATE: Scale = Scale::fractional(Unit::Share);

/// The 95th percentile, by nearest rank.
fn p95(group: &Group) -> Option<Nanos> {
    (group.lengths.len() >= MIN_REQUESTS).then(|| group.lengths[nearest_rank(group.lengths.len(), 95)])
}

fn failed_share(group: &Group) -> f64 {
    group.failed as f64 / group.requests.len() as f64
}

pub fn compare(sides: [Context<'_>; 2]) -> Option<TopicComparison> {
    let [before, after] = sides.map(requests::groups);
    let earlier: rustc_hash::FxHashMap<_, _> = before.iter().map(|group| (&*group.name, group)).collect();
    let named = after.iter().map(|group| (&*group.name, group));
    let pairs: Vec<_> = named.filter_map(|(name, group)| Some((name, [*earlier.get(name)?, group]))).collect();
    let finding = |rule: &str, title: String, text: String| Finding {
        rule: rule.to_owned(),
        ..Finding::new(title, text, Link::to(COMPARISON, TABLE)).warning()
    };
    let failures =
        pairs.iter().find(|(_, [before, after])| failed_share(after) - failed_share(before) >= MIN_FAILURE_GROWTH);
    let failures = failures.map(|&(name, groups)| {
        let [before, after] = groups
            .map(|it| format!("{} of {}", grouped(it.failed as i64), counted(it.requests.len() as u64, "request")));
        let text = format!("In {}, {after} failed, against {before} in the baseline.", quoted(name));
        finding("compare.failures", "More requests fail.".to_owned(), text)
            .with("name", name)
            .with("failed", groups[1].failed)
    });
    let tail = pairs.iter().find_map(|&(name, groups)| {
        let (tails, medians) = ([p95(groups[0])?, p95(groups[1])?], groups.map(|it| it.quantiles.median));
        let growth = |times: [Nanos; 2]| times[1].0 as f64 / times[0].0.max(1) as f64;
        let [tail_texts, median_texts] = [tails, medians].map(|times| times.map(time).join(" to "));
        let text = format!(
            "In {}, the 95th percentile went from {tail_texts}, while the median went from {median_texts}.",
            quoted(name)
        );
        let finding = finding("compare.tail", "The slow requests got slower.".to_owned(), text).with("name", name);
        (growth(tails) >= MIN_TAIL_FACTOR * growth(medians).max(1.0))
            .then(|| finding.with("before", tails[0].0).with("after", tails[1].0))
    });
    let mut columns = vec![Column::text("name", "Endpoint")];
    for (id, title, unit) in
        [("count", "Requests", Unit::Count), ("failed", "Failed", Unit::Count), ("p95", "p95", Unit::Ns)]
    {
        columns.extend(
            ["before", "after"].map(|side| Column::new(&format!("{id}_{side}"), &format!("{title} {side}"), unit)),
        );
    }
    let rows = pairs.iter().map(|&(name, [before, after])| {
        let tails = [p95(before), p95(after)].map(|tail| tail.map(|it| it.0));
        cells![name, before.requests.len(), after.requests.len(), before.failed, after.failed, tails[0], tails[1]]
    });
    let blocks = vec![Table::new(TABLE, "Failures and tails", columns).with_rows(rows).into()];
    Some(TopicComparison { findings: failures.into_iter().chain(tail).collect(), blocks, findings_lead: true })
}

/// Two recordings seldom hold the same number of requests, so endpoints are compared by their quantiles. The main
/// endpoint comes first.
pub fn rankings(context: Context<'_>) -> Vec<Ranking> {
    let groups = requests::groups(context);
    let rows = |amount: fn(&Group) -> i128| {
        groups.iter().map(|group| Ranked::new(&*group.name, group.requests.len() as u64, amount(group))).collect()
    };
    let failures = rows(|it| failure_rate(it.failed as i128, it.requests.len() as u64));
    ranked([rows(|it| it.quantiles.median.0.into()), rows(|it| it.quantiles.p99.0.into()), failures])
}

pub fn saved_rankings(report: &Report) -> Vec<Ranking> {
    let rows = |column, amount: fn(i128, u64) -> i128| {
        let rows = Ranked::of_saved_column(report, LATENCIES, column)?;
        Some(rows.into_iter().map(|row| Ranked::new(row.name, row.count, amount(row.amount, row.count))).collect())
    };
    match [rows("median", |time, _| time), rows("p99", |time, _| time), rows("failed", failure_rate)] {
        [Some(medians), Some(tails), Some(failures)] => ranked([medians, tails, failures]),
        _ => Vec::new(),
    }
}

fn failure_rate(failed: i128, requests: u64) -> i128 {
    RATE.amount(&(failed as f64 / requests.max(1) as f64).into()).unwrap_or(0)
}

fn ranked([medians, tails, failures]: [Vec<Ranked>; 3]) -> Vec<Ranking> {
    let ranking = |id, title, amount, rows| Ranking {
        has_counts: false,
        has_own_comparison: id != LATENCIES,
        amount,
        ..Ranking::of_times(id, title, "Endpoint", rows)
    };
    vec![
        ranking(LATENCIES, "Median latency", ("latency", "Median", Scale::TIME), medians),
        ranking("requests.tails", "Tail latency", ("p99", "99th percentile", Scale::TIME), tails),
        ranking("requests.failures", "Failed requests", ("failed", "Share that failed", RATE), failures),
    ]
}
