//! The tables of the Requests section.

use rustc_hash::FxHashMap;
use tracedrop_report::{Column, Link, Table, Unit, cells, counted};
use tracedrop_trace::{LabelId, Ordered, SpanFacts, SpanId, SpanKind};

use super::{SECTION, path_of, waterfall};
use crate::Context;
use crate::blocks::path;
use crate::derived::requests::{self, GROUP, Group, MIN_CALLS, Study, error_origins};
use crate::wording::{quoted, sum};

pub const ENDPOINTS: &str = crate::blocks::LATENCIES;
pub const PATH: &str = "requests.path";
pub const SLOW: &str = "requests.slow";
pub const REPEATS: &str = "requests.repeats";
pub const ERRORS: &str = "requests.errors";
const MAX_SLOWEST: usize = 50;

pub fn endpoints(context: Context<'_>, groups: &[Group]) -> Table {
    let columns = vec![
        Column::text("name", "Endpoint").linked(Link::to(SECTION.id, PATH), GROUP, &["name"]),
        Column::count("count", "Requests"),
        Column::count("failed", "Failed").help("The requests whose root span has an error."),
        Column::time("total", "Total"),
        Column::time("median", "Median"),
        Column::time("p99", "p99"),
        Column::time("max", "Max"),
    ];
    let rows = groups.iter().map(|Group { label, requests, total, quantiles, failed, .. }| {
        cells![
            context.trace.name_of(*label),
            requests.len(),
            *failed,
            *total,
            quantiles.median.0,
            quantiles.p99.0,
            quantiles.max.0
        ]
    });
    let table = Table::new(ENDPOINTS, "Endpoints", columns).with_rows(rows).ranked_by("total");
    Table {
        rows_in_view: 8,
        ..table.described("A request is a span that no other span waits for. It counts if it starts in the range.")
    }
}

pub fn of_group(context: Context<'_>, group: &Group) -> Vec<Table> {
    let (study, count) = (group.study(context), group.requests.len());
    let description =
        format!("Summed over {} of {}.", counted(count as u64, "request"), quoted(context.trace.name_of(group.label)));
    let mut tables =
        vec![Table { rows_in_view: 10, ..path::table(PATH, &path_of(context, group), count).described(description) }];
    if count >= requests::MIN_REQUESTS {
        tables.extend([slow(context, group, study), attributes(context, group, study)]);
    }
    tables.extend([repeats(context, study), slowest(context, group)]);
    tables
}

fn slow(context: Context<'_>, group: &Group, study: &Study) -> Table {
    let (sets, means) = (group.slow_and_typical(), group.tail_means(context.trace));
    let columns = vec![
        Column::text("name", "Name"),
        Column::time("excess", "Excess").signed().help("It is negative if a slow call pushes this one off the path."),
        Column::time("slow", "In a slow one"),
        Column::time("typical", "In a typical one"),
        Column::new("slow_spans", "Spans in a slow one", Unit::Number),
        Column::new("typical_spans", "Spans in a typical one", Unit::Number),
    ];
    let rows =
        study.path.iter().map(|(label, share)| (label, share, group.tail_times(share))).filter(|row| row.2 != [0, 0]);
    let rows = rows.map(|(&label, share, [slow, typical])| {
        let [slow_spans, typical_spans] = [0, 1].map(|set| share.spans[set + 1] as f64 / sets[set].len() as f64);
        cells![context.trace.name_of(label), slow - typical, slow, typical, slow_spans, typical_spans]
    });
    let description = format!(
        "Mean time on the path. The slowest twentieth, which is {}, takes {} on average. The middle half takes {}.",
        counted(sets[0].len() as u64, "request"),
        sum(means[0]),
        sum(means[1])
    );
    Table {
        rows_in_view: 6,
        ..Table::new(SLOW, "Slow against typical", columns).described(description).with_rows(rows).ranked_by("excess")
    }
}

fn attributes(context: Context<'_>, group: &Group, study: &Study) -> Table {
    let ([slow, typical], trace) = (group.slow_and_typical().map(|set| set.len()), context.trace);
    let columns = vec![
        Column::text("name", "Span"),
        Column::text("key", "Key"),
        Column::text("value", "Value"),
        Column::count("slow", &format!("Of {slow} slow")),
        Column::count("typical", &format!("Of {typical} typical")),
    ];
    let rows = study.separators.iter().map(|it| {
        cells![trace.name_of(it.label), &trace.names[it.key], &trace.names[it.value], it.requests[0], it.requests[1]]
    });
    Table::new("requests.attributes", "Attributes of the slow requests", columns).with_rows(rows)
}

fn repeats(context: Context<'_>, study: &Study) -> Table {
    let trace = context.trace;
    let columns = vec![
        Column::text("parent", "Caller"),
        Column::text("name", "Call"),
        Column::text("subject", "Statement or address"),
        Column::count("parents", "Callers"),
        Column::count("calls", "Calls"),
        Column::time("time", "Time"),
    ];
    let rows = study.repeats.iter().map(|it| {
        cells![
            trace.name_of(it.parent),
            trace.name_of(it.label),
            &trace.names[it.subject],
            it.parents,
            it.calls,
            it.time
        ]
    });
    Table::new(REPEATS, "Repeated calls", columns)
        .described(format!("At least {MIN_CALLS} similar calls by one span, of which no two overlap."))
        .with_rows(rows)
        .ranked_by("time")
}

fn slowest(context: Context<'_>, group: &Group) -> Table {
    let trace = context.trace;
    let columns = vec![
        Column::text("trace_id", "Trace id").linked(
            Link::to_section(waterfall::SECTION.id),
            waterfall::REQUEST,
            &["number"],
        ),
        Column::time("duration", "Duration"),
        Column::time("start", "Start"),
        Column::count("spans", "Spans"),
        Column::text("status", "Status"),
        Column::new("number", "Number", Unit::Id).hidden(),
    ];
    let rows = group.requests.iter().rev().take(MAX_SLOWEST).map(|&position| {
        let request = &trace.requests.all[position];
        let (root, is_error) =
            (trace.spans.get(request.root()), trace.requests.member(request.rows.start).facts.is_error);
        cells![
            request.trace_id(),
            root.duration.0,
            root.start.0,
            request.rows.len(),
            if is_error { "failed" } else { "succeeded" },
            position
        ]
    });
    let table = Table::new("requests.slowest", "Slowest requests", columns).with_rows(rows).ranked_by("duration");
    Table { rows_in_view: 6, ..table }
}

/// The spans of one name at which errors begin.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    pub label: LabelId,
    pub kind: SpanKind,
    pub count: u64,
    /// How many of them are in requests that failed.
    pub fatal: u64,
    /// The position of a request that has one, and that failed if any did.
    pub example: usize,
    /// The span in that request.
    pub span: SpanId,
}

/// The most fatal errors first.
pub fn origins(context: Context<'_>, requests: &mut dyn Iterator<Item = usize>) -> Vec<Origin> {
    let (trace, mut origins) = (context.trace, FxHashMap::<LabelId, Origin>::default());
    for position in requests {
        let request = &trace.requests.all[position];
        let has_failed = trace.requests.member(request.rows.start).facts.is_error;
        for span in error_origins(trace, request) {
            let (label, kind) = (trace.spans.get(span).label, trace.requests.member(span.index()).facts.kind);
            let origin =
                origins.entry(label).or_insert(Origin { label, kind, example: position, span, ..Origin::default() });
            if has_failed && origin.fatal == 0 {
                (origin.example, origin.span) = (position, span);
            }
            (origin.count, origin.fatal) = (origin.count + 1, origin.fatal + u64::from(has_failed));
        }
    }
    origins.into_values().ordered_by_key(|it| (std::cmp::Reverse((it.fatal, it.count)), it.label)).collect()
}

/// The first of these that a span has says what went wrong.
const MESSAGE_KEYS: [&str; 4] = [SpanFacts::STATUS_MESSAGE, "error.message", "error.type", "error"];

pub fn message<'a>(context: Context<'a>, origin: &Origin) -> Option<&'a str> {
    let (names, requests) = (&context.trace.names, &context.trace.requests);
    let attributes = &requests.attributes[requests.member(origin.span.index()).facts.attributes as usize];
    let values = MESSAGE_KEYS.iter().filter_map(|key| attributes.iter().find(|it| &names[it.0] == *key)?.1);
    values.map(|value| &names[value]).find(|text| !matches!(*text, "" | "true"))
}

pub fn errors(context: Context<'_>) -> Table {
    let columns = vec![
        Column::text("name", "Span").linked(Link::to_section(waterfall::SECTION.id), waterfall::REQUEST, &["example"]),
        Column::text("kind", "Kind")
            .help("An error that begins at a client is a timeout, a refusal or a server that is not traced."),
        Column::count("count", "Errors"),
        Column::count("fatal", "In failed requests"),
        Column::text("message", "One message"),
        Column::new("example", "Example", Unit::Id).hidden(),
    ];
    let groups = requests::groups(context);
    let origins = origins(context, &mut groups.iter().flat_map(|group| group.requests.iter().copied()));
    let rows = origins.into_iter().map(|it| {
        cells![
            context.trace.name_of(it.label),
            SpanKind::NAMED[it.kind as usize].1,
            it.count,
            it.fatal,
            message(context, &it),
            it.example
        ]
    });
    Table::new(ERRORS, "Where errors begin", columns)
        .described("In all endpoints: the spans that have an error while none of their children has one.")
        .with_rows(rows)
}
