//! Does a page wait for the network?

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::{Chart, Column, Finding, Table, Unit, cells, counted, shortened_from_left};
use tracedrop_trace::{Argument, Nanos, Ordered, TimeRange, TrackId};

use super::long_tasks::{code, link, table_id};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::main_threads::Runtime;
use crate::rule::{Rule, Severity};
use crate::wording::time;

const TABLE: &str = "requests";
const MAX_ROWS: usize = 200;
const MIN_BLOCKING: Nanos = Nanos(500_000_000);
const MIN_CHAIN_REQUESTS: usize = 4;
const MIN_CHAIN: Nanos = Nanos(1_000_000_000);
/// A request that starts this soon after another has ended is taken to have waited for that one.
const MAX_STEP: Nanos = Nanos(50_000_000);
/// Among more requests at once, one starts by chance whenever another ends, or because a connection has become free.
const MAX_CONCURRENCY: f64 = 1.5;
/// So many of the longest chains are examined.
const MAX_CHAINS: usize = 100;
/// A page adds these to a URL only to get past a cache.
const CACHE_BUSTERS: [&str; 6] = ["_", "t", "ts", "time", "timestamp", "cb"];

pub const BLOCKING: Rule = Rule::new("browser.blocking_request", Severity::ByCost, blocking)
    .fires_when(|| format!("A request that Chromium marks as render-blocking lasts {}.", time(MIN_BLOCKING)))
    .advising(&["Load this script with defer or async, or put the styles of the first screen into the page. Otherwise serve the file faster."])
    .replacing(&["spans.most_time"])
    .showing(chart);

pub const CHAIN: Rule = Rule::new("browser.request_chain", Severity::ByCost, chain)
    .fires_when(|| {
        format!(
            "Requests for at least {MIN_CHAIN_REQUESTS} different URLs each start within {} of the end of the request \
             before, and together last {}. Meanwhile at most {MAX_CONCURRENCY} requests are open on average.",
            time(MAX_STEP),
            time(MIN_CHAIN)
        )
    })
    .advising(&["If a request does not need the answer to the request before it, start them together, as with Promise.all or a preload."])
    .replacing(&["spans.most_time"])
    .showing(chart);

#[derive(Clone, Copy)]
struct Request<'a> {
    url: &'a str,
    range: TimeRange,
    is_blocking: bool,
    thread: TrackId,
}

/// The requests of pages that have ended, cut to the range, in the order of their starts.
fn requests(context: Context<'_>) -> Vec<Request<'_>> {
    let (trace, mut open, mut all) = (context.trace, FxHashMap::default(), Vec::new());
    let instants = trace.instants.iter().take_while(|_| trace.arguments.has(Argument::REQUEST));
    let events =
        instants.filter_map(|it| Some((it, trace.arguments.text(Argument::REQUEST, it.file_offset, &trace.names)?)));
    for (event, id) in events.ordered_by_key(|(event, _)| event.time) {
        let [url, blocking] = [Argument::URL, Argument::BLOCKING_URL]
            .map(|key| trace.arguments.text(key, event.file_offset, &trace.names));
        if let Some(url) = url.or(blocking) {
            // A redirect starts the same request again.
            open.entry(id).or_insert(Request {
                url,
                range: TimeRange::at(event.time),
                is_blocking: blocking.is_some(),
                thread: event.track,
            });
        } else if let Some(request) = open.remove(id) {
            all.push(Request { range: request.range.union(TimeRange::at(event.time)), ..request });
        }
    }
    all.retain(|it| Runtime::Page.runs_on(trace, trace.track(it.thread)));
    let inside = all.into_iter().filter_map(|it| Some(Request { range: context.range.clip(it.range)?, ..it }));
    inside.ordered_by_key(|it| it.range.start).collect()
}

fn slowest(context: Context<'_>) -> impl Iterator<Item = Request<'_>> {
    requests(context).into_iter().ordered_by_key(|it| -it.range.length().0)
}

pub fn table(context: Context<'_>) -> Table {
    let columns = vec![
        Column::text("url", "URL"),
        Column::time("start", "Start"),
        Column::time("duration", "Duration").help("From the request until the main thread has all of the answer."),
        Column::text("blocking", "Blocks rendering"),
    ];
    let row = |it: Request<'_>| {
        cells![it.url, it.range.start.0, it.range.length().0, if it.is_blocking { "yes" } else { "no" }]
    };
    let table = Table::new(&table_id(Runtime::Page, TABLE), "Slowest network requests", columns);
    table.with_rows(slowest(context).take(MAX_ROWS).map(row)).ranked_by("duration")
}

/// The request that the finding names comes first, and is highlighted.
fn chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    let (url, mut all) = (finding.figures.get("url")?, slowest(context).collect_vec());
    let named = all.iter().position(|it| *url == it.url.into())?;
    all[..=named].rotate_right(1);
    let rows = all.iter().take(8).map(|it| (shortened_from_left(it.url, 60), it.range.length().0 as f64));
    ranked_bars("Slowest network requests", Unit::Ns, &rows.collect_vec(), 1)
}

fn blocking(context: Context<'_>) -> Option<Finding> {
    let request = slowest(context).find(|it| it.is_blocking).filter(|it| it.range.length() >= MIN_BLOCKING)?;
    let length = request.range.length();
    let text = format!("The page cannot render until {} has arrived, which takes {}.", code(request.url), time(length));
    let finding = Finding::new("A slow request blocks the page's rendering.", text, link(Runtime::Page, TABLE));
    Some(finding.warning().costing(context.share(length.0)).with("url", request.url).with("time", length.0))
}

/// What an all-clear says of a request that is long, though it blocks nothing that the trace shows.
pub fn slow_request_sentence(context: Context<'_>) -> Option<String> {
    let request = slowest(context).next().filter(|it| it.range.length() >= MIN_BLOCKING)?;
    Some(format!(" The slowest request is for {}, and takes {}.", code(request.url), time(request.range.length())))
}

/// The parts of a URL that say what is asked for.
fn resource(url: &str) -> Vec<&str> {
    let is_buster = |part: &&str| part.split_once('=').is_some_and(|(key, _)| CACHE_BUSTERS.contains(&key));
    url.split(['?', '&']).filter(|part| !is_buster(part)).collect()
}

fn chain(context: Context<'_>) -> Option<Finding> {
    let all = requests(context);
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
        let is_slow = |it: &&Request<'_>| it.range.length().0 >= length(last).0 / (4 * members.len() as i64);
        let slow = members.iter().filter(is_slow).unique_by(|it| resource(it.url)).count();
        // A request that stays open nearly throughout, such as a stream, takes no turns with the others.
        let others =
            all.iter().filter_map(|it| range.clip(it.range)).filter(|it| it.length().0 < length(last).0 / 4 * 3);
        let open = others.map(|it| it.length().0 as f64).sum::<f64>() / length(last).0 as f64;
        (slow >= MIN_CHAIN_REQUESTS && open <= MAX_CONCURRENCY).then_some((last, members))
    })?;
    let longest = members.iter().max_by_key(|it| it.range.length())?;
    let mut text = format!(
        "{} run one after another and take {} in all. The longest is for {}, and takes {}.",
        counted(members.len() as u64, "request"),
        time(length(last)),
        code(longest.url),
        time(longest.range.length())
    );
    let path = longest.url.split('?').next();
    if members.iter().filter(|it| it.url.split('?').next() == path).count() >= MIN_CHAIN_REQUESTS {
        text += " If the page polls that path for news, this is only idle time.";
    }
    let finding = Finding::new("The page makes its requests one after another.", text, link(Runtime::Page, TABLE));
    Some(
        finding
            .warning()
            .costing(context.share(length(last).0))
            .with("url", longest.url)
            .with("count", members.len())
            .with("time", length(last).0),
    )
}
