//! The network requests of pages, and the loads that they belong to.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::{Chart, Column, Finding, Table, Unit, cells, shortened_from_left};
use tracedrop_trace::{Argument, Nanos, Ordered, TimeRange, TrackId};

use super::long_tasks::table_id;
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::main_threads::Runtime;

pub const TABLE: &str = "requests";
const MAX_ROWS: usize = 200;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub url: &'a str,
    pub range: TimeRange,
    pub is_blocking: bool,
    /// Whether it asks for the HTML of a page.
    pub is_document: bool,
    /// The time until the last redirect has been followed.
    pub redirects: Nanos,
    /// It includes the redirects.
    pub first_byte: Option<Nanos>,
    pub thread: TrackId,
}

/// One navigation of a tab.
#[derive(Clone, Copy)]
pub struct Load {
    pub start: Nanos,
    pub thread: TrackId,
    pub first_paint: Option<Nanos>,
    pub largest_paint: Option<Nanos>,
}

pub struct Network<'a> {
    /// The requests that have ended, cut to the range, in the order of their starts.
    pub requests: Vec<Request<'a>>,
    /// Of the loads that lie in the range, the one that takes longest to paint its content.
    pub load: Option<Load>,
}

impl Load {
    /// From the navigation to the last paint that is measured.
    pub fn range(self) -> TimeRange {
        TimeRange { start: self.start, end: self.first_paint.max(self.largest_paint).unwrap_or(self.start) }
    }
}

impl<'a> Network<'a> {
    pub fn of(context: Context<'a>) -> Network<'a> {
        let (trace, mut open, mut all) = (context.trace, FxHashMap::default(), Vec::new());
        let mut loads = FxHashMap::<&str, Load>::default();
        let text = |key, file_offset| trace.arguments.text(key, file_offset, &trace.names);
        let instants = trace.instants.iter().take_while(|_| trace.arguments.has(Argument::REQUEST));
        let events = instants.filter_map(|it| Some((it, text(Argument::REQUEST, it.file_offset)?)));
        for (event, id) in events.ordered_by_key(|(event, _)| event.time) {
            let (time, thread) = (event.time, event.track);
            let range = TimeRange::at(time);
            let (url, redirects, first_byte) = Default::default();
            let new = Request { url, range, is_blocking: false, is_document: false, redirects, first_byte, thread };
            match (trace.name_of(event.label), loads.get_mut(id)) {
                ("navigationStart", None) => {
                    loads.insert(id, Load { start: time, thread, first_paint: None, largest_paint: None });
                }
                ("firstContentfulPaint", Some(load)) => load.first_paint = Some(time),
                ("largestContentfulPaint::Candidate", Some(load)) => load.largest_paint = Some(time),
                // The browser asks for a document, and the page notes that request only once it has been answered.
                ("ResourceWillSendRequest", _) => {
                    let known = open.entry(id).or_insert(Request { is_document: true, ..new });
                    known.redirects = time - known.range.start;
                }
                ("ResourceSendRequest", _) => {
                    // A redirect starts the same request again. Only the last of a document's URLs is whole.
                    let known = open.entry(id).or_insert(new);
                    if known.url.is_empty() || known.is_document {
                        let [url, blocking] =
                            [Argument::URL, Argument::BLOCKING_URL].map(|it| text(it, event.file_offset));
                        (known.url, known.thread) = (url.or(blocking).unwrap_or_default(), thread);
                        known.is_blocking = blocking.is_some();
                    } else {
                        known.redirects = time - known.range.start;
                    }
                }
                ("ResourceReceiveResponse", _) => {
                    let measured = trace.arguments.get(Argument::FIRST_BYTE, event.file_offset);
                    if let (Some(request), Some(Argument::Number(milliseconds))) = (open.get_mut(id), measured) {
                        let wait = Nanos::checked((milliseconds * 1e6).round() as i64).filter(|it| it.0 >= 0);
                        request.first_byte = wait.map(|wait| request.redirects + wait);
                    }
                }
                ("ResourceFinish", load) => all.extend(open.remove(id).map(|it| Request {
                    range: it.range.union(range),
                    // The document of an iframe has no load.
                    is_document: it.is_document && load.is_some(),
                    ..it
                })),
                _ => {}
            }
        }
        let is_of_page = |thread| Runtime::Page.runs_on(trace, trace.track(thread));
        all.retain(|it| !it.url.is_empty() && is_of_page(it.thread));
        // Chromium also marks the requests of iframes, and scripts below all content. Only a tab's own paint tells.
        if trace.names.find("navigationStart").is_some() {
            let by_start = loads.values().ordered_by_key(|it| (it.thread, it.start)).collect_vec();
            for request in all.iter_mut().filter(|it| it.is_blocking) {
                let before =
                    by_start.partition_point(|it| (it.thread, it.start) <= (request.thread, request.range.start));
                let load = by_start[..before].last().filter(|load| load.thread == request.thread);
                request.is_blocking =
                    load.is_some_and(|it| it.first_paint.is_none_or(|paint| paint >= request.range.end));
            }
        }
        let inside = all.into_iter().filter_map(|it| {
            let range = context.range.clip(it.range)?;
            Some(Request { range, first_byte: it.first_byte.filter(|_| range == it.range), ..it })
        });
        let loads = loads.into_values().filter(|it| it.first_paint.is_some() && is_of_page(it.thread));
        let loads = loads.filter(|it| context.range.clip(it.range()) == Some(it.range()));
        Network {
            requests: inside.ordered_by_key(|it| it.range.start).collect(),
            load: loads.max_by_key(|it| (it.range().length(), it.start)),
        }
    }
}

pub fn slowest(context: Context<'_>) -> impl Iterator<Item = Request<'_>> {
    Network::of(context).requests.into_iter().ordered_by_key(|it| -it.range.length().0)
}

pub fn table(context: Context<'_>) -> Table {
    let columns = vec![
        Column::text("url", "URL"),
        Column::time("start", "Start"),
        Column::time("duration", "Duration").help("From the request until the main thread has all of the answer."),
        Column::time("first_byte", "First byte")
            .help("From the request until the network has the answer's headers, including any redirects."),
        Column::text("blocking", "Blocks rendering"),
    ];
    let row = |it: Request<'_>| {
        let first_byte = it.first_byte.map(|time| time.0);
        cells![
            it.url,
            it.range.start.0,
            it.range.length().0,
            first_byte,
            if it.is_blocking || it.is_document { "yes" } else { "no" }
        ]
    };
    let table = Table::new(&table_id(Runtime::Page, TABLE), "Slowest network requests", columns);
    table.with_rows(slowest(context).take(MAX_ROWS).map(row)).hiding_unrecorded(&["first_byte"]).ranked_by("duration")
}

/// The request that the finding names comes first, and is highlighted.
pub fn chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    let (url, mut all) = (finding.figures.get("url")?, slowest(context).collect_vec());
    let named = all.iter().position(|it| *url == it.url.into())?;
    all[..=named].rotate_right(1);
    let rows = all.iter().take(8).map(|it| (shortened_from_left(it.url, 60), it.range.length().0 as f64));
    ranked_bars("Slowest network requests", Unit::Ns, &rows.collect_vec(), 1)
}
