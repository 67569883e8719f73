//! The tables of the Requests section.

use rustc_hash::FxHashMap;
use tracedrop_report::{Column, Link, Table, Unit, cells, counted};
use tracedrop_trace::{LabelId, Ordered, SpanFacts, SpanId, SpanKind};

use super::{SECTION, waterfall};
use crate::Context;
use crate::blocks::path;
use crate::derived::requests::cohorts::Feature;
use crate::derived::requests::{self, Contrast, GROUP, Group, MIN_CALLS, Study, error_origins, has_failed};
use crate::wording::{quoted, sum};

pub const ENDPOINTS: &str = crate::blocks::LATENCIES;
pub const PATH: &str = "requests.path";
pub const SLOW: &str = "requests.slow";
pub const COHORT: &str = "requests.cohort";
pub const REPEATS: &str = "requests.repeats";
pub const SLOWEST: &str = "requests.slowest";
pub const ERRORS: &str = "requests.errors";
const MAX_SLOWEST: usize = 50;

pub fn endpoints(groups: &[Group]) -> Table {
    let columns = vec![
        Column::text("name", "Endpoint").linked(Link::to(SECTION.id, PATH), GROUP, &["name"]),
        Column::count("count", "Requests"),
        Column::count("failed", "Failed").help("The requests whose root span has an error."),
        Column::time("total", "Total"),
        Column::time("median", "Median"),
        Column::time("p99", "p99"),
        Column::time("max", "Max"),
    ];
    let rows = groups.iter().map(|Group { name, requests, total, quantiles, failed, .. }| {
        cells![&**name, requests.len(), *failed, *total, quantiles.median.0, quantiles.p99.0, quantiles.max.0]
    });
    let table = Table::new(ENDPOINTS, "Endpoints", columns).with_rows(rows).ranked_by("total");
    Table {
        rows_in_view: 8,
        ..table.described("A request is a span that no other span waits for. It counts if it starts in the range.")
    }
}

pub fn of_group(context: Context<'_>, group: &Group) -> Vec<Table> {
    let (study, count) = (group.study(context), group.requests.len());
    let description = format!("Summed over {} of {}.", counted(count as u64, "request"), quoted(&group.name));
    let path = path::table(PATH, &study.path_by_name(context.trace), count).described(description);
    let mut tables = vec![Table { rows_in_view: 10, ..path }];
    if count >= requests::MIN_REQUESTS {
        tables
            .extend(cohort(context, study).into_iter().chain([tail(context, &study.tail), attributes(context, study)]));
    }
    tables.extend([repeats(context, study), slowest(context, group)]);
    tables
}

fn contrast(context: Context<'_>, id: &str, title: &str, contrast: &Contrast) -> Table {
    let columns = vec![
        Column::text("name", "Name"),
        Column::time("excess", "Excess").signed().help("It is negative if a slow call pushes this one off the path."),
        Column::time("slow", "In a slow one"),
        Column::time("typical", "In a typical one"),
        Column::new("slow_spans", "Spans in a slow one", Unit::Number),
        Column::new("typical_spans", "Spans in a typical one", Unit::Number),
    ];
    let rows = contrast.rows.iter().map(|it| {
        cells![context.trace.name_of(it.label), it.time(), it.on_path[0], it.on_path[1], it.spans[0], it.spans[1]]
    });
    Table { rows_in_view: 6, ..Table::new(id, title, columns).with_rows(rows).ranked_by("excess") }
}

fn tail(context: Context<'_>, tail: &Contrast) -> Table {
    contrast(context, SLOW, "Slow against typical", tail).described(format!(
        "Mean time on the path. The slowest twentieth, which is {}, takes {} on average. The middle half takes {}.",
        counted(tail.requests[0] as u64, "request"),
        sum(tail.mean_lengths[0]),
        sum(tail.mean_lengths[1])
    ))
}

fn cohort(context: Context<'_>, study: &Study) -> Option<Table> {
    let (cohort, sides) = study.cohort.as_ref()?;
    let members = match cohort.feature {
        Feature::Retry(..) => "that retry a call".to_owned(),
        Feature::Failure(..) => "in which a call fails".to_owned(),
        Feature::Blocker(label, _) => format!("that come during {}", quoted(context.trace.name_of(label))),
        Feature::Attribute(attribute) => format!("with {}", super::rules::attribute_words(context, attribute)),
        Feature::Amount(key, least) => format!("with {}", super::rules::amount_words(context, key, least)),
        Feature::Periods { .. } => "that start in the slow periods".to_owned(),
    };
    let [slow, others] = sides.requests.map(|count| counted(count as u64, "request"));
    let [slow_mean, other_mean] = sides.mean_lengths.map(sum);
    Some(contrast(context, COHORT, "The slow cohort against the others", sides).described(format!(
        "Mean time on the path. The {slow} {members} take {slow_mean} on average. The other {others} take {other_mean}."
    )))
}

fn attributes(context: Context<'_>, study: &Study) -> Table {
    let [slow, typical] = study.tail.requests;
    let columns = vec![
        Column::text("name", "Span or service"),
        Column::text("key", "Key"),
        Column::text("value", "Value"),
        Column::count("slow", &format!("Of {slow} slow")),
        Column::count("typical", &format!("Of {typical} typical")),
    ];
    let rows = study.separators.iter().map(|it| {
        let [holder, key, value] = it.attribute.texts(context.trace);
        cells![holder, key, value, it.requests.slow, it.requests.typical]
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
        let root = trace.spans.get(request.root());
        cells![
            request.trace_id(),
            root.duration.0,
            root.start.0,
            request.rows.len(),
            if has_failed(trace, request) { "failed" } else { "succeeded" },
            position
        ]
    });
    let table = Table::new(SLOWEST, "Slowest requests", columns).with_rows(rows).ranked_by("duration");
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
        let has_failed = has_failed(trace, request);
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
    // An error that many requests survive says less about those that fail.
    let key = |it: &Origin| {
        (std::cmp::Reverse(it.fatal), (it.fatal > 0).then_some(it.count), std::cmp::Reverse(it.count), it.label)
    };
    origins.into_values().ordered_by_key(key).collect()
}

/// The first of these that a span has says what went wrong.
const MESSAGE_KEYS: [&str; 4] = [SpanFacts::STATUS_MESSAGE, "error.message", "error.type", "error"];

pub fn message<'a>(context: Context<'a>, origin: &Origin) -> Option<&'a str> {
    let (names, requests) = (&context.trace.names, &context.trace.requests);
    let attributes = &requests.attributes[requests.member(origin.span.index()).facts.attributes as usize];
    let values = MESSAGE_KEYS.iter().filter_map(|key| attributes.iter().find(|it| &names[it.0] == *key)?.1.text());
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
