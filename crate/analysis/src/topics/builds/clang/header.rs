//! Finds the header that costs most, and who includes it.

use tracedrop_report::{Finding, counted};
use tracedrop_trace::{Span, SpanId};

use super::super::{MILLISECOND, part_of, quoted_file, row_bars, rows, subject, time_inside};
use super::includes::{self, HEAVY, Include, MANY_STANDARD};
use super::rules::{MIN_SHARE, condition, is_costly, warning};
use super::{HEADERS, Totals, template};
use crate::Context;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, sum};

const MIN_TIME_PER_PARSE: i128 = 50 * MILLISECOND;
/// The blame passes from a header of the project to a header that it includes, if that has this share of the cost.
const BLAME_SHARE: f64 = 0.7;
const MAX_INCLUDERS: usize = 3;
/// A nested header is mentioned if it has this share of the costly header.
const MENTION_SHARE: f64 = 0.1;

pub const RULE: Rule = Rule::new("clang.headers", Severity::ByCost, costly_header)
        .fires_when(|| {
            format!(
                "{} Each parse takes {} on average. Standard headers count only if they are {}, or if one header includes \
                 {MANY_STANDARD} of them. The finding names the innermost header with {} of the cost, but no header inside a library.",
                condition("Parsing one header, with what it includes,", MIN_SHARE),
                sum(MIN_TIME_PER_PARSE),
                HEAVY.join(", "),
                percent(BLAME_SHARE)
            )
        })
        .advising(&["Include the header only in the source files that need it, and use forward declarations in other \
                     headers. If most files need it, put it in a precompiled header."])
        .showing(|context, finding| row_bars(context, &HEADERS, &subject(finding)));

pub fn costly_header(context: Context<'_>) -> Option<Finding> {
    let (headers, whole) = (rows(context, &HEADERS), Totals::of(context).whole);
    is_costly(headers.first()?.stats.total, whole, MIN_SHARE).then_some(())?;
    let includes = includes::all(context);
    let sums = includes::by_header(&includes);
    let is_heavy = |it: &&Include<'_>| it.avoidable >= MIN_TIME_PER_PARSE * it.count as i128;
    let mut top = sums.iter().filter(is_heavy).max_by_key(|it| it.avoidable)?;
    is_costly(top.avoidable, whole, MIN_SHARE).then_some(())?;
    let costliest_inside = |outer: &Include<'_>| {
        let inside = includes.iter().filter(|it| it.includer == outer.header && it.header != outer.header);
        inside.max_by_key(|it| (it.avoidable, it.total)).filter(|_| !includes::is_library(outer.header))
    };
    let cost = top.avoidable;
    // Headers can include each other, so the descent has a limit.
    for _ in 0..20 {
        let Some(inner) = costliest_inside(top).filter(|it| ratio(it.avoidable, cost) >= BLAME_SHARE) else { break };
        top = sums.iter().find(|it| it.header == inner.header)?;
    }
    let (row, name) = (headers.iter().find(|row| row.name == top.header)?, quoted_file(top.header));
    let mut text = format!(
        "Parsing the header {name} {} takes {} of compiling. It is included by {}.",
        if row.stats.count == 1 { "once".to_owned() } else { counted(row.stats.count as u64, "time") },
        part_of(row.stats.total, whole),
        includers(&includes, top.header)
    );
    if let Some(inner) = costliest_inside(top).filter(|inner| ratio(inner.total, top.total) >= MENTION_SHARE) {
        text += &format!(" Of the headers that it includes, {} takes {}.", quoted_file(inner.header), sum(inner.total));
    } else if let Some(template) = main_template(context, row.stats.slowest) {
        text += &format!(" Most of that time goes to instantiating the template {}.", quoted(&template));
    }
    Some(warning(context, &HEADERS, row, format!("The header {name} is costly to include."), text))
}

/// As in `“a.h”, which is included by 3 source files, such as “b.cc”`. It follows the costliest includes outwards.
fn includers<'a>(includes: &[Include<'a>], mut header: &'a str) -> String {
    let mut names = Vec::new();
    while names.len() < MAX_INCLUDERS {
        let (direct, nested): (Vec<_>, Vec<_>) =
            includes::of_header(includes, header).into_iter().partition(|it| it.is_direct);
        let direct_time = direct.iter().map(|it| it.total).sum();
        if let Some(outer) = nested.first().filter(|outer| outer.total >= direct_time) {
            header = outer.includer;
            names.push(quoted_file(header));
            continue;
        }
        match &direct[..] {
            [] => {}
            [only] => names.push(quoted_file(only.includer)),
            [first, ..] => {
                names.push(format!("{} source files, such as {}", direct.len(), quoted_file(first.includer)))
            }
        }
        break;
    }
    names.join(", which is included by ")
}

/// The template whose longest instantiation takes most of one parse of a header.
fn main_template(context: Context<'_>, parse: SpanId) -> Option<String> {
    let (trace, source) = (context.trace, context.trace.track_of(parse).source);
    let parse = trace.spans.get(parse);
    let tracks = trace.tracks.iter().filter(|track| track.source == source);
    let is_most = |span: &Span| {
        span.start >= parse.start
            && span.end() <= parse.end()
            && time_inside(context, span) * 2 > time_inside(context, parse)
    };
    let mut spans = tracks.flat_map(|track| trace.spans.on(track)).filter(|(_, span)| is_most(span));
    spans.find_map(|(id, _)| template(trace, id)).map(String::from)
}
