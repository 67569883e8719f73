//! What was lost, repaired or left unread?

use tracedrop_report::{Block, Column, Finding, Link, ProblemSummary, Table, cells};
use tracedrop_trace::Problem;

use crate::blocks::losses::{introduction, partial_summary, problem_summaries, problem_summary};
use crate::rule::{Rule, Severity};
use crate::topic::{SectionSpec, Topic};
use crate::{Analyzer, Context};

pub const TOPIC: Topic = Topic::new(&[SECTION], &[LOST]);

const LOST: Rule = Rule::many("data.lost", Severity::LostData, findings).fires_when(|| {
    "A file is cut short or damaged, its producer reports a loss, or some records could not be read. \
     The finding says where, and what to do where something can be done."
        .to_owned()
});

const SECTION: SectionSpec = SectionSpec::new("problems", "Problems", applies, blocks);

const TABLE: &str = "problems.all";

fn applies(analyzer: &Analyzer) -> bool {
    !problem_summaries(analyzer.trace()).is_empty()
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
    let table =
        Table::new(TABLE, "Problems", columns).described("This table covers the whole trace, whatever the range.");
    vec![table.with_rows(rows).wrapped().into()]
}

fn findings(context: Context<'_>) -> Vec<Finding> {
    let trace = context.trace;
    let losses = trace.problems.ranked().into_iter().filter(|problem| problem.kind.spoils_numbers());
    let finding = |title: &str, introduction: String, it: ProblemSummary| {
        let finding = Finding::new(title, introduction + &it.message, Link::to(SECTION.id, TABLE)).warning();
        finding.with("kind", it.kind).with("count", it.count)
    };
    let losses = losses.map(|problem| match problem.kind.id {
        "crashed" => finding("The program crashed.", String::new(), problem_summary(trace, problem)),
        _ => finding(title(problem), introduction(problem), problem_summary(trace, problem)),
    });
    let partial = partial_summary(trace).map(|it| finding("Only a part of the trace was read.", String::new(), it));
    partial.into_iter().chain(losses).collect()
}

fn title(problem: &Problem) -> &'static str {
    match problem.kind.severity {
        tracedrop_trace::Severity::Lost => "The trace is incomplete.",
        _ => "Some figures of this trace are unreliable.",
    }
}
