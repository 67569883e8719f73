//! The network requests of pages, and how the pages load.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{Argument, NameId, Nanos, Ordered, TimeRange, TrackId, TrackKind};

use super::Context;
use super::main_threads::Runtime;

/// The Core Web Vitals add up the shifts that are this close to each other, for this long.
const MAX_SHIFT_GAP: Nanos = Nanos(1_000_000_000);
const MAX_SHIFT_WINDOW: Nanos = Nanos(5_000_000_000);

#[derive(Clone, Copy)]
pub struct Request {
    pub url: NameId,
    pub range: TimeRange,
    pub is_blocking: bool,
    /// Whether it asks for the HTML of a page.
    pub is_document: bool,
    /// The time until the last redirect has been followed.
    pub redirects: Nanos,
    /// It includes the redirects.
    pub first_byte: Option<Nanos>,
    pub is_from_service_worker: bool,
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

pub struct Network {
    /// The requests that have ended, cut to the range, in the order of their starts.
    pub requests: Vec<Request>,
    /// Of the loads that lie in the range, the one that takes longest to paint its content.
    pub load: Option<Load>,
    /// The largest sum of one burst of layout shifts that no input has caused, and the time of that burst's start.
    pub shift: Option<(f64, Nanos)>,
    /// The slowest click or key press until its paint, and the time of its handlers.
    pub interaction: Option<(TimeRange, Nanos)>,
}

impl Load {
    /// From the navigation to the last paint that is measured.
    pub fn range(self) -> TimeRange {
        TimeRange { start: self.start, end: self.first_paint.max(self.largest_paint).unwrap_or(self.start) }
    }
}

impl Network {
    pub fn of(context: Context<'_>) -> Arc<Network> {
        context.cached(|cache| &cache.network, || Network::new(context))
    }

    fn new(context: Context<'_>) -> Network {
        let (trace, mut open, mut all) = (context.trace, FxHashMap::default(), Vec::new());
        let mut loads = FxHashMap::<NameId, Load>::default();
        let text = |key, file_offset| match trace.arguments.get(key, file_offset) {
            Some(Argument::Text(text)) => Some(text),
            _ => None,
        };
        let instants = trace.instants.iter().take_while(|_| trace.arguments.has(Argument::REQUEST));
        let events = instants.filter_map(|it| Some((it, text(Argument::REQUEST, it.file_offset)?)));
        for (event, id) in events.ordered_by_key(|(event, _)| event.time) {
            let (time, thread) = (event.time, event.track);
            let range = TimeRange::at(time);
            let (url, is_blocking, is_document, redirects, first_byte, is_from_service_worker) = Default::default();
            let new =
                Request { url, range, is_blocking, is_document, redirects, first_byte, is_from_service_worker, thread };
            match (trace.name_of(event.label), loads.get_mut(&id)) {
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
                    if known.url == NameId::default() || known.is_document {
                        let [url, blocking] =
                            [Argument::URL, Argument::BLOCKING_URL].map(|it| text(it, event.file_offset));
                        (known.url, known.thread) = (url.or(blocking).unwrap_or_default(), thread);
                        known.is_blocking = blocking.is_some();
                    } else {
                        known.redirects = time - known.range.start;
                    }
                }
                ("ResourceReceiveResponse", _) => {
                    let measured = trace.arguments.number(Argument::FIRST_BYTE, event.file_offset);
                    if let (Some(request), Some(milliseconds)) = (open.get_mut(&id), measured) {
                        let wait = Nanos::checked((milliseconds * 1e6).round() as i64).filter(|it| it.0 >= 0);
                        request.first_byte = wait.map(|wait| request.redirects + wait);
                        request.is_from_service_worker =
                            trace.arguments.get(Argument::SERVICE_WORKER, event.file_offset).is_some();
                    }
                }
                ("ResourceFinish", load) => all.extend(open.remove(&id).map(|it| Request {
                    range: it.range.union(range),
                    // The document of an iframe has no load.
                    is_document: it.is_document && load.is_some(),
                    ..it
                })),
                _ => {}
            }
        }
        let is_of_page = |thread| Runtime::Page.runs_on(trace, trace.track(thread));
        all.retain(|it| it.url != NameId::default() && is_of_page(it.thread));
        if trace.names.find("navigationStart").is_some() {
            check_blocking(&mut all, &loads);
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
            shift: cumulative_shift(context),
            interaction: slowest_interaction(context),
        }
    }
}

/// Chromium also marks the requests of iframes, and scripts below all content. Only a tab's own paint tells.
fn check_blocking(requests: &mut [Request], loads: &FxHashMap<NameId, Load>) {
    let by_start = loads.values().ordered_by_key(|it| (it.thread, it.start)).collect_vec();
    for request in requests.iter_mut().filter(|it| it.is_blocking) {
        let before = by_start.partition_point(|it| (it.thread, it.start) <= (request.thread, request.range.start));
        let load = by_start[..before].last().filter(|load| load.thread == request.thread);
        request.is_blocking = load.is_some_and(|it| it.first_paint.is_none_or(|paint| paint >= request.range.end));
    }
}

/// One click is several events, which end with the same paint.
fn slowest_interaction(context: Context<'_>) -> Option<(TimeRange, Nanos)> {
    let trace = context.trace;
    let tracks = trace.tracks_of(TrackKind::Async).take_while(|_| trace.arguments.has(Argument::HANDLERS));
    let spans = tracks.flat_map(|(_, track)| trace.spans.on(track)).filter(|(_, it)| context.range.contains(it.start));
    let events = spans.filter_map(|(id, it)| {
        Some((it.range(), trace.arguments.number(Argument::HANDLERS, trace.spans.file_offset(id))?))
    });
    let events = events.collect_vec();
    let slowest = events.iter().map(|it| it.0).max_by_key(|it| (it.length(), it.start))?;
    let milliseconds: f64 = events.iter().filter(|it| it.0.end == slowest.end).map(|it| it.1).sum();
    Some((slowest, Nanos(((milliseconds * 1e6).round() as i64).clamp(0, slowest.length().0))))
}

fn cumulative_shift(context: Context<'_>) -> Option<(f64, Nanos)> {
    let (trace, mut windows) = (context.trace, FxHashMap::<_, (TimeRange, f64)>::default());
    let instants = trace.instants.iter().take_while(|_| trace.arguments.has(Argument::SHIFT));
    let score = |file_offset| trace.arguments.number(Argument::SHIFT, file_offset);
    let events = instants.filter(|it| {
        let is_navigation = trace.name_of(it.label) == "navigationStart"
            && trace.arguments.get(Argument::REQUEST, it.file_offset).is_some();
        (is_navigation || score(it.file_offset).is_some())
            && context.range.contains(it.time)
            && Runtime::Page.runs_on(trace, trace.track(it.track))
    });
    let sums = events.ordered_by_key(|it| it.time).filter_map(|event| {
        // A navigation has no score, so it only closes the window.
        let (now, open) = (event.time, windows.remove(&event.track));
        let score = score(event.file_offset)?;
        let open = open.filter(|(it, _)| now - it.end < MAX_SHIFT_GAP && now - it.start < MAX_SHIFT_WINDOW);
        let (start, sum) = open.map_or((now, score), |(range, sum)| (range.start, sum + score));
        windows.insert(event.track, (TimeRange { start, end: now }, sum));
        Some((sum, start))
    });
    sums.max_by(|a, b| a.0.total_cmp(&b.0))
}
