//! What was skipped, repaired or left unread, counted by kind.

use crate::{FileOffset, Order};

/// How much a problem matters to the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Data is missing, so totals are too low.
    Lost,
    /// No data is missing, but numbers are wrong.
    Distorted,
    /// The data was odd, and a stated rule dealt with it.
    Repaired,
    /// The file holds something that no analysis uses.
    Unread,
}

/// What a problem's count is a number of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// How often the problem was met. Each time may affect any number of records.
    Occurrence,
    /// Records of any kind.
    Record,
    /// Events.
    Event,
    /// Lines of a log.
    Line,
    /// Garbage collections.
    Collection,
    /// Packets, each with any number of events.
    Packet,
}

/// A kind of problem. Whoever can meet it declares it as a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProblemKind {
    /// The `kind` in the report's JSON.
    pub id: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What a warning calls the instances, such as `dropped events`. Empty if the problem spoils no number.
    pub title: &'static str,
    /// What the count is a number of.
    pub unit: Unit,
    /// Cause, effect and remedy, in sentences.
    pub text: &'static str,
}

impl ProblemKind {
    /// A problem of [`Severity::Lost`].
    pub const fn lost(id: &'static str, title: &'static str, text: &'static str) -> ProblemKind {
        ProblemKind { id, severity: Severity::Lost, title, unit: Unit::Occurrence, text }
    }

    /// A problem of [`Severity::Distorted`].
    pub const fn distorted(id: &'static str, title: &'static str, text: &'static str) -> ProblemKind {
        ProblemKind { severity: Severity::Distorted, ..ProblemKind::lost(id, title, text) }
    }

    /// A problem of [`Severity::Repaired`].
    pub const fn repaired(id: &'static str, text: &'static str) -> ProblemKind {
        ProblemKind { severity: Severity::Repaired, ..ProblemKind::lost(id, "", text) }
    }

    /// A problem of [`Severity::Unread`].
    pub const fn unread(id: &'static str, text: &'static str) -> ProblemKind {
        ProblemKind { severity: Severity::Unread, ..ProblemKind::lost(id, "", text) }
    }

    /// The loss of a file's end.
    pub const fn truncated(text: &'static str) -> ProblemKind {
        ProblemKind::lost("truncated", "files cut short", text)
    }

    /// The loss of bytes that make no sense.
    pub const fn damaged(text: &'static str) -> ProblemKind {
        ProblemKind::lost("damaged", "damaged parts", text)
    }

    /// The loss of records that lack something.
    pub const fn skipped(text: &'static str) -> ProblemKind {
        ProblemKind::lost("skipped", "skipped records", text).counting(Unit::Record)
    }

    /// This kind, with a count that is a number of `unit`.
    pub const fn counting(self, unit: Unit) -> ProblemKind {
        ProblemKind { unit, ..self }
    }

    /// Whether data is missing or numbers are wrong.
    pub fn spoils_numbers(&self) -> bool {
        self.severity <= Severity::Distorted
    }
}

/// A producer wrote something that its importer recognises as a record, but cannot interpret.
pub const UNKNOWN_RECORD: ProblemKind = ProblemKind::lost(
    "unknown_record",
    "unknown records",
    "Records of a kind that tracedrop does not understand were left out, so totals may be too low.",
)
.counting(Unit::Record);

/// A tracer's buffers were full.
pub const LOST_EVENTS: ProblemKind = ProblemKind::lost(
    "lost_events",
    "dropped events",
    "The tracer dropped events because its buffers were full, so counts and totals are too low. \
     Record again with larger buffers or fewer events.",
)
.counting(Unit::Event);

/// The tracer says that it dropped events, but not how many.
pub const LOST_UNCOUNTED_EVENTS: ProblemKind = LOST_EVENTS.counting(Unit::Occurrence);

/// The most bytes of a record that a problem quotes.
const MAX_QUOTED_BYTES: usize = 160;

/// All problems of one kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The kind.
    pub kind: ProblemKind,
    /// How often it was met.
    pub count: u64,
    /// The earliest offset at which it was met.
    pub first: Option<FileOffset>,
    /// A sentence about the first instance. May be empty.
    pub detail: String,
}

/// Whether all of the files were read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum LoadState {
    /// Reading went on to the end.
    #[default]
    Whole,
    /// Memory ran out, though nothing need be wrong with the files.
    Partial {
        /// Where reading stopped, if that was inside a file.
        stopped_at: Option<FileOffset>,
        /// The first file that was not begun.
        unread_file: Option<String>,
    },
}

/// The problems of a trace, and the state of its load.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problems {
    all: Vec<Problem>,
    load_state: LoadState,
}

impl Problems {
    /// Counts one instance.
    pub fn record(&mut self, kind: &ProblemKind, file_offset: impl Into<Option<FileOffset>>) {
        self.record_many(kind, 1, file_offset);
    }

    /// Counts any number of instances.
    pub fn record_many(&mut self, kind: &ProblemKind, count: u64, first: impl Into<Option<FileOffset>>) {
        self.add(Problem { kind: *kind, count, first: first.into(), detail: String::new() });
    }

    /// Counts one instance, with a sentence about it.
    pub fn describe(&mut self, kind: &ProblemKind, file_offset: impl Into<Option<FileOffset>>, detail: String) {
        self.add(Problem { kind: *kind, count: 1, first: file_offset.into(), detail });
    }

    /// Counts one instance, and quotes the start of `record` as the example if it is the earliest instance.
    pub fn quote(&mut self, kind: &ProblemKind, file_offset: FileOffset, record: &[u8]) {
        let is_earliest = !self.all.iter().any(|known| known.kind == *kind && known.first <= Some(file_offset));
        if !is_earliest {
            return self.record(kind, file_offset);
        }
        let start = String::from_utf8_lossy(&record[..record.len().min(MAX_QUOTED_BYTES)]);
        let ellipsis = if record.len() > MAX_QUOTED_BYTES { "…" } else { "" };
        self.describe(kind, file_offset, format!("Example: “{}{ellipsis}”.", start.trim()));
    }

    /// Adds a problem to those of its kind, unless its count is zero.
    pub fn add(&mut self, problem: Problem) {
        if problem.count == 0 {
            return;
        }
        let Some(known) = self.all.iter_mut().find(|known| known.kind == problem.kind) else {
            return self.all.push(problem);
        };
        known.count = known.count.saturating_add(problem.count);
        if problem.first < known.first {
            (known.first, known.detail) = (problem.first, problem.detail);
        }
    }

    /// Adds all of `other`.
    pub fn merge(&mut self, other: Problems) {
        other.all.into_iter().for_each(|problem| self.add(problem));
        if let LoadState::Partial { stopped_at, unread_file } = other.load_state {
            self.mark_partial(stopped_at, unread_file);
        }
    }

    /// Notes that memory ran out. The first offset and the first file that are named hold.
    pub fn mark_partial(&mut self, offset: Option<FileOffset>, file: Option<String>) {
        self.load_state = match std::mem::take(&mut self.load_state) {
            LoadState::Whole => LoadState::Partial { stopped_at: offset, unread_file: file },
            LoadState::Partial { stopped_at, unread_file } => {
                LoadState::Partial { stopped_at: stopped_at.or(offset), unread_file: unread_file.or(file) }
            }
        };
    }

    /// Whether all of the files were read.
    pub fn load_state(&self) -> &LoadState {
        &self.load_state
    }

    /// The gravest first, then in file order.
    pub fn ranked(&self) -> Vec<&Problem> {
        let mut ranked: Vec<_> = self.all.iter().collect();
        ranked.order_by_key(|problem| (problem.kind.severity, problem.first, problem.kind.id));
        ranked
    }

    /// Forgets the kinds with these ids.
    pub fn remove(&mut self, ids: &[&str]) {
        self.all.retain(|problem| !ids.contains(&problem.kind.id));
    }

    /// Whether data is missing or numbers are wrong.
    pub fn has_losses(&self) -> bool {
        self.load_state != LoadState::Whole || self.all.iter().any(|problem| problem.kind.spoils_numbers())
    }

    /// How often the kind with this id was met.
    pub fn count(&self, id: &str) -> u64 {
        self.all.iter().filter(|problem| problem.kind.id == id).map(|problem| problem.count).sum()
    }
}
