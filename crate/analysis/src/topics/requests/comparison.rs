//! Did the requests of an endpoint get slower in their tail, make more calls, or fail more often?

use rustc_hash::FxHashMap;
use tracedrop_report::{Column, Finding, Link, Report, Table, Unit, cells, counted, grouped};
use tracedrop_trace::Nanos;

use crate::Context;
use crate::blocks::{COMPARISON, FAILURES, LATENCIES, Ranked, Ranking, TopicComparison};
use crate::derived::requests::{self, Group, MIN_REQUESTS};
use crate::stats::{Scale, nearest_rank};
use crate::wording::{quoted, time};

const TABLE: &str = "compare.endpoints";
/// The tail is named if it grew by this factor, and by that much more than the median did.
const MIN_TAIL_FACTOR: f64 = 1.5;
/// Failures are named if their share grew by this much.
const MIN_FAILURE_GROWTH: f64 = 0.01;
/// More calls are named if their number grew by this factor, and the mean request by this share.
const MIN_CALLS_FACTOR: f64 = 1.5;
const MIN_GROWTH_BY_CALLS: f64 = 0.2;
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
    let earlier: FxHashMap<_, _> = before.iter().map(|group| (&*group.name, group)).collect();
    let named = after.iter().map(|group| (&*group.name, group));
    let pairs: Vec<_> = named.filter_map(|(name, group)| Some((name, [*earlier.get(name)?, group]))).collect();
    let failures =
        pairs.iter().find(|(_, [before, after])| failed_share(after) - failed_share(before) >= MIN_FAILURE_GROWTH);
    let failures = failures.map(|&(name, groups)| {
        let [before, after] = groups
            .map(|it| format!("{} of {}", grouped(it.failed as i64), counted(it.requests.len() as u64, "request")));
        let text = format!("In {}, {after} failed, against {before} in the baseline.", quoted(name));
        warning("compare.failures", "More requests fail.".to_owned(), text)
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
        let finding = warning("compare.tail", "The slow requests got slower.".to_owned(), text).with("name", name);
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
    let calls = pairs.first().and_then(|&(name, groups)| more_calls(sides, name, groups));
    let findings = [failures, calls, tail].into_iter();
    Some(TopicComparison { findings: findings.flatten().collect(), blocks, findings_lead: true })
}

/// The span that each request has more often, if such spans explain most of what the requests got slower by.
fn more_calls(sides: [Context<'_>; 2], name: &str, groups: [&Group; 2]) -> Option<Finding> {
    // The count, the duration and the time on the path of each name, per request.
    let [before, after] = [0, 1].map(|side| {
        let (mut by_name, count) = (FxHashMap::<&str, [f64; 3]>::default(), groups[side].requests.len() as f64);
        for (label, sums) in groups[side].study(sides[side]).variants.all() {
            let own = by_name.entry(sides[side].trace.name_of(label)).or_default();
            let figures = [sums.spans as f64, sums.duration as f64, sums.on_path as f64];
            own.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure / count);
        }
        by_name
    });
    let both = after.iter().filter_map(|(&span, &after)| Some((span, *before.get(span)?, after)));
    // The number of calls must have grown by more than the time of one call has.
    let more = both.filter(|(_, before, after)| {
        let factor = after[0] / before[0];
        after[0] >= before[0] + 1.0 && factor >= MIN_CALLS_FACTOR && factor * factor >= after[1] / before[1]
    });
    let cost = |&(_, before, after): &(&str, [f64; 3], [f64; 3])| after[2] - before[2];
    let [mean_before, mean_after] = groups.map(|it| it.mean(it.total) as f64);
    let (added, growth) = (more.clone().map(|it| cost(&it)).sum::<f64>(), mean_after - mean_before);
    (growth >= MIN_GROWTH_BY_CALLS * mean_before && added >= growth / 2.0).then_some(())?;
    let (span, before, after) = more.max_by(|a, b| cost(a).total_cmp(&cost(b)).then(a.0.cmp(b.0)))?;
    let [count_before, count_after] = [before, after].map(|it| Unit::Number.format(it[0]));
    let [each_before, each_after] = [before, after].map(|it| Unit::Ns.format(it[1] / it[0]));
    let text = format!(
        "Per request of {}, the number of {} spans went from {count_before} to {count_after}. One such span took \
         {each_before} before, and takes {each_after} now.",
        quoted(name),
        quoted(span)
    );
    let finding = warning("compare.more_calls", "Each request makes more calls.".to_owned(), text);
    let finding = finding.advising("Look for a new loop or for retries in the caller, and batch the calls.");
    let finding = Finding { link: Link::to(COMPARISON, "compare.async"), ..finding };
    Some(finding.with("name", span).with("before", before[0]).with("after", after[0]))
}

fn warning(rule: &str, title: String, text: String) -> Finding {
    Finding { rule: rule.to_owned(), ..Finding::new(title, text, Link::to(COMPARISON, TABLE)).warning() }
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
        ranking(FAILURES, "Failed requests", ("failed", "Share that failed", RATE), failures),
    ]
}
