//! Says in words what was lost, repaired or left unread.

use tracedrop_report::{Block, ProblemSummary, counted, grouped, shortened};
use tracedrop_trace::{FileOffset, LoadState, Problem, Severity, Trace, Unit};

const PARTIAL: &str = "This report is partial: the tab's memory ran out, so the rest of the trace was not read. \
                       The tracedrop command has no such limit.";

/// The trace's problems, the gravest first.
pub fn problem_summaries(trace: &Trace) -> Vec<ProblemSummary> {
    let problems = trace.problems.ranked().into_iter().map(|problem| problem_summary(trace, problem));
    partial_summary(trace).into_iter().chain(problems).collect()
}

pub fn problem_summary(trace: &Trace, problem: &Problem) -> ProblemSummary {
    let severity = match problem.kind.severity {
        Severity::Lost | Severity::Distorted => "lost",
        Severity::Repaired => "repaired",
        Severity::Unread => "unread",
    };
    let message = [problem.kind.text, &shortened(&problem.detail, 400)].join(" ");
    let counts_records = matches!(problem.kind.unit, Unit::Record | Unit::Event | Unit::Line | Unit::Collection);
    ProblemSummary {
        counts_lost_records: counts_records && problem.kind.spoils_numbers(),
        ..summary(trace, problem.kind.id, severity, problem.count, message.trim_end(), problem.first)
    }
}

/// A report lists a partial load among its problems.
pub fn partial_summary(trace: &Trace) -> Option<ProblemSummary> {
    let LoadState::Partial { stopped_at, unread_file } = trace.problems.load_state() else { return None };
    let detail = unread_file.as_ref().map(|name| format!(" The first file left out is {}.", shortened(name, 400)));
    Some(summary(trace, "partial", "lost", 1, &format!("{PARTIAL}{}", detail.unwrap_or_default()), *stopped_at))
}

fn summary(
    trace: &Trace,
    kind: &str,
    severity: &str,
    count: u64,
    text: &str,
    first: Option<FileOffset>,
) -> ProblemSummary {
    let file = first.map(|first| trace.sources[first.source().index()].name.clone());
    let (offset, mut message) = (first.map(FileOffset::offset), text.to_owned());
    if let Some((file, offset)) = file.as_ref().zip(offset) {
        let lead = if count > 1 { "The first is at" } else { "At" };
        let of_file = if trace.sources.len() > 1 { format!(" of {file}") } else { String::new() };
        message += &format!(" {lead} byte {}{of_file}.", grouped(offset as i64));
    }
    ProblemSummary {
        kind: kind.to_owned(),
        severity: severity.to_owned(),
        count,
        counts_lost_records: false,
        message,
        file,
        offset,
    }
}

/// A warning for each kind of loss, to stand above the numbers that it spoils.
pub fn beside_numbers(trace: &Trace) -> Vec<Block> {
    let losses = trace.problems.ranked().into_iter().filter(|problem| problem.kind.severity == Severity::Lost);
    let counts = losses.map(|problem| format!("{}: {}", problem.kind.title, grouped(problem.count as i64)));
    let partial = partial_summary(trace).map(|_| "the tab's memory ran out".to_owned());
    let counts = partial.into_iter().chain(counts).collect::<Vec<_>>().join(", ");
    let blame = if trace.switches.is_empty() || !trace.io.iter().any(|log| log.has_calls) {
        ""
    } else {
        " After a loss, a call may be put down to the wrong thread."
    };
    let text = format!("Data is missing ({counts}), so these numbers are too low.{blame}");
    (!counts.is_empty()).then(|| Block::warning(text)).into_iter().collect()
}

/// The sentence that says how much was lost, if anything was.
pub fn introduction(problem: &Problem) -> String {
    let noun = match problem.kind.unit {
        _ if problem.kind.severity != Severity::Lost => return String::new(),
        Unit::Occurrence | Unit::Record if problem.count == 1 => return "Data was lost. ".to_owned(),
        Unit::Occurrence | Unit::Record => return format!("Data was lost {}. ", counted(problem.count, "time")),
        Unit::Event => "event",
        Unit::Line => "line",
        Unit::Collection => "collection",
        Unit::Packet => "packet",
    };
    format!("Data was lost: {}. ", counted(problem.count, noun))
}

#[cfg(test)]
mod tests {
    use tracedrop_trace::{LOST_EVENTS, ProblemKind, UNKNOWN_RECORD};

    use super::*;

    const MIXED_UP: ProblemKind = ProblemKind::distorted("mixed_up", "mixed lines", "Rates are wrong.");

    fn trace_with(problems: &[(ProblemKind, u64)]) -> Trace {
        let mut trace = Trace::default();
        for (kind, count) in problems {
            trace.problems.record_many(kind, *count, None);
        }
        trace
    }

    fn warning(trace: &Trace) -> String {
        format!("{:?}", beside_numbers(trace))
    }

    #[test]
    fn the_warning_names_losses_by_title() {
        let trace = trace_with(&[(LOST_EVENTS, 1200), (ProblemKind::truncated("It is cut."), 1), (MIXED_UP, 1)]);
        let expected = "Data is missing (dropped events: 1,200, files cut short: 1), so these numbers are too low.";
        assert!(warning(&trace).contains(expected), "{}", warning(&trace));
    }

    #[test]
    fn only_a_loss_is_introduced_as_one_and_in_its_unit() {
        for (kind, count, expected) in [
            (LOST_EVENTS, 12, "Data was lost: 12 events. "),
            (UNKNOWN_RECORD, 3, "Data was lost 3 times. "),
            (UNKNOWN_RECORD, 1, "Data was lost. "),
            (MIXED_UP, 1, ""),
        ] {
            assert_eq!(introduction(trace_with(&[(kind, count)]).problems.ranked()[0]), expected);
        }
        assert_eq!(problem_summaries(&trace_with(&[(MIXED_UP, 1)]))[0].severity, "lost");
    }

    #[test]
    fn a_partial_load_is_listed_as_the_first_problem() {
        let mut trace = trace_with(&[(LOST_EVENTS, 1)]);
        for name in ["b.json", "c.json"] {
            trace.problems.mark_partial(None, Some(name.to_owned()));
        }
        let first = &problem_summaries(&trace)[0];
        assert_eq!((first.kind.as_str(), first.severity.as_str()), ("partial", "lost"));
        assert_eq!(first.message, format!("{PARTIAL} The first file left out is b.json."));
        assert!(warning(&trace).contains("(the tab's memory ran out, dropped events: 1)"));
    }
}
