//! What was lost, repaired or left unread?

use tracedrop_report::{Block, Column, Finding, Link, ProblemSummary, Table, cells, counted, grouped, shortened};
use tracedrop_trace::{OUT_OF_MEMORY, Problem, Severity, Trace};

use crate::topic::{self, Rule, SectionSpec, Topic};
use crate::{Analyzer, Context};

pub const TOPIC: Topic = Topic::new(&[SECTION], &[Rule::many("data.lost", topic::Severity::MissingData, findings)]);

pub const SECTION: SectionSpec = SectionSpec::new("problems", "Problems", applies, blocks);

const TABLE: &str = "problems.all";

fn applies(analyzer: &Analyzer) -> bool {
    !analyzer.trace().problems.ranked().is_empty()
}

/// The trace's problems, the gravest first.
pub fn problem_summaries(trace: &Trace) -> Vec<ProblemSummary> {
    let summary = |problem: &Problem| ProblemSummary {
        kind: problem.kind.id.to_owned(),
        severity: severity(problem).to_owned(),
        count: problem.count,
        message: message(trace, problem),
        file: problem.first.map(|file_offset| trace.sources[file_offset.source().index()].name.clone()),
        offset: problem.first.map(|file_offset| file_offset.offset()),
    };
    trace.problems.ranked().into_iter().map(summary).collect()
}

fn severity(problem: &Problem) -> &'static str {
    match problem.kind.severity {
        Severity::Lost => "lost",
        Severity::Repaired => "repaired",
        Severity::Unread => "unread",
    }
}

fn message(trace: &Trace, problem: &Problem) -> String {
    let position = problem.first.map(|file_offset| {
        let lead = if problem.count > 1 { "The first is at" } else { "At" };
        let file = &trace.sources[file_offset.source().index()].name;
        let file = if trace.sources.len() > 1 { format!(" of {file}") } else { String::new() };
        format!("{lead} byte {}{file}.", grouped(file_offset.offset() as i64))
    });
    let sentences = [problem.kind.text.to_owned(), shortened(&problem.detail, 400), position.unwrap_or_default()];
    sentences.into_iter().filter(|sentence| !sentence.is_empty()).collect::<Vec<_>>().join(" ")
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let columns = vec![
        Column::text("severity", "Effect")
            .help("lost: totals are too low. repaired: a stated rule was applied. unread: no analysis uses it."),
        Column::text("kind", "Kind"),
        Column::count("count", "Count"),
        Column::text("message", "What happened"),
    ];
    let problems = problem_summaries(context.trace).into_iter();
    let rows = problems.map(|problem| cells![problem.severity, problem.kind, problem.count, problem.message]);
    let table = Table::new(TABLE, "Problems", columns).described("In the whole trace, whatever the range.");
    vec![table.with_rows(rows).wrapped().into()]
}

/// A warning for each kind of loss, to stand above the numbers that it spoils.
pub fn beside_numbers(trace: &Trace) -> Vec<Block> {
    let losses = trace.problems.ranked().into_iter().filter(|problem| problem.kind.severity == Severity::Lost);
    let counts = losses.map(|problem| match problem.kind {
        OUT_OF_MEMORY => "the tab's memory ran out".to_owned(),
        kind => format!("{}: {}", kind.id.replace('_', " "), grouped(problem.count as i64)),
    });
    let counts = counts.collect::<Vec<_>>().join(", ");
    let blame = if trace.switches.is_empty() || !trace.io.iter().any(|log| log.has_calls) {
        ""
    } else {
        " After a loss, a call may be put down to the wrong thread."
    };
    let text = format!("Data is missing ({counts}), so these numbers are too low.{blame}");
    (!counts.is_empty()).then(|| Block::warning(text)).into_iter().collect()
}

fn findings(context: Context<'_>) -> Vec<Finding> {
    let ranked = context.trace.problems.ranked();
    let losses = ranked.into_iter().filter(|problem| problem.kind.severity == Severity::Lost).take(2);
    let finding = |problem: &Problem| {
        let amount = match problem.kind.id.rsplit('_').next() {
            Some(things @ ("events" | "packets" | "lines" | "collections")) => {
                format!(": {}", counted(problem.count, things.trim_end_matches('s')))
            }
            _ if problem.count > 1 => format!(" {}", counted(problem.count, "time")),
            _ => String::new(),
        };
        let lead = if problem.kind == OUT_OF_MEMORY { String::new() } else { format!("Data was lost{amount}. ") };
        let text = lead + &message(context.trace, problem);
        Finding::new(text, Link::to(SECTION.id, TABLE))
            .warning()
            .with("kind", problem.kind.id)
            .with("count", problem.count)
    };
    losses.map(finding).collect()
}
