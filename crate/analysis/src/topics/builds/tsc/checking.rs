//! Finds the files, expressions and types of a project that are slow to check.

use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::SpanId;

use super::super::{
    MILLISECOND, Row, SECOND, median_of_others, part_of, quoted_file, quoted_path, row_bars, rows, span_name,
    spans_inside, subject,
};
use super::packages::{Origin, library_time};
use super::type_names::{self, COMPARISON, Types, VARIANCE};
use super::{CHECK_FILE, EMITTED, EXPRESSION_SPANS, EXPRESSIONS, FILES, NO_TYPES, PARSED, Phases, SECTION, characters};
use crate::Context;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, sum};

const MIN_FILE_TIME: i128 = 150 * MILLISECOND;
/// The first file also pays for warming the checker up.
const MIN_FIRST_FILE_TIME: i128 = 400 * MILLISECOND;
const MIN_FILE_SHARE: f64 = 0.15;
/// In a large project, a smaller share is worth fixing.
const LONG_FILE_TIME: i128 = SECOND;
const LONG_FILE_SHARE: f64 = 0.03;
const MIN_TIMES_MEDIAN: i128 = 4;
const MAX_FILES: usize = 3;
/// An expression or a comparison is named if it takes this share of its file.
const HOT_SPOT_SHARE: f64 = 0.3;
/// A declaration is named if this share of all types are its instances.
const MIN_INSTANCE_SHARE: f64 = 0.05;
const MIN_EXPRESSION_TIME: i128 = 100 * MILLISECOND;
const MIN_EXPRESSIONS_SHARE: f64 = 0.4;
const MIN_EXPRESSIONS: usize = 3;
const MIN_EMIT_SHARE: f64 = 0.4;

const FOR_EXPRESSIONS: &str = "Give the expression an explicit type or explicit type arguments, and simplify the \
                               conditional, mapped or recursive types that it uses.";
const FOR_COMPARISONS: &str = "Make these types cheaper to compare. Replace a large union with a base type or give it a \
                               discriminant, and prefer interfaces to intersections.";
const FOR_VARIANCE: &str =
    "Annotate the type's parameters with `in` or `out`, so that tsc need not work out their variance.";
const FOR_FILES: &str = "Simplify the types that the file declares. If the file is generated, move it to a project of \
                         its own, so that `tsc --build` checks it only when it changes.";

pub const SLOW_FILE: Rule = Rule::many("tsc.slow_file", Severity::ByCost, slow_files)
    .fires_when(|| {
        format!(
            "Checking one file of the project takes {MIN_TIMES_MEDIAN} times as long as the median file, and at least {} \
             and {} of the compilation. A share of {} is enough if the file takes at least {}, and longer than loading \
             TypeScript's own library. The first file of a compilation must take at least {}.",
            sum(MIN_FILE_TIME),
            percent(MIN_FILE_SHARE),
            percent(LONG_FILE_SHARE),
            sum(LONG_FILE_TIME),
sum(MIN_FIRST_FILE_TIME)
        )
    })
    .advising(&[FOR_EXPRESSIONS, FOR_COMPARISONS, FOR_VARIANCE, FOR_FILES])
    .showing(|context, finding| row_bars(context, &FILES, &subject(finding)));

pub const SLOW_EXPRESSIONS: Rule = Rule::new("tsc.slow_expressions", Severity::ByCost, slow_expressions)
    .fires_when(|| {
        format!(
            "At least {MIN_EXPRESSIONS} expressions each take {} of self time, and together {} of the compilation. \
             None of them takes half of that time.",
            sum(MIN_EXPRESSION_TIME),
            percent(MIN_EXPRESSIONS_SHARE)
        )
    })
    .advising(&[FOR_EXPRESSIONS, FOR_COMPARISONS, FOR_VARIANCE])
    .showing(|context, _| row_bars(context, &FILES, ""));

pub const SLOW_EMIT: Rule = Rule::new("tsc.slow_emit", Severity::ByCost, slow_emit)
    .fires_when(|| format!("Emitting takes {} and {} of the compilation.", sum(SECOND), percent(MIN_EMIT_SHARE)))
    .advising(&["Give exported values explicit types, so that tsc need not print inferred types into declaration \
                 files. If a bundler writes the JavaScript, set `noEmit` or `emitDeclarationOnly`."]);

pub const UNFINISHED: Rule = Rule::new("tsc.unfinished", Severity::Failure, unfinished)
    .fires_when(|| "The trace ends while a file is being checked, and nothing shows that the file was cut.".to_owned())
    .advising(&[
        "Look for a recursive type or a huge union in that file. If tsc ran out of memory, record again with \
                 `NODE_OPTIONS=--max-old-space-size=8192`.",
    ]);

fn slow_files(context: Context<'_>) -> Vec<Finding> {
    let mut files = rows(context, &FILES);
    files.retain(|file| Origin::of(file.name) == Origin::Project);
    let (whole, median) = (Phases::of(context).whole(), median_of_others(&files));
    // Loading the library is the same work everywhere, so it shows how slow the machine is.
    let long = LONG_FILE_TIME.max(library_time(&rows(context, &PARSED)));
    let is_slow = |file: &&Row<'_>| {
        let time = file.stats.total;
        let min_share = if time >= long { LONG_FILE_SHARE } else { MIN_FILE_SHARE };
        let thread = |file: &Row<'_>| context.trace.track_id_of(file.stats.slowest);
        let is_first =
            !files.iter().any(|other| other.stats.slowest < file.stats.slowest && thread(other) == thread(file));
        let min_time = if is_first { MIN_FIRST_FILE_TIME } else { MIN_FILE_TIME };
        time >= min_time.max(MIN_TIMES_MEDIAN * median.unwrap_or(0)) && ratio(time, whole) >= min_share
    };
    files.iter().take(MAX_FILES).filter(is_slow).map(|file| slow_file(context, file, whole, median)).collect()
}

fn slow_file(context: Context<'_>, file: &Row<'_>, whole: i128, median: Option<i128>) -> Finding {
    let (trace, time) = (context.trace, file.stats.total);
    let mut text = format!("Type checking {} takes {}", quoted_path(file.name), part_of(time, whole));
    text += &median.map_or(".".to_owned(), |median| format!(", while the median file takes {}.", sum(median)));
    let is_hot = |&&(span, own): &&(SpanId, i128)| {
        ratio(own, time) >= HOT_SPOT_SHARE && EXPRESSION_SPANS.contains(&span_name(trace, span))
    };
    let inside = spans_inside(context, file.stats.slowest);
    // Parents come first, so the last is the innermost.
    let expression = inside.iter().rfind(is_hot).and_then(|&(span, own)| Some((span, characters(trace, span)?, own)));
    if let Some((span, place, own)) = &expression {
        // Checking a file can infer a type in another file.
        let other = context.about(*span).filter(|&path| path != file.name);
        let other = other.map(|path| format!(" of {}", quoted_path(path))).unwrap_or_default();
        text += &format!(" The expression at {place}{other} takes {}.", sum(*own));
    }
    let (cause, advice) = cause(context, file.stats.slowest, time);
    let advice = advice.unwrap_or(if expression.is_some() { FOR_EXPRESSIONS } else { FOR_FILES });
    let title = format!("{} is slow to type-check.", quoted_file(file.name));
    let finding = Finding::new(title, text + &cause, Link::to(SECTION.id, FILES.id)).advising(advice);
    finding.warning().costing(ratio(time, whole)).with("name", file.name).with("time", time).with("median", median)
}

/// A sentence about the types that make a span slow, and the advice for them. The sentence may be empty.
fn cause(context: Context<'_>, outer: SpanId, time: i128) -> (String, Option<&'static str>) {
    let trace = context.trace;
    let inside = spans_inside(context, outer);
    let longest = |name| {
        let named = inside.iter().rev().filter(|&&(span, _)| span_name(trace, span) == name);
        let &(span, own) = named.max_by_key(|it| it.1).filter(|it| ratio(it.1, time) >= HOT_SPOT_SHARE)?;
        Some((Types::of(trace, trace.spans.file_offset(span)), sum(own)))
    };
    let variance = || {
        let (types, own) = longest(VARIANCE)?;
        Some((types, format!(" Working out the variance of {} takes {own}.", types.description("id")?), FOR_VARIANCE))
    };
    let comparison = || {
        let (types, own) = longest(COMPARISON)?;
        let (source, target) = (types.description("sourceId")?, types.description("targetId")?);
        Some((types, format!(" Comparing {source} with {target} takes {own}."), FOR_COMPARISONS))
    };
    let limit = || {
        let (range, track) = (trace.spans.get(outer).range(), trace.track_id_of(outer));
        let mut instants = trace.instants.iter().filter(|it| it.track == track && range.contains(it.time));
        let instant = instants.find(|it| trace.name_of(it.label) == "instantiateType_DepthLimit")?;
        let types = Types::of(trace, instant.file_offset);
        let name = types.description("typeId")?;
        Some((types, format!(" Instantiating {name} reaches the checker's depth limit."), FOR_EXPRESSIONS))
    };
    match variance().or_else(comparison).or_else(limit) {
        Some((types, text, advice)) if types.are_known() => (text, Some(advice)),
        Some((_, text, advice)) => (format!("{text} {NO_TYPES}"), Some(advice)),
        None => (type_names::commonest(trace, MIN_INSTANCE_SHARE).unwrap_or_default(), None),
    }
}

fn slow_expressions(context: Context<'_>) -> Option<Finding> {
    let (mut slow, whole) = (rows(context, &EXPRESSIONS), Phases::of(context).whole());
    slow.retain(|row| row.stats.self_time >= MIN_EXPRESSION_TIME);
    let time: i128 = slow.iter().map(|row| row.stats.self_time).sum();
    let Row { stats, .. } = slow.iter().max_by_key(|row| row.stats.self_time)?;
    if slow.len() < MIN_EXPRESSIONS || ratio(time, whole) < MIN_EXPRESSIONS_SHARE || stats.self_time * 2 > time {
        return None;
    }
    let (path, (cause, advice)) = (context.about(stats.slowest)?, cause(context, stats.slowest, stats.total));
    let text = format!(
        "Type checking {} takes {}. The slowest is at {} of {}, and takes {}.{cause}",
        counted(slow.len() as u64, "slow expression"),
        part_of(time, whole),
        characters(context.trace, stats.slowest)?,
        quoted_path(path),
        sum(stats.self_time)
    );
    let finding = Finding::new("Many expressions are slow to type-check.", text, Link::to(SECTION.id, EXPRESSIONS.id));
    let finding = finding.advising(advice.unwrap_or(FOR_EXPRESSIONS)).warning().costing(ratio(time, whole));
    Some(finding.with("name", path).with("count", slow.len()).with("time", time))
}

fn slow_emit(context: Context<'_>) -> Option<Finding> {
    let phases = Phases::of(context);
    let (time, whole) = (phases.emit, phases.whole());
    (time >= SECOND && ratio(time, whole) >= MIN_EMIT_SHARE).then_some(())?;
    let slowest = *rows(context, &EMITTED).first()?;
    let text = format!(
        "Emitting JavaScript or declaration files takes {}. The slowest file to transform is {}, at {}.",
        part_of(time, whole),
        quoted_path(slowest.name),
        sum(slowest.stats.total)
    );
    let finding = Finding::new("Writing the output is slow.", text, Link::to(SECTION.id, EMITTED.id));
    Some(finding.warning().costing(ratio(time, whole)).with("name", slowest.name).with("time", time))
}

fn unfinished(context: Context<'_>) -> Option<Finding> {
    let trace = context.trace;
    let is_cut = trace.problems.count("truncated") > 0;
    let is_whole = *trace.problems.load_state() == tracedrop_trace::LoadState::Whole;
    let mut begins = trace.unfinished.iter().filter(|begin| begin.time <= context.range.end && is_whole && !is_cut);
    let begin = begins.find(|begin| trace.name_of(begin.label) == CHECK_FILE)?;
    let path = trace.arguments.text("path", begin.file_offset, &trace.names)?;
    let text = format!(
        "The trace ends while tsc is type checking {}. That suggests that tsc crashed, ran out of memory or was stopped there.",
        quoted(path)
    );
    let title = format!("tsc never finished checking {}.", quoted_file(path));
    Some(Finding::new(title, text, Link::to("spans", "spans.unfinished")).warning().with("name", path))
}
