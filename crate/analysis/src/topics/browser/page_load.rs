//! Does the network keep a page from showing its content?

use itertools::Itertools;
use tracedrop_report::{Finding, counted};
use tracedrop_trace::{Nanos, TimeRange};

use super::long_tasks::code;
use super::request_chains::MAX_STEP;
use super::requests::{chart, slowest, warning};
use crate::Context;
use crate::derived::network::{Network, Request};
use crate::rule::{Rule, Severity};
use crate::wording::time;

const MIN_BLOCKING: Nanos = Nanos(500_000_000);
/// The web's limit for a good time to first byte.
const MIN_FIRST_BYTE: Nanos = Nanos(800_000_000);
const MIN_CONTENT_WAIT: Nanos = Nanos(1_000_000_000);
/// A paint that follows an answer this soon is taken to show that answer.
const MAX_TIME_TO_PAINT: Nanos = Nanos(200_000_000);

/// The findings that say less than a request does.
const VAGUER: &[&str] = &["spans.most_time", "threads.off_cpu"];

const FOR_SERVER: &str = "Trace this request on the server, or cache the page. Faster code in the page will not help.";
const FOR_REDIRECTS: &str = "Link to the final URL, or let one redirect lead straight to it.";
const FOR_SERVICE_WORKER: &str = "Load the page again while DevTools bypasses the service worker. If it is then fast, look at what the worker's fetch handler waits for.";
const BY_SERVICE_WORKER: &str =
    " A service worker gives the answer, so the time may pass in that worker and not on the server.";
const FOR_SCRIPT: &str = "Load this script with defer or async. Otherwise serve the file faster.";
const FOR_STYLES: &str = "Put the styles of the first screen into the page, and link the others without @import. Otherwise serve the files faster.";

pub const SLOW_SERVER: Rule = Rule::new("browser.slow_server", Severity::ByCost, slow_server)
    .fires_when(|| format!("The first byte of a page's HTML takes {} to arrive.", time(MIN_FIRST_BYTE)))
    .advising(&[FOR_SERVER, FOR_REDIRECTS, FOR_SERVICE_WORKER])
    .replacing(VAGUER)
    .showing(chart);

pub const BLOCKING: Rule = Rule::new("browser.blocking_request", Severity::ByCost, blocking)
    .fires_when(|| {
        format!(
            "Requests that Chromium marks as render-blocking last {}, with no break of over {} between them. If the trace \
             records page loads, only requests that end before a page's first contentful paint count.",
            time(MIN_BLOCKING),
            time(MAX_STEP)
        )
    })
    .advising(&[FOR_SCRIPT, FOR_STYLES])
    .replacing(VAGUER)
    .showing(chart);

pub const LATE_CONTENT: Rule = Rule::new("browser.late_content", Severity::ByCost, late_content)
    .fires_when(|| {
        format!(
            "A request that does not block rendering lasts {}. It ends at most {} before the largest contentful paint, or \
             before the first contentful paint if the trace has no other.",
            time(MIN_CONTENT_WAIT),
            time(MAX_TIME_TO_PAINT)
        )
    })
    .advising(&["Serve this request faster, make its answer smaller, or start it earlier with a preload.", FOR_SERVICE_WORKER])
    .replacing(VAGUER)
    .showing(chart);

fn slow_server(context: Context<'_>) -> Option<Finding> {
    let network = Network::of(context);
    let documents = network.requests.iter().filter(|it| it.is_document);
    let (wait, redirects, url, is_from_worker) =
        documents.filter_map(|it| Some((it.first_byte?, it.redirects, it.url, it.is_from_service_worker))).max()?;
    let mut text = format!(
        "The first byte of {} takes {} to arrive, and the page cannot start before that.",
        code(&context.trace.names[url]),
        time(wait)
    );
    text.extend((redirects > Nanos::ZERO).then(|| format!(" Redirects take {} of that time.", time(redirects))));
    let (title, advice) = match redirects + redirects > wait {
        true => ("Redirects delay the page.", FOR_REDIRECTS),
        false if is_from_worker => {
            text += BY_SERVICE_WORKER;
            ("The page waits for its service worker.", FOR_SERVICE_WORKER)
        }
        false => ("The page waits for its server.", FOR_SERVER),
    };
    (wait >= MIN_FIRST_BYTE).then(|| warning(context, title, text, url, wait).advising(advice))
}

fn blocking(context: Context<'_>) -> Option<Finding> {
    let network = Network::of(context);
    let by_thread = network.requests.iter().filter(|it| it.is_blocking).into_group_map_by(|it| it.thread);
    // Each stretch of blocking, with its number of requests and the longest of them.
    let stretches = by_thread.values().flat_map(|requests| {
        requests.iter().map(|&it| (it.range, 1, it)).coalesce(|first: (TimeRange, u64, &Request), next| {
            if next.0.start - first.0.end > MAX_STEP {
                return Err((first, next));
            }
            Ok((first.0.union(next.0), first.1 + 1, std::cmp::max_by_key(next.2, first.2, |it| it.range.length())))
        })
    });
    let (range, count, longest) = stretches.max_by_key(|it| (it.0.length(), it.0.start))?;
    let (length, url, own) = (range.length(), code(&context.trace.names[longest.url]), longest.range.length());
    let (title, text, length) = if own >= MIN_BLOCKING && length - own < MIN_BLOCKING {
        let text = format!("The page cannot render until {url} has arrived, which takes {}.", time(own));
        ("A slow request blocks the page's rendering.", text, own)
    } else {
        let text = format!(
            "The page cannot render until {} have arrived, which takes {}. The longest is for {url}, and takes {}.",
            counted(count, "request"),
            time(length),
            time(own)
        );
        ("Several requests block the page's rendering.", text, length)
    };
    let is_script = context.trace.names[longest.url].split('?').next().is_some_and(|path| path.ends_with("js"));
    let finding =
        warning(context, title, text, longest.url, length).advising(if is_script { FOR_SCRIPT } else { FOR_STYLES });
    (length >= MIN_BLOCKING).then_some(finding)
}

fn late_content(context: Context<'_>) -> Option<Finding> {
    let network = Network::of(context);
    let load = network.load?;
    let painted = load.range().end;
    let awaited = network.requests.iter().filter(|it| {
        let is_before_paint = (painted - MAX_TIME_TO_PAINT..=painted).contains(&it.range.end);
        is_before_paint && it.thread == load.thread && !it.is_blocking && !it.is_document
    });
    let request = awaited.max_by_key(|it| it.range.length()).filter(|it| it.range.length() >= MIN_CONTENT_WAIT)?;
    let text = format!(
        "The {} contentful paint comes {} after the navigation, and {} after {} has arrived. That request takes {}.{}",
        if load.largest_paint.is_some() { "largest" } else { "first" },
        time(load.range().length()),
        time(painted - request.range.end),
        code(&context.trace.names[request.url]),
        time(request.range.length()),
        if request.is_from_service_worker { BY_SERVICE_WORKER } else { "" }
    );
    let finding =
        warning(context, "The page's content waits for a slow request.", text, request.url, request.range.length());
    Some(finding.advising(LATE_CONTENT.advice[usize::from(request.is_from_service_worker)]))
}

/// What a finding says of a request that is long, though it blocks nothing that the trace shows.
pub fn slow_request_sentence(context: Context<'_>) -> Option<String> {
    let request = slowest(context).next().filter(|it| it.range.length() >= MIN_BLOCKING)?;
    Some(format!(
        " The slowest request is for {}, and takes {}.",
        code(&context.trace.names[request.url]),
        time(request.range.length())
    ))
}
