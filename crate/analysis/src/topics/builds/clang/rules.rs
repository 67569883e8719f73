//! Names the header, template, function, constant or file that makes a compilation slow.

use tracedrop_report::{Finding, Link, counted, shortened};
use tracedrop_trace::SpanId;

use super::super::{
    MILLISECOND, Row, SECOND, median_of_others, part_of, quoted_file, row_bars, rows, subject, time_and_share,
};
use super::{
    CONSTANTS, FILES, FUNCTIONS, HEADERS, SECTION, TEMPLATES, TOTALS, Totals, back_ends, file, header, includes,
};
use crate::Context;
use crate::derived::SpanTableSpec;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, sum};

const MIN_TIME: i128 = 300 * MILLISECOND;
pub const MIN_SHARE: f64 = 0.2;
/// In a small file, one function into which the rest is inlined normally has a fair share.
const MIN_FUNCTION_SHARE: f64 = 0.25;
/// In a large build, a smaller share is worth fixing.
const LONG_TIME: i128 = 10 * SECOND;
const LONG_SHARE: f64 = 0.1;
const MIN_FILE_TIME: i128 = SECOND;
const MIN_TIMES_MEDIAN: i128 = 4;
/// A file with no others to compare it with is slow from this time on.
const LONE_FILE_TIME: i128 = 5 * SECOND;

/// Compiling is not called unremarkable if this share of it has no header, template or constant to its name.
const MIN_UNEXPLAINED_SHARE: f64 = 0.8;

const FOR_BACK_END: &str =
    "Split the file so that its parts compile in parallel, or compile it with less optimisation.";
const FOR_FRONT_END: &str = "Look for large generated tables, macros and constexpr evaluation in the file. Newer versions \
                             of clang record constant evaluation.";

pub const RULES: &[Rule] = &[
    header::RULE,
    Rule::new("clang.templates", Severity::ByCost, costly_template)
        .fires_when(|| condition("Instantiating one template, with what it instantiates,", MIN_SHARE))
        .advising(&["Instantiate the template for fewer arguments, and replace recursion with fold expressions or \
                     constexpr functions. If many files need the same instance, declare it `extern template`."])
        .showing(|context, finding| row_bars(context, &TEMPLATES, &subject(finding))),
    Rule::new("clang.slow_function", Severity::ByCost, slow_function)
        .fires_when(|| condition("Optimising one function and generating its code", MIN_FUNCTION_SHARE))
        .advising(&["Split the function, or stop large functions from being inlined into it. If its speed does not \
                     matter, mark it `[[clang::optnone]]`."])
        .showing(|context, finding| row_bars(context, &FUNCTIONS, &subject(finding))),
    Rule::new("clang.constants", Severity::ByCost, constants)
        .fires_when(|| condition("Evaluating constant expressions", MIN_SHARE))
        .advising(&["Compute these values at run time, or generate them once in a build step."])
        .showing(|context, finding| row_bars(context, &CONSTANTS, &subject(finding))),
    Rule::new("clang.slowest_file", Severity::ByCost, slowest_file)
        .fires_when(|| {
            format!(
                "{} Outside its headers, the file takes {} and {MIN_TIMES_MEDIAN} times as long as the median file, or {} \
                 if it is the only file. No other finding explains a third of its time.",
                condition("One file", MIN_SHARE),
                sum(MIN_FILE_TIME),
                sum(LONE_FILE_TIME)
            )
        })
        .advising(&[FOR_BACK_END, FOR_FRONT_END])
        .showing(|context, finding| row_bars(context, &FILES, &subject(finding))),
    Rule::new("clang.healthy", Severity::AllClear, healthy)
        .fires_when(|| "The range holds a compilation, and no other rule warns.".to_owned())
        .replacing(&["spans.most_time"]),
];

pub fn condition(what: &str, min_share: f64) -> String {
    let (time, share, long, long_share) = (sum(MIN_TIME), percent(min_share), sum(LONG_TIME), percent(LONG_SHARE));
    format!("{what} takes {time} and {share} of all compiling, or {long} and {long_share}.")
}

pub fn is_costly(time: i128, whole: i128, min_share: f64) -> bool {
    time >= MIN_TIME && ratio(time, whole) >= if time >= LONG_TIME { LONG_SHARE } else { min_share }
}

/// The file whose compilation holds a span.
fn file_of(context: Context<'_>, span: SpanId) -> String {
    let (trace, source) = (context.trace, context.trace.track_of(span).source);
    let mut spans = trace.tracks.iter().filter(|track| track.source == source).flat_map(|track| trace.spans.on(track));
    spans.find_map(|(id, _)| file(trace, id)).map_or_else(|| trace.sources[source.index()].name.clone(), String::from)
}

pub fn warning(context: Context<'_>, spec: &SpanTableSpec, row: &Row<'_>, title: String, text: String) -> Finding {
    let cost = ratio(row.stats.total, Totals::of(context).whole);
    let finding = Finding::new(title, text, Link::to(SECTION.id, spec.id)).warning().costing(cost);
    finding.with("name", row.name).with("total", row.stats.total).with("file", &*file_of(context, row.stats.slowest))
}

/// The first row of a table, if that row is costly, and the time of all compiling.
fn costly_row<'a>(context: Context<'a>, spec: &'static SpanTableSpec, min_share: f64) -> Option<(Row<'a>, i128)> {
    let (row, whole) = (*rows(context, spec).first()?, Totals::of(context).whole);
    is_costly(row.stats.total, whole, min_share).then_some((row, whole))
}

fn costly_template(context: Context<'_>) -> Option<Finding> {
    let (row, whole) = costly_row(context, &TEMPLATES, MIN_SHARE)?;
    let (name, slowest) = (quoted(row.name), row.stats.slowest);
    let mut text = format!(
        "Instantiating the template {name} takes {} of compiling, in {}. The slowest is {}, in {}.",
        part_of(row.stats.total, whole),
        counted(row.stats.count as u64, "recorded instantiation"),
        quoted(context.about(slowest)?),
        quoted_file(&file_of(context, slowest))
    );
    let busiest = rows(context, &TEMPLATES).into_iter().max_by_key(|it| it.stats.self_time)?;
    if busiest.name != row.name && busiest.stats.self_time * 2 >= row.stats.total {
        text += &format!(" {} has the most self time, at {}.", quoted(busiest.name), sum(busiest.stats.self_time));
    }
    Some(warning(context, &TEMPLATES, &row, format!("The template {name} is costly to instantiate."), text))
}

fn slow_function(context: Context<'_>) -> Option<Finding> {
    let (row, whole) = costly_row(context, &FUNCTIONS, MIN_FUNCTION_SHARE)?;
    let text = format!(
        "Optimising the function {} of {} and generating its code take {} of compiling.",
        quoted(row.name),
        quoted_file(&file_of(context, row.stats.slowest)),
        part_of(row.stats.total, whole)
    );
    let title = format!("The function {} is slow to optimise.", quoted(&shortened(row.name, 40)));
    Some(warning(context, &FUNCTIONS, &row, title, text))
}

fn constants(context: Context<'_>) -> Option<Finding> {
    let (constants, whole) = (rows(context, &CONSTANTS), Totals::of(context).whole);
    let time = constants.iter().map(|row| row.stats.self_time).sum();
    let row = constants.first().filter(|_| is_costly(time, whole, MIN_SHARE))?;
    let text = format!(
        "Evaluating constant expressions (constexpr) takes {} of compiling. The slowest is {} in {}, at {}.",
        part_of(time, whole),
        quoted_file(row.name),
        quoted_file(&file_of(context, row.stats.slowest)),
        sum(row.stats.total)
    );
    let finding = warning(context, &CONSTANTS, row, "Constant evaluation slows the compiler.".to_owned(), text);
    Some(finding.costing(ratio(time, whole)).with("total", time))
}

fn slowest_file(context: Context<'_>) -> Option<Finding> {
    let ((row, whole), median) = (costly_row(context, &FILES, MIN_SHARE)?, median_of_others(&rows(context, &FILES)));
    let (time, name) = (row.stats.total, quoted_file(row.name));
    let min_time = median.map_or(LONE_FILE_TIME, |median| MIN_FILE_TIME.max(MIN_TIMES_MEDIAN * median));
    (time >= min_time).then_some(())?;
    let headers: i128 = includes::all(context).iter().filter(|it| it.includer == row.name).map(|it| it.total).sum();
    let explains = |finding: Finding| {
        let total = finding.figures.get("total").and_then(|total| total.number()).unwrap_or(0.0);
        finding.figures.get("file") == Some(&row.name.into()) && total * 3.0 >= time as f64
    };
    let causes = [header::costly_header, costly_template, slow_function, constants];
    (time - headers >= min_time && !causes.iter().any(|cause| cause(context).is_some_and(explains))).then_some(())?;
    let back_end: i128 = back_ends(context).filter(|it| it.0 == row.name).map(|it| i128::from(it.1)).sum();
    let (part, advice) = if back_end * 2 >= time - headers {
        (format!("The back end takes {}, spread over its functions.", sum(back_end)), FOR_BACK_END)
    } else {
        (
            format!("Most of that is the front end's work outside headers. The back end takes {}.", sum(back_end)),
            FOR_FRONT_END,
        )
    };
    let text = match median {
        Some(median) => format!(
            "Compiling {name} takes {}, while the median file takes {}. {part}",
            part_of(time, whole),
            sum(median)
        ),
        None => format!("Compiling {name} takes {}. {part}", sum(time)),
    };
    Some(warning(context, &FILES, &row, format!("{name} is slow to compile."), text).advising(advice))
}

fn healthy(context: Context<'_>) -> Option<Finding> {
    let (Totals { whole, headers, back_end }, files) = (Totals::of(context), rows(context, &FILES).len());
    (files > 0).then_some(())?;
    let mut text = format!(
        "No header, template, function or file stands out. Compiling {} takes {}, of which {}the back end takes {}.",
        counted(files as u64, "file"),
        sum(whole),
        if headers > 0 { format!("headers take {} and ", time_and_share(headers, whole)) } else { String::new() },
        time_and_share(back_end, whole)
    );
    if let Some(top) = rows(context, &HEADERS).first() {
        text += &format!(" The costliest header is {}, at {}.", quoted_file(top.name), sum(top.stats.total));
    }
    let (rest, link) = (whole - headers - back_end, Link::to(SECTION.id, TOTALS));
    let named: i128 =
        [&TEMPLATES, &CONSTANTS].iter().flat_map(|spec| rows(context, spec)).map(|it| it.stats.self_time).sum();
    let finding =
        if rest - named >= MIN_FILE_TIME * files as i128 && ratio(rest - named, whole) >= MIN_UNEXPLAINED_SHARE {
            text += &format!(" The trace does not say what the front end does for {}.", sum(rest - named));
            Finding::new("Most of the time is unexplained work of the front end.", text + " " + FOR_FRONT_END, link)
        } else {
            Finding::new("Nothing stands out in this compilation.", text, link)
        };
    Some(finding.with("total", whole).with("headers", headers).with("back_end", back_end))
}
