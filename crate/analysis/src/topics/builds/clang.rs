//! Which header, template or file costs a C++ build most?

use std::borrow::Cow;

use itertools::Itertools;
use tracedrop_report::{Block, Finding, Link, Table, counted};
use tracedrop_trace::{SpanId, Trace};

use crate::Context;
use crate::blocks::{Ranking, grouping_controls};
use crate::derived::{By, NAMES, SpanTableSpec};
use crate::producers::CLANG;
use crate::rule::{Rule, Severity};
use crate::topic::{SectionSpec, Topic};
use crate::wording::{quoted, sum};

pub const TOPIC: Topic =
    Topic { span_tables: &[&HEADERS, &FILES, &TEMPLATES], rankings, ..Topic::new(&[SECTION], RULES) };

/// No header explains the back end, so the halves come first where the back end takes longer.
const RULES: &[Rule] = &[
    Rule::new("clang.slow_back_end", Severity::ByCost, |context| halves(context, true)),
    Rule::new("clang.headers", Severity::ByCost, costliest_headers),
    Rule::new("clang.slowest_file", Severity::ByCost, slowest_file),
    Rule::new("clang.templates", Severity::ByCost, costliest_template),
    Rule::new("clang.front_end", Severity::ByCost, |context| halves(context, false)),
];

pub const SECTION: SectionSpec = SectionSpec::new("clang", "Compilation", |analyzer| analyzer.has(&CLANG), blocks);

pub const HEADERS: SpanTableSpec = SpanTableSpec {
    id: "clang.headers",
    title: "Headers",
    noun: "Header",
    by: By::Picking(&CLANG, header),
    tracks: None,
    measure: "total",
    ..NAMES
};
pub const TEMPLATES: SpanTableSpec = SpanTableSpec {
    id: "clang.templates",
    title: "Templates",
    noun: "Template",
    by: By::Picking(&CLANG, template),
    measure: "self",
    ..HEADERS
};
pub const FILES: SpanTableSpec =
    SpanTableSpec { id: "clang.files", title: "Files", noun: "File", by: By::Picking(&CLANG, file), ..HEADERS };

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

/// clang writes a template's arguments straight after an operator, so `operator<<char>` is an instance of `operator<`.
fn without_arguments(instance: &str) -> &str {
    let Some((name, _)) = instance.split_once('<') else { return instance };
    let is_operator = name.strip_suffix("operator").is_some_and(|scope| scope.is_empty() || scope.ends_with("::"));
    let is_followed_by_arguments = |symbol: &&str| {
        instance[name.len()..]
            .strip_prefix(symbol)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['<', ' ', '(']))
    };
    let symbol = ["<=>", "<<=", "<<", "<=", "<"].into_iter().filter(|_| is_operator).find(is_followed_by_arguments);
    &instance[..name.len() + symbol.map_or(0, str::len)]
}

/// Only the optimiser names the source file. Without it, the trace's own name stands in.
fn file(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    (trace.name_of(trace.spans.get(span).label) == "ExecuteCompiler").then_some(())?;
    let thread = trace.track_of(span);
    let module = trace.spans.on(thread).find_map(|(id, _)| detail(trace, id, &["OptModule"]));
    let own = trace.sources[thread.source.index()].name.as_str();
    Some(module.map_or(own.split_once('/').map_or(own, |(_, inside)| inside).into(), |path| normalised(path).into()))
}

/// Resolves `.` and `..`, so that one header has one name.
fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for (index, part) in path.split(['/', '\\']).enumerate() {
        match (part, parts.last()) {
            (".", _) => {}
            ("", _) if index > 0 => {}
            ("..", Some(&last)) if !matches!(last, ".." | "") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let of_paths = |spec: &SpanTableSpec| {
        let mut table: Table = spec.table(context);
        table.columns[0].is_path = true;
        table
    };
    let headers = of_paths(&HEADERS).described(
        "Total includes the time spent in nested headers. Self excludes it. Count is how often the header was parsed.",
    );
    let templates = TEMPLATES.table(context).described(
        "Each row holds all instantiations of one template. Self excludes the instantiations nested in them.",
    );
    let files = of_paths(&FILES).without(&["self", "min", "q1", "median", "q3", "p99", "max"]);
    let absence = headers.rows.is_empty().then(|| {
        Block::note(
            "No header is in these numbers. clang records those that take longer than -ftime-trace-granularity.",
        )
    });
    grouping_controls::reminder(context)
        .into_iter()
        .chain(absence)
        .chain([headers, templates, files].map(Block::from))
        .collect()
}

fn quoted_file(path: &str) -> String {
    quoted(path.rsplit('/').next().unwrap_or(path))
}

fn costliest_headers(context: Context<'_>) -> Option<Finding> {
    let headers = HEADERS.sums(context);
    let ((_, own, own_stats), (_, top, top_stats)) = (headers.top(|it| it.self_time)?, headers.top(|it| it.total)?);
    let costliest = headers.iter().k_smallest_by_key(2, |(_, group, stats)| (-stats.total, &group.name));
    let costliest =
        costliest.map(|(_, group, stats)| format!("{} {}", quoted_file(&group.name), sum(stats.total))).join(", ");
    let (all, whole) =
        (headers.iter().map(|it| it.2.self_time).sum(), FILES.sums(context).iter().map(|it| it.2.total).sum());
    let whole = if whole > 0 { format!(" of the {} of compiling", sum(whole)) } else { String::new() };
    let by_self = format!("{} {}", quoted_file(&own.name), sum(own_stats.self_time));
    let text =
        format!("Headers take {}{whole}. With what they include: {costliest}. By self time: {by_self}.", sum(all));
    Some(
        Finding::new("", text, Link::to(SECTION.id, HEADERS.id))
            .with("all", all)
            .with("name", &*top.name)
            .with("total", top_stats.total),
    )
}

fn costliest_template(context: Context<'_>) -> Option<Finding> {
    let templates = TEMPLATES.sums(context);
    let ((_, group, stats), all) = (templates.top(|it| it.self_time)?, templates.iter().map(|it| it.2.self_time).sum());
    let (name, count) = (quoted(&group.name), counted(stats.count as u64, "instantiation"));
    let text =
        format!("Templates take {}, most of all {name}: {} of self time in {count}.", sum(all), sum(stats.self_time));
    Some(
        Finding::new("", text, Link::to(SECTION.id, TEMPLATES.id))
            .with("all", all)
            .with("name", &*group.name)
            .with("self", stats.self_time),
    )
}

fn slowest_file(context: Context<'_>) -> Option<Finding> {
    let files = FILES.sums(context);
    let count = files.iter().count();
    let (_, group, stats) = files.top(|it| it.total).filter(|_| count > 1)?;
    let text = format!(
        "Of {}, {} compiles longest: {}.",
        counted(count as u64, "file"),
        quoted_file(&group.name),
        sum(stats.total)
    );
    Some(Finding::new("", text, Link::to(SECTION.id, FILES.id)).with("name", &*group.name).with("total", stats.total))
}

fn halves(context: Context<'_>, is_back_end_slower: bool) -> Option<Finding> {
    let rows = NAMES.sums(context);
    let total = |name: &str| rows.iter().find(|(_, group, _)| *group.name == *name).map(|(.., stats)| stats.total);
    let (front, back) =
        total("Frontend").zip(total("Backend")).filter(|(front, back)| (back > front) == is_back_end_slower)?;
    let text = format!("The front end takes {}, and optimising and generating code {}.", sum(front), sum(back));
    Some(Finding::new("", text, Link::to("flame", "flame.graph")).with("front_end", front).with("back_end", back))
}

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    let mut rankings = Ranking::of_tables(context, &[&HEADERS, &FILES, &TEMPLATES]);
    rankings[..2].iter_mut().for_each(|ranking| ranking.name.is_path = true);
    rankings
}

#[cfg(test)]
mod tests {
    #[test]
    fn operators_that_start_like_arguments_are_separate_templates() {
        for (instance, expected) in [
            ("std::operator<<<std::char_traits<char>>", "std::operator<<"),
            ("std::operator<<int, long>", "std::operator<"),
            ("std::operator<=<int>", "std::operator<="),
            ("std::operator<=><int>", "std::operator<=>"),
            ("operator<<", "operator<<"),
            ("std::vector<int>::operator<", "std::vector"),
            ("my_operator<<int>", "my_operator"),
        ] {
            assert_eq!(super::without_arguments(instance), expected);
        }
    }

    #[test]
    fn one_header_has_one_name() {
        for (path, expected) in
            [("/usr/lib/gcc/../../include//map", "/usr/include/map"), ("./a.h", "a.h"), ("../../a\\b.h", "../../a/b.h")]
        {
            assert_eq!(super::normalised(path), expected);
        }
    }
}
