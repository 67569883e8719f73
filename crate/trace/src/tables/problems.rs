//! What was skipped, repaired or left unread, counted by kind.

use crate::FileOffset;

/// How much a problem matters to the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Data is missing, so totals are too low.
    Lost,
    /// The data was odd, and a stated rule dealt with it.
    Repaired,
    /// The file holds something that no analysis uses.
    Unread,
}

/// A kind of problem. Whoever can meet it declares it as a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProblemKind {
    /// The `kind` in the report's JSON.
    pub id: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// Cause, effect and remedy, in sentences.
    pub text: &'static str,
}

/// Reading stopped early, though nothing is wrong with the files.
pub const OUT_OF_MEMORY: ProblemKind = ProblemKind {
    id: "partial",
    severity: Severity::Lost,
    text: "This report is partial: the tab's memory ran out, so the rest of the trace was not read. \
           The tracedrop command has no such limit.",
};

/// A producer wrote something that its importer recognises as a record, but cannot interpret.
pub const UNKNOWN_RECORD: ProblemKind = ProblemKind {
    id: "unknown_record",
    severity: Severity::Lost,
    text: "Records of a kind that tracedrop does not understand were left out, so totals may be too low.",
};

/// The most bytes of a record that a problem quotes.
const MAX_QUOTED_BYTES: usize = 160;

/// All problems of one kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The kind.
    pub kind: ProblemKind,
    /// How often it was met.
    pub count: u64,
    /// The earliest place at which it was met.
    pub first: Option<FileOffset>,
    /// A sentence about the first instance. May be empty.
    pub detail: String,
}

/// The problems of a trace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problems(Vec<Problem>);

impl Problems {
    /// Counts one instance.
    pub fn record(&mut self, kind: &ProblemKind, file_offset: FileOffset) {
        self.add(Problem { kind: *kind, count: 1, first: Some(file_offset), detail: String::new() });
    }

    /// Counts one instance, with a sentence about it.
    pub fn describe(&mut self, kind: &ProblemKind, file_offset: impl Into<Option<FileOffset>>, detail: String) {
        self.add(Problem { kind: *kind, count: 1, first: file_offset.into(), detail });
    }

    /// Counts one instance, and quotes the start of `record` as the example if it is the earliest instance.
    pub fn quote(&mut self, kind: &ProblemKind, file_offset: FileOffset, record: &[u8]) {
        let is_earliest = !self.0.iter().any(|known| known.kind == *kind && known.first <= Some(file_offset));
        if !is_earliest {
            return self.record(kind, file_offset);
        }
        let start = String::from_utf8_lossy(&record[..record.len().min(MAX_QUOTED_BYTES)]);
        let ellipsis = if record.len() > MAX_QUOTED_BYTES { "…" } else { "" };
        self.describe(kind, file_offset, format!("Example: “{}{ellipsis}”.", start.trim()));
    }

    /// Adds a problem to those of its kind, unless its count is zero.
    pub fn add(&mut self, problem: Problem) {
        if problem.count == 0 { return; }
let Some(known) = self.0.iter_mut().find(|known| known.kind == problem.kind) else {
            return self.0.push(problem);
        };
        known.count = known.count.saturating_add(problem.count);
        if problem.first < known.first {
            (known.first, known.detail) = (problem.first, problem.detail);
        }
    }

    /// Adds all of `other`.
    pub fn merge(&mut self, other: Problems) {
        other.0.into_iter().for_each(|problem| self.add(problem));
    }

    /// The gravest first, then in file order.
    pub fn ranked(&self) -> Vec<&Problem> {
        let mut ranked: Vec<_> = self.0.iter().collect();
        ranked.sort_by_key(|problem| (problem.kind.severity, problem.first, problem.kind.id));
        ranked
    }

    /// Forgets the kinds with these ids.
    pub fn remove(&mut self, ids: &[&str]) {
        self.0.retain(|problem| !ids.contains(&problem.kind.id));
    }

    /// Whether data is missing.
    pub fn has_losses(&self) -> bool {
        self.0.iter().any(|problem| problem.kind.severity == Severity::Lost)
    }

    /// How often the kind with this id was met.
    pub fn count(&self, id: &str) -> u64 {
        self.0.iter().filter(|problem| problem.kind.id == id).map(|problem| problem.count).sum()
    }
}
