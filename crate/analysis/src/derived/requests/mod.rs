//! The requests of distributed traces, grouped into endpoints by the names of their roots.

mod attributes;
pub mod blockers;
pub mod cohorts;
mod contrast;
pub mod failures;
pub mod queues;
mod repeats;
mod routes;
mod study;
mod tail;
mod variants;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use tracedrop_report::{Choice, Control, grouped};
use tracedrop_trace::{
    LabelId, Member, NameId, Nanos, Order, Ordered, Request, Span, SpanId, SpanKind, Trace, for_each_in_batches,
};

use super::Context;
use super::paths::{Graph, Walk};
use crate::stats::Quantiles;
pub use attributes::{Attribute, Holder, Key};
pub use contrast::{Contrast, Side};
pub use repeats::{MIN_CALLS, MIN_SCATTERED_CALLS, Repeat};
pub use study::Study;
pub use tail::MIN_REQUESTS;
pub use variants::Peer;

/// The control that chooses a group by its name.
pub const GROUP: &str = "requests.group";
const MIN_STREAM_SECONDS: f64 = 10.0;
const MAX_CHOICES: usize = 200;

/// The requests of one endpoint in the range.
pub struct Group {
    pub name: String,
    /// The position of each request, the shortest first. A request's place in this list is its rank.
    pub requests: Vec<usize>,
    /// By rank.
    pub lengths: Vec<Nanos>,
    pub total: i128,
    pub quantiles: Quantiles,
    pub failed: usize,
    /// The ranks in the order of the table, which is kinder to the processor's caches than the order of lengths.
    table_order: Vec<usize>,
    study: OnceLock<Study>,
}

/// One request, with the time that each of its spans has on its critical path.
pub struct RequestPath<'a> {
    trace: &'a Trace,
    pub rank: usize,
    pub request: &'a Request,
    on_path: &'a [i64],
}

impl RequestPath<'_> {
    pub fn spans(&self) -> impl Iterator<Item = (SpanId, &Span, i64)> {
        self.trace.spans.rows(self.request.rows.clone()).zip(self.on_path).map(|((id, span), &time)| (id, span, time))
    }
}

pub fn length(trace: &Trace, request: &Request) -> Nanos {
    trace.spans.get(request.root()).duration
}

pub fn has_failed(trace: &Trace, request: &Request) -> bool {
    trace.requests.member(request.rows.start).facts.is_error
}

/// Whether a request starts in the range, or began earlier and fills half of it. A stream would fill any range.
fn is_in_range(context: Context<'_>, root: &Span) -> bool {
    let fills = |part: Nanos, whole: Nanos| part.0 >= whole.0 / 2;
    let fills_range = || context.range.clip(root.range()).is_some_and(|it| fills(it.length(), context.range.length()));
    let is_stream = root.duration.as_seconds() >= MIN_STREAM_SECONDS && fills(root.duration, context.trace.duration);
    context.range.contains(root.start) || (fills_range() && !is_stream)
}

/// The most total time first.
pub fn groups(context: Context<'_>) -> Arc<Vec<Group>> {
    context.cached(
        |cache| &cache.request_groups,
        || {
            let trace = context.trace;
            let is_inside = |&it: &usize| is_in_range(context, trace.spans.get(trace.requests.all[it].root()));
            let endpoints = endpoints(trace).into_iter();
            let mut groups: Vec<_> = endpoints
                .filter_map(|(name, all)| Group::new(trace, name, all.into_iter().filter(is_inside)))
                .collect();
            groups.order_by(|a, b| (b.total, &a.name).cmp(&(a.total, &b.name)));
            groups
        },
    )
}

/// The requests of the whole trace by endpoint, so that no range renames an endpoint.
fn endpoints(trace: &Trace) -> FxHashMap<String, Vec<usize>> {
    let mut by_root = FxHashMap::<LabelId, FxHashMap<NameId, Vec<usize>>>::default();
    for (position, request) in trace.requests.all.iter().enumerate() {
        let facts = &trace.requests.member(request.rows.start).facts;
        let path = if facts.kind == SpanKind::Server { facts.subject } else { NameId::default() };
        by_root.entry(trace.spans.get(request.root()).label).or_default().entry(path).or_default().push(position);
    }
    let mut endpoints = FxHashMap::<String, Vec<usize>>::default();
    for (label, by_path) in by_root {
        let paths: Vec<_> = by_path.iter().map(|(&path, requests)| (&trace.names[path], requests.len())).collect();
        for (route, requests) in routes::routes(&paths).iter().zip(by_path.values()) {
            let root = trace.name_of(label);
            let name = if paths.len() == 1 || route.is_empty() { root.to_owned() } else { format!("{root} {route}") };
            endpoints.entry(name).or_default().extend(requests);
        }
    }
    endpoints
}

/// The position of the group that the user has chosen, or else of the one with the most total time.
pub fn chosen(context: Context<'_>, groups: &[Group]) -> Option<usize> {
    let is_chosen = |group: &Group| Some(&*group.name) == context.query.choice(GROUP);
    groups.iter().position(is_chosen).or((!groups.is_empty()).then_some(0))
}

pub fn control(context: Context<'_>, groups: &[Group]) -> Control {
    let offered = groups.iter().enumerate().filter(|it| it.0 < MAX_CHOICES || Some(it.0) == chosen(context, groups));
    let choice = |(_, group): (usize, &Group)| Choice {
        hint: grouped(group.requests.len() as i64),
        ..Choice::new(&group.name, &group.name)
    };
    Control::one(GROUP, "Endpoint", offered.map(choice).collect(), context.query)
}

impl Group {
    fn new(trace: &Trace, name: String, requests: impl Iterator<Item = usize>) -> Option<Group> {
        let all = &trace.requests.all;
        // The roots lie far apart in the spans table, so each is read once and not in every comparison.
        let keyed = requests.map(|it| (length(trace, &all[it]), trace.spans.file_offset(all[it].root()), it));
        let (lengths, requests): (Vec<_>, Vec<_>) = keyed.ordered_by_key(|&it| it).map(|it| (it.0, it.2)).unzip();
        let failed = requests.iter().filter(|&&it| has_failed(trace, &all[it])).count();
        let total = lengths.iter().map(|length| i128::from(length.0)).sum();
        let quantiles = Quantiles::of(&mut lengths.clone())?;
        let table_order = requests.iter().copied().enumerate().ordered_by_key(|it| it.1).map(|it| it.0).collect();
        Some(Group { name, requests, lengths, total, quantiles, failed, table_order, study: OnceLock::new() })
    }

    pub fn study(&self, context: Context<'_>) -> &Study {
        self.study.get_or_init(|| Study::new(context.trace, self))
    }

    pub fn mean(&self, time: i128) -> i128 {
        time / self.requests.len() as i128
    }

    pub fn median_request<'a>(&self, trace: &'a Trace) -> &'a Request {
        &trace.requests.all[self.requests[self.requests.len() / 2]]
    }

    /// Each request with its rank.
    pub fn in_table_order<'a>(&self, trace: &'a Trace) -> impl Iterator<Item = (usize, &'a Request)> {
        self.table_order.iter().map(|&rank| (rank, &trace.requests.all[self.requests[rank]]))
    }

    /// The start and the rank of each request, the earliest first.
    pub fn starts(&self, trace: &Trace) -> Vec<(Nanos, usize)> {
        let starts = self.in_table_order(trace).map(|(rank, request)| (trace.spans.get(request.root()).start, rank));
        starts.ordered_by_key(|it| it.0).collect()
    }

    pub fn for_each_path(&self, trace: &Trace, visit: &mut dyn FnMut(&RequestPath<'_>)) {
        let (mut graph, mut walk, mut on_path, mut ends) = (Graph::default(), Walk::default(), Vec::new(), Vec::new());
        for_each_in_batches(self.in_table_order(trace), |(rank, request)| {
            if !own_times(trace, request, &mut on_path, &mut ends) {
                walk.request(trace, request.rows.clone(), request.root(), &mut graph);
                on_path.clear();
                on_path.resize(request.rows.len(), 0);
                walk.pieces.iter().for_each(|it| on_path[it.lane as usize - request.rows.start] += it.range.length().0);
            }
            visit(&RequestPath { trace, rank, request, on_path: &on_path });
        });
    }
}

/// Fills `times` with each span's time outside its children, and gives whether no siblings overlap. All of those times
/// are then on the path, which saves the walk. `ends` is only lent.
fn own_times(trace: &Trace, request: &Request, times: &mut Vec<i64>, ends: &mut Vec<Nanos>) -> bool {
    times.clear();
    ends.clear();
    request.rows.clone().all(|row| {
        let Member { parent, on_path, .. } = *trace.requests.member(row);
        times.push(on_path.length().0);
        ends.push(on_path.start);
        parent.map(|parent| parent.index() - request.rows.start).is_none_or(|parent| {
            times[parent] -= on_path.length().0;
            std::mem::replace(&mut ends[parent], on_path.end) <= on_path.start
        })
    })
}

/// The spans at which an error begins, which are those that have one while none of their children has. An error also
/// passes through internal spans, since a handler that answers with status 500 has no error of its own.
pub fn error_origins<'a>(trace: &'a Trace, request: &Request) -> impl Iterator<Item = SpanId> + use<'a> {
    let errors = request.rows.clone().filter(move |&row| trace.requests.member(row).facts.is_error);
    let mut passed_on = rustc_hash::FxHashSet::default();
    for row in errors.clone() {
        let mut member = trace.requests.member(row);
        while let Some(parent) = member.parent.filter(|&parent| passed_on.insert(parent)) {
            member = trace.requests.member(parent.index());
            if member.facts.kind != SpanKind::Internal {
                break;
            }
        }
    }
    errors.map(SpanId::new).filter(move |span| !passed_on.contains(span))
}
