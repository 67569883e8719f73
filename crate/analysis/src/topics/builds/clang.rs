//! Which header, template or file costs a C++ build most?

use crate::blocks::grouping_controls;
use std::borrow::Cow;

use itertools::Itertools;
use tracedrop_report::{Block, Finding, Link, Table, Tone, counted};
use tracedrop_trace::{SpanId, Trace};

use crate::Context;
use crate::blocks::ranking::Ranking;
use crate::derived::span_table::{By, NAMES, SpanTableSpec};
use crate::producers::CLANG;
use crate::topics::Analysis;
use crate::wording::{quoted, sum};

pub const ANALYSIS: Analysis =
    Analysis { findings, rankings, ..Analysis::new("clang", "Compilation", |analyzer| analyzer.has(&CLANG), blocks) };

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

/// Without `.` and `..`, so that one header has one name.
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

fn findings(context: Context<'_>) -> Vec<Finding> {
    let (headers, templates, files) = (HEADERS.sums(context), TEMPLATES.sums(context), FILES.sums(context));
    let name = |path: &str| quoted(path.rsplit('/').next().unwrap_or(path));
    let finding = |spec: &SpanTableSpec, weight, text| Finding {
        text,
        weight,
        tone: Tone::Plain,
        link: Link::to(ANALYSIS.id, spec.id),
    };
    let header = headers.top(|it| it.self_time).map(|(_, own, own_stats)| {
        let costliest = headers.iter().k_smallest_by_key(2, |(_, group, stats)| (-stats.total, &group.name));
        let costliest =
            costliest.map(|(_, group, stats)| format!("{} {}", name(&group.name), sum(stats.total))).join(", ");
        let (all, whole) = (headers.iter().map(|it| it.2.self_time).sum(), files.iter().map(|it| it.2.total).sum());
        let whole = if whole > 0 { format!(" of the {} of compiling", sum(whole)) } else { String::new() };
        let text = format!(
            "Headers take {}{whole}. With what they include: {costliest}. By self time: {} {}.",
            sum(all),
            name(&own.name),
            sum(own_stats.self_time)
        );
        finding(&HEADERS, 0.99, text)
    });
    let template = templates.top(|it| it.self_time).map(|(_, group, stats)| {
        let (all, count) =
            (sum(templates.iter().map(|it| it.2.self_time).sum()), counted(stats.count as u64, "instantiation"));
        finding(
            &TEMPLATES,
            0.97,
            format!(
                "Templates take {all}, most of all {}: {} of self time in {count}.",
                quoted(&group.name),
                sum(stats.self_time)
            ),
        )
    });
    let file = files.top(|it| it.total).filter(|_| files.iter().count() > 1).map(|(_, group, stats)| {
        finding(
            &FILES,
            0.98,
            format!(
                "Of {}, {} compiles longest: {}.",
                counted(files.iter().count() as u64, "file"),
                name(&group.name),
                sum(stats.total)
            ),
        )
    });
    [header, template, file, halves(context)].into_iter().flatten().collect()
}

/// It comes first where the back end, which no header explains, takes longer.
fn halves(context: Context<'_>) -> Option<Finding> {
    let rows = NAMES.sums(context);
    let total = |name: &str| rows.iter().find(|(_, group, _)| *group.name == *name).map(|(.., stats)| stats.total);
    let (front, back) = (total("Frontend")?, total("Backend")?);
    let text = format!("The front end takes {}, and optimising and generating code {}.", sum(front), sum(back));
    Some(Finding {
        text,
        weight: if back > front { 0.995 } else { 0.96 },
        tone: Tone::Plain,
        link: Link::to("flame", "flame.graph"),
    })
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
