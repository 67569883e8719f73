//! What makes the TypeScript compiler slow?

mod checking;
mod packages;
mod type_names;

use std::borrow::Cow;

use itertools::Itertools;
use tracedrop_report::{Block, Column, Finding, Link, Report, Table, counted};
use tracedrop_trace::{FileOffset, SpanId, Trace};

use super::{quoted_path, rows, span_name, table_of_paths, time_and_share, time_bars, time_named};
use crate::Context;
use crate::blocks::Ranking;
use crate::derived::{By, NAMES, SpanTableSpec};
use crate::producers::{TSC, tsc_build};
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::topic::{SectionSpec, Topic};
use crate::wording::sum;
use packages::Origin;

pub const TOPIC: Topic = Topic {
    span_tables: &[&FILES, &EXPRESSIONS, &COMPARISONS, &PARSED, &EMITTED],
    rankings,
    saved_rankings,
    chart: |context| time_bars("Time by phase", Phases::of(context).named().into(), ""),
    key_figures,
    ..Topic::new(&[SECTION], RULES)
};

const RULES: &[Rule] = &[
    Rule::new("data.several_builds", Severity::MissingData, several_builds)
        .fires_when(|| "The names of the traces show that several runs of `tsc -b` wrote them.".to_owned())
        .advising(&["Unless these runs are parts of one build, empty the folder and record again."]),
    checking::UNFINISHED,
    checking::SLOW_FILE,
    checking::SLOW_EXPRESSIONS,
    checking::SLOW_EMIT,
    packages::LIB_CHECK,
    packages::MANY_FILES,
    packages::DUPLICATE,
    Rule::new("tsc.healthy", Severity::AllClear, healthy)
        .fires_when(|| "tsc checked at least one file, and no other rule warns.".to_owned()),
];

const SECTION: SectionSpec = SectionSpec::new("tsc", "Type checking", |analyzer| analyzer.has(&TSC), blocks);

const FILES: SpanTableSpec = SpanTableSpec {
    id: "tsc.files",
    title: "Files by check time",
    noun: "File",
    by: By::Picking(&TSC, |trace, span| path(trace, span, &[CHECK_FILE]).map(Cow::from)),
    measure: "total",
    ..NAMES
};
const EXPRESSIONS: SpanTableSpec = SpanTableSpec {
    id: "tsc.expressions",
    title: "Expressions",
    noun: "Expression",
    by: By::Picking(&TSC, expression),
    measure: "self",
    ..NAMES
};
const COMPARISONS: SpanTableSpec = SpanTableSpec {
    id: "tsc.comparisons",
    title: "Type comparisons",
    noun: "Types",
    by: By::Picking(&TSC, type_names::comparison),
    ..FILES
};
const PARSED: SpanTableSpec = SpanTableSpec {
    id: "tsc.parsed",
    title: "Files by time to parse and bind",
    by: By::Picking(&TSC, |trace, span| path(trace, span, &["createSourceFile", "bindSourceFile"]).map(Cow::from)),
    ..FILES
};
const EMITTED: SpanTableSpec = SpanTableSpec {
    id: "tsc.emitted",
    title: "Files by time to transform for output",
    by: By::Picking(&TSC, |trace, span| path(trace, span, &["transformNodes"]).map(Cow::from)),
    ..FILES
};

/// Even with skipLibCheck, each declaration file has a span, which lasts microseconds.
const MENTION_SHARE: f64 = 0.1;
const CHECK_FILE: &str = "checkSourceFile";
const EXPRESSION_SPANS: &[&str] = &["checkExpression", "checkVariableDeclaration", "checkDeferredNode"];
const NO_TYPES: &str = "To see the names of types, open trace.json together with the types.json beside it.";

fn path<'a>(trace: &'a Trace, span: SpanId, names: &[&str]) -> Option<&'a str> {
    names.contains(&span_name(trace, span)).then(|| TSC.about(trace, span))?
}

fn number(trace: &Trace, event: FileOffset, key: &str) -> Option<u32> {
    trace.arguments.number(key, event).map(|number| number as u32)
}

/// A trace has offsets into a file, and no lines.
fn characters(trace: &Trace, span: SpanId) -> Option<String> {
    let event = trace.spans.file_offset(span);
    Some(format!("characters {} to {}", number(trace, event, "pos")?, number(trace, event, "end")?))
}

fn expression(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    Some(format!("{}, {}", path(trace, span, EXPRESSION_SPANS)?, characters(trace, span)?).into())
}

/// The projects of `--build` all start at zero, and TypeScript 7 has threads, so shares are of the sum of these times.
struct Phases {
    load: i128,
    bind: i128,
    check: i128,
    emit: i128,
}

impl Phases {
    fn of(context: Context<'_>) -> Phases {
        let [program, parse, bind, check, emit] =
            ["createProgram", "createSourceFile", "bindSourceFile", CHECK_FILE, "emit"]
                .map(|name| time_named(context, name));
        Phases { load: program.max(parse), bind, check, emit }
    }

    fn whole(&self) -> i128 {
        self.load + self.bind + self.check + self.emit
    }

    fn named(&self) -> [(&'static str, i128); 4] {
        [("Finding and parsing", self.load), ("Binding", self.bind), ("Checking", self.check), ("Emitting", self.emit)]
    }
}

fn key_figures(context: Context<'_>) -> Option<Table> {
    let times = ["load", "bind", "check", "emit"].into_iter().zip(Phases::of(context).named());
    let mut figures: Vec<_> = times.map(|(id, (title, time))| (Column::time(id, title), time.into())).collect();
    figures.push((Column::count("parsed", "Files parsed"), rows(context, &PARSED).len().into()));
    figures.push((Column::count("checked", "Files checked"), rows(context, &FILES).len().into()));
    Some(Table::figures("tsc.phases", "Phases", figures))
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let sampled = "tsc records only what runs across a multiple of 10 ms, so most short ones are missing.";
    let spread = &["min", "q1", "median", "q3", "p99"];
    let of_files = |spec| table_of_paths(context, spec).without(spread).without(&["self", "count"]);
    let tables = [
        of_files(&FILES).described("A type costs time in the first file that needs it."),
        table_of_paths(context, &EXPRESSIONS).without(spread).described(sampled),
        COMPARISONS.table(context).without(spread).described(sampled),
        type_names::table(context),
        packages::table(context),
        of_files(&PARSED),
        of_files(&EMITTED),
    ];
    let mut blocks = Vec::<Block>::new();
    blocks.extend(key_figures(context).map(Block::from));
    if context.trace.types.is_empty() {
        blocks.push(Block::note(NO_TYPES));
    }
    blocks.extend(tables.into_iter().filter(|it| it.id == FILES.id || !it.rows.is_empty()).map(Block::from));
    blocks
}

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    as_inputs(Ranking::of_tables(context, &[&FILES]))
}

fn saved_rankings(report: &Report) -> Vec<Ranking> {
    as_inputs(Ranking::of_saved_tables(report, &[&FILES]))
}

fn as_inputs(rankings: Vec<Ranking>) -> Vec<Ranking> {
    rankings.into_iter().map(|ranking| Ranking { lists_inputs: true, ..ranking.of_paths() }).collect()
}

fn several_builds(context: Context<'_>) -> Option<Finding> {
    let builds = context.trace.sources.iter().filter_map(|source| tsc_build(&source.name)).unique().count();
    let text = "tsc keeps the traces of earlier builds in its folder. The figures are the sums of all of these builds.";
    let finding = Finding::new(
        format!("The traces are from {builds} runs of tsc."),
        text.to_owned(),
        Link::to_section(SECTION.id),
    );
    (builds > 1).then(|| finding.warning().with("count", builds))
}

fn healthy(context: Context<'_>) -> Option<Finding> {
    let (phases, files) = (Phases::of(context), rows(context, &FILES));
    let (whole, slowest) = (phases.whole(), files.iter().find(|file| Origin::of(file.name) == Origin::Project)?);
    let mut text = format!(
        "No file of the project and no package stands out. Of {}, loading {} takes {} and checking takes {}. \
         The project's slowest file to check is {}, at {}.",
        sum(whole),
        counted(rows(context, &PARSED).len() as u64, "file"),
        time_and_share(phases.load + phases.bind, whole),
        time_and_share(phases.check, whole),
        quoted_path(slowest.name),
        sum(slowest.stats.total),
    );
    let declarations = packages::library_time(&files) + packages::declaration_time(&files);
    let is_notable = ratio(declarations, whole) >= MENTION_SHARE;
    if is_notable {
        let time = sum(declarations);
        text += &format!(" Checking the declaration files of libraries takes {time}, which skipLibCheck would save.");
    }
    let title = if is_notable && declarations * 2 > phases.check {
        "The project's own code is quick to check."
    } else {
        "Nothing stands out in this compilation."
    };
    let finding = Finding::new(title, text, Link::to(SECTION.id, FILES.id));
    Some(finding.with("total", whole).with("check", phases.check).with("slowest", slowest.name))
}
