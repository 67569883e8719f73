//! Does a page make its requests one after another?

use itertools::Itertools;
use tracedrop_report::{Finding, counted};
use tracedrop_trace::{Nanos, Ordered};

use super::long_tasks::code;
use super::requests::{chart, warning};
use crate::Context;
use crate::derived::network::{Network, Request};
use crate::rule::{Rule, Severity};
use crate::wording::time;

const MIN_CHAIN_REQUESTS: usize = 4;
const MIN_CHAIN: Nanos = Nanos(1_000_000_000);
/// A request that starts this soon after another has ended is taken to have waited for that one.
pub const MAX_STEP: Nanos = Nanos(50_000_000);
/// Among more requests at once, one starts by chance whenever another ends, or because a connection has become free.
const MAX_CONCURRENCY: f64 = 1.5;
/// So many of the longest chains are examined.
const MAX_CHAINS: usize = 100;
/// A page adds these to a URL only to get past a cache.
const CACHE_BUSTERS: [&str; 6] = ["_", "t", "ts", "time", "timestamp", "cb"];

pub const RULE: Rule = Rule::new("browser.request_chain", Severity::ByCost, chain)
    .fires_when(|| {
        format!(
            "Requests for at least {MIN_CHAIN_REQUESTS} different URLs each start within {} of the end of the request \
             before, and together last {}. Meanwhile at most {MAX_CONCURRENCY} requests are open on average. \
             One URL fewer is enough if the requests last that long without the longest of them.",
            time(MAX_STEP),
            time(MIN_CHAIN)
        )
    })
    .advising(&["If a request does not need the answer to the request before it, start them together, as with Promise.all or a preload."])
    .replacing(&["spans.most_time", "threads.off_cpu", "browser.late_content"])
    .showing(chart);

/// The parts of a URL that say what is asked for.
fn resource(url: &str) -> Vec<&str> {
    let is_buster = |part: &&str| part.split_once('=').is_some_and(|(key, _)| CACHE_BUSTERS.contains(&key));
    url.split(['?', '&']).filter(|part| !is_buster(part)).collect()
}

fn chain(context: Context<'_>) -> Option<Finding> {
    let url = |request: &Request| &context.trace.names[request.url];
    let all = Network::of(context).requests.iter().copied().filter(|it| !it.is_document).collect_vec();
    // Each request with the first request of its longest chain, and the request before it in that chain.
    let mut chains: Vec<(usize, Option<usize>)> = Vec::new();
    let by_end = (0..all.len()).ordered_by_key(|&it| all[it].range.end).collect_vec();
    for (position, request) in all.iter().enumerate() {
        let ended = &by_end[..by_end.partition_point(|&it| all[it].range.end <= request.range.start)];
        let recent = ended.iter().rev().take(8).take_while(|&&it| request.range.start - all[it].range.end <= MAX_STEP);
        let before = recent
            .copied()
            .filter(|&it| it < position && all[it].thread == request.thread)
            .min_by_key(|&it| chains[it].0);
        chains.push((before.map_or(position, |it| chains[it].0), before));
    }
    let length = |last: usize| all[last].range.end - all[chains[last].0].range.start;
    let long = (0..all.len()).filter(|&it| length(it) >= MIN_CHAIN && chains[it].1.is_some());
    let (last, members) = long.ordered_by_key(|&it| -length(it).0).take(MAX_CHAINS).find_map(|last| {
        let members = std::iter::successors(Some(last), |&it| chains[it].1).map(|it| all[it]).collect_vec();
        let range = all[last].range.union(all[chains[last].0].range);
        // A long poll asks for one URL again and again, and one slow request is no chain.
        let is_slow = |it: &&Request| it.range.length().0 >= length(last).0 / (4 * members.len() as i64);
        let slow = members.iter().filter(is_slow).unique_by(|it| resource(url(it))).count();
        // A request that stays open nearly throughout, such as a stream, takes no turns with the others.
        let others =
            all.iter().filter_map(|it| range.clip(it.range)).filter(|it| it.length().0 < length(last).0 / 4 * 3);
        let open = others.map(|it| it.length().0 as f64).sum::<f64>() / length(last).0 as f64;
        let gain = length(last) - members.iter().map(|it| it.range.length()).max()?;
        (slow + usize::from(gain >= MIN_CHAIN) >= MIN_CHAIN_REQUESTS && open <= MAX_CONCURRENCY)
            .then_some((last, members))
    })?;
    let longest = members.iter().max_by_key(|it| it.range.length())?;
    let mut text = format!(
        "{} run one after another and take {} in all. The longest is for {}, and takes {}.",
        counted(members.len() as u64, "request"),
        time(length(last)),
        code(url(longest)),
        time(longest.range.length())
    );
    let path = url(longest).split('?').next();
    if members.iter().filter(|it| url(it).split('?').next() == path).count() >= MIN_CHAIN_REQUESTS - 1 {
        text += " If the page polls that path for news, this is only idle time.";
    }
    let finding = warning(context, "The page makes its requests one after another.", text, longest.url, length(last));
    Some(finding.with("count", members.len()))
}
