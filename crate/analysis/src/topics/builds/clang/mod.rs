//! Which header, template, function or file costs a C++ build most?

mod header;
mod includes;
mod names;
mod rules;

use std::borrow::Cow;

use itertools::Itertools;
use tracedrop_report::{Block, Column, Report, Table, Unit, cells};
use tracedrop_trace::{SpanId, Trace, TrackKind};

use super::{rows, span_name, table_of_paths, time_bars, time_inside, time_named, total_of};
use crate::Context;
use crate::blocks::Ranking;
use crate::derived::{By, NAMES, SpanTableSpec};
use crate::producers::CLANG;
use crate::topic::{SectionSpec, Topic};
use names::{normalised, readable, without_arguments};

pub const TOPIC: Topic = Topic {
    span_tables: &[&HEADERS, &FILES, &TEMPLATES, &FUNCTIONS, &CONSTANTS],
    rankings,
    saved_rankings,
    chart: |context| time_bars("Where the compiler's time goes", Totals::of(context).named().into(), ""),
    key_figures: |context| Some(totals(context)),
    ..Topic::new(&[SECTION], rules::RULES)
};

const SECTION: SectionSpec = SectionSpec::new("clang", "Compilation", |analyzer| analyzer.has(&CLANG), blocks);

/// What the tables have in common. As it stands, it is the table of headers.
const ANY_TRACK: SpanTableSpec = SpanTableSpec {
    id: "clang.headers",
    title: "Headers",
    noun: "Header",
    by: By::Picking(&CLANG, header),
    tracks: None,
    measure: "total",
    ..NAMES
};
const HEADERS: SpanTableSpec = SpanTableSpec { neighbours: Some(includes::neighbours), ..ANY_TRACK };
const TEMPLATES: SpanTableSpec = SpanTableSpec {
    id: "clang.templates",
    title: "Templates",
    noun: "Template",
    by: By::Picking(&CLANG, template),
    measure: "self",
    ..ANY_TRACK
};
const FILES: SpanTableSpec =
    SpanTableSpec { id: "clang.files", title: "Files", noun: "File", by: By::Picking(&CLANG, file), ..ANY_TRACK };

const FUNCTIONS: SpanTableSpec = SpanTableSpec {
    id: "clang.functions",
    title: "Functions by time to optimise",
    noun: "Function",
    by: By::Picking(&CLANG, function),
    ..ANY_TRACK
};
const CONSTANTS: SpanTableSpec = SpanTableSpec {
    id: "clang.constants",
    title: "Constant expressions",
    noun: "Variable or place",
    by: By::Picking(&CLANG, constant),
    ..ANY_TRACK
};

const TOTALS: &str = "clang.totals";
const COMPILATION: &str = "ExecuteCompiler";

fn detail<'a>(trace: &'a Trace, span: SpanId, names: &[&str]) -> Option<&'a str> {
    names.contains(&trace.name_of(trace.spans.get(span).label)).then(|| CLANG.about(trace, span))?
}

/// Up to clang 18 these spans are on the thread, and later they are async.
fn header(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    detail(trace, span, &["Source"]).map(|path| normalised(path).into())
}

fn template(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    detail(trace, span, &["InstantiateClass", "InstantiateFunction"]).map(|instance| without_arguments(instance).into())
}

/// A pass names the function, the module or the loop that it runs on. Only a function's name is a symbol.
fn function(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    let name = span_name(trace, span);
    let is_pass =
        name.ends_with("Pass") && name != "RunPass" || name.starts_with("PassManager<") || name == "OptFunction";
    let symbol = is_pass.then(|| CLANG.about(trace, span))??.trim_matches(['(', ')']);
    let is_symbol = symbol.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$?@".contains(&byte));
    (is_symbol && !symbol.is_empty()).then(|| readable(symbol))
}

/// Only newer versions of clang record these spans. A place reads `<a.cc:3:9, col:20>`, and its start is enough.
fn constant(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    let name = span_name(trace, span);
    let detail = (name.starts_with("Evaluate") || name.starts_with("isPotentialConstantExpr"))
        .then(|| CLANG.about(trace, span))??;
    Some(
        detail
            .strip_prefix('<')
            .and_then(|place| place.split([',', '>']).next())
            .map_or(detail.into(), |place| normalised(place).into()),
    )
}

/// Only the optimiser names the source file. Without it, the trace's own name stands in.
fn file(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    (span_name(trace, span) == COMPILATION).then_some(())?;
    let thread = trace.track_of(span);
    let module = trace.spans.on(thread).find_map(|(id, _)| detail(trace, id, &["OptModule"]));
    let own = trace.sources[thread.source.index()].name.as_str();
    Some(module.map_or(own.split_once('/').map_or(own, |(_, inside)| inside).into(), |path| normalised(path).into()))
}

/// Sums over all compilations, in nanoseconds.
struct Totals {
    whole: i128,
    headers: i128,
    back_end: i128,
}

impl Totals {
    fn of(context: Context<'_>) -> Totals {
        let headers = HEADERS.sums(context).iter().map(|(.., stats)| stats.self_time).sum();
        let back_end = time_named(context, "Backend");
        // A file that is cut short lacks its outermost span, which clang writes last.
        let whole = total_of(&rows(context, &FILES)).max(time_named(context, "Frontend").max(headers) + back_end);
        Totals { whole, headers, back_end }
    }

    fn named(&self) -> [(&'static str, i128); 3] {
        let rest = self.whole - self.headers - self.back_end;
        [("Headers", self.headers), ("Rest of the front end", rest), ("Back end", self.back_end)]
    }
}

fn totals(context: Context<'_>) -> Table {
    let totals = Totals::of(context);
    let mut figures = vec![
        (Column::count("files", "Files"), rows(context, &FILES).len().into()),
        (Column::time("total", "Compiling"), totals.whole.into()),
    ];
    let parts = ["headers", "front_end", "back_end"].into_iter().zip(totals.named());
    figures.extend(parts.map(|(id, (title, time))| (Column::time(id, title), time.into())));
    Table::figures(TOTALS, "Totals", figures)
}

/// The back end's time in each compilation, with the name of the compilation's file.
fn back_ends(context: Context<'_>) -> impl Iterator<Item = (Cow<'_, str>, i64)> {
    let trace = context.trace;
    trace.tracks_of(TrackKind::Thread).filter_map(move |(_, thread)| {
        let name = trace.spans.on(thread).find_map(|(id, _)| file(trace, id))?;
        let spans = trace.spans.on(thread).filter(|(_, span)| trace.name_of(span.label) == "Backend");
        Some((name, spans.map(|(_, span)| time_inside(context, span)).sum::<i128>() as i64))
    })
}

fn file_table(context: Context<'_>) -> Table {
    let mut table = table_of_paths(context, &FILES).without(&["self", "min", "q1", "median", "q3", "p99", "max"]);
    let back_ends = back_ends(context).into_grouping_map().sum();
    table.columns.push(Column::time("back_end", "Back end").help("Time spent optimising and generating code."));
    for row in &mut table.rows {
        row.extend(cells![back_ends.get(row[0].format(Unit::Text).as_str()).copied()]);
    }
    table
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let headers = table_of_paths(context, &HEADERS).described(
        "Total includes the time spent in nested headers. Self excludes it. Count is how often the header was parsed.",
    );
    let templates = TEMPLATES.table(context).described(
        "Each row holds all instantiations of one template. Self excludes the instantiations nested in them.",
    );
    let mut blocks = Vec::<Block>::new();
    if headers.rows.is_empty() {
        blocks.push(Block::note(
            "No header is in these numbers. clang records only headers that take longer than -ftime-trace-granularity.",
        ));
    }
    let brief = |spec: &SpanTableSpec| spec.table(context).without(&["self", "min", "q1", "median", "q3", "p99"]);
    let tables = [
        totals(context),
        headers,
        includes::table(context),
        templates,
        brief(&FUNCTIONS),
        brief(&CONSTANTS),
        file_table(context),
    ];
    let is_optional = |table: &Table| [includes::TABLE, FUNCTIONS.id, CONSTANTS.id].contains(&table.id.as_str());
    blocks.extend(tables.into_iter().filter(|table| !table.rows.is_empty() || !is_optional(table)).map(Block::from));
    blocks
}

const RANKED: [&SpanTableSpec; 3] = [&HEADERS, &FILES, &TEMPLATES];

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    Ranking::of_tables(context, &RANKED).into_iter().map(with_paths).collect()
}

fn saved_rankings(report: &Report) -> Vec<Ranking> {
    Ranking::of_saved_tables(report, &RANKED).into_iter().map(with_paths).collect()
}

fn with_paths(ranking: Ranking) -> Ranking {
    if ranking.id == TEMPLATES.id {
        ranking
    } else {
        Ranking { lists_inputs: ranking.id == FILES.id, ..ranking.of_paths() }
    }
}
