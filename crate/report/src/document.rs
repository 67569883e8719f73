//! The report: findings, and sections of blocks. Its JSON form is a public interface.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Cell, Chart, Control, Link, Range, Table, Unit, counted};

/// An answer to a query.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    /// The version of this layout.
    pub version: u32,
    /// What was read.
    pub source: SourceSummary,
    /// In a comparison, the run that `source` is compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<SourceSummary>,
    /// The chosen range, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    /// The filters, the grouping and the other choices that the figures depend on, each in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// Those on missing data, then the verdict, then the others.
    pub findings: Vec<Finding>,
    /// The Summary, then the most specific.
    pub sections: Vec<Section>,
}

impl Report {
    /// The `version` of the reports that this release writes.
    pub const VERSION: u32 = 1;

    /// Of a whole trace, without findings.
    pub fn new(source: SourceSummary, sections: Vec<Section>) -> Report {
        Report {
            version: Report::VERSION,
            source,
            baseline: None,
            range: None,
            choices: Vec::new(),
            findings: Vec::new(),
            sections,
        }
    }

    /// The trace's name, or those of both runs of a comparison.
    pub fn title(&self) -> String {
        self.baseline.iter().map(|baseline| format!("{} → ", baseline.name)).collect::<String>() + &self.source.name
    }

    /// Lines on what was read, on the range, and on the other choices.
    pub fn subtitles(&self) -> Vec<String> {
        let facts = |source: &SourceSummary| source.facts().join(" · ");
        let sources = match &self.baseline {
            Some(baseline) => {
                let side = |title, side: &SourceSummary| format!("{title}: {} · {}", side.name, facts(side));
                vec![side("Before", baseline), side("After", &self.source)]
            }
            None => vec![facts(&self.source)],
        };
        let range = self.range.map(|range| format!("Range: {}", range.describe()));
        sources.into_iter().chain(range).chain(self.choices.iter().cloned()).collect()
    }

    /// Every table, in order.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.sections.iter().flat_map(Section::tables)
    }

    /// The value of a control, if the report has the control and it has a value.
    pub fn choice(&self, control: &str) -> Option<&str> {
        self.controls().find(|it| it.id == control).map(Control::value).filter(|value| !value.is_empty())
    }

    /// Every control, in order.
    pub fn controls(&self) -> impl Iterator<Item = &Control> + Clone {
        let blocks = self.sections.iter().flat_map(|section| &section.blocks);
        blocks.filter_map(|block| if let Block::Control(control) = block { Some(control) } else { None })
    }

    /// The table with this id.
    pub fn table(&self, id: &str) -> Option<&Table> {
        self.tables().find(|table| table.id == id)
    }
}

/// What was read.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SourceSummary {
    /// The file's name, or what the files have in common.
    pub name: String,
    /// The id of the format that most events are in.
    pub format: String,
    /// What people call that format.
    pub format_title: String,
    /// The program that wrote the trace, if it is a known one.
    pub producer: Option<String>,
    /// How many files were read.
    pub files: usize,
    /// In a comparison or a trend, how many runs the files were read as. `duration_ns` is then that of the median run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<usize>,
    /// How many records they hold.
    pub events: u64,
    /// Whether the files hold only sampled stacks. A record is then not an event, and may stand for many samples.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_profile: bool,
    /// The time in the first file that became zero. Text, because it can pass 2^53.
    pub origin_ns: String,
    /// From the first event to the last.
    pub duration_ns: i64,
    /// What was skipped, repaired or left unread.
    pub problems: Vec<ProblemSummary>,
}

impl SourceSummary {
    /// Format, producer, size and length, as short phrases.
    pub fn facts(&self) -> Vec<String> {
        let (files, duration) = (counted(self.files as u64, "file"), Unit::Ns.format(self.duration_ns as f64));
        let (files, duration) = match self.runs {
            Some(runs @ 2..) => (counted(runs as u64, "repeated run"), format!("a median of {duration}")),
            Some(_) => (format!("{files}, read as the parts of one run"), duration),
            None => (files, duration),
        };
        let (files, duration) = ((self.files > 1).then_some(files), (self.duration_ns > 0).then_some(duration));
        let facts = [
            Some(self.format_title.clone()),
            self.producer.clone().filter(|producer| !self.format_title.starts_with(producer)),
            files,
            (!self.is_profile && self.runs < Some(2)).then(|| counted(self.events, "event")),
            duration,
        ];
        facts.into_iter().flatten().collect()
    }
}

/// All problems of one kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ProblemSummary {
    /// A stable id.
    pub kind: String,
    /// `lost`, `repaired` or `unread`.
    pub severity: String,
    /// How often it was met.
    pub count: u64,
    /// Whether this is a loss whose `count` is the number of lost records. Any other loss is of unknown size.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub counts_lost_records: bool,
    /// Cause, effect, remedy and position.
    pub message: String,
    /// The file in which it was first met.
    pub file: Option<String>,
    /// Where in that file, in decoded bytes.
    pub offset: Option<u64>,
}

/// A diagnosis: what is wrong, how that is known, and what to do next.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Finding {
    /// The id of the rule that made the finding, such as `gc.time_paused`. Reports of release 0.1.0 have none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub rule: String,
    /// The finding in one short sentence. Reports of release 0.1.0 have none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// The evidence, in sentences that name their subject.
    pub text: String,
    /// The next step, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    /// The raw values behind the text, by name. Times are nanoseconds, and shares are fractions of 1.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(feature = "typescript", tsify(type = "Record<string, string | number | null>"))]
    pub figures: BTreeMap<String, Cell>,
    /// Ranks findings. It is 2 for missing data, and 1 for a failure or an all-clear. Otherwise it is the share of the
    /// trace that the finding explains, but no more than the weight of the finding before.
    pub weight: f64,
    /// Whether it warns.
    pub tone: Tone,
    /// Leads to the evidence.
    pub link: Link,
}

impl Finding {
    /// A plain finding without figures.
    pub fn new(title: impl Into<String>, text: String, link: Link) -> Finding {
        let (rule, title, figures) = (String::new(), title.into(), BTreeMap::new());
        Finding { rule, title, text, advice: None, figures, weight: 0.0, tone: Tone::Plain, link }
    }

    /// The title for a text that has no colour to show a warning by. It is empty if there is no title.
    pub(crate) fn headline(&self) -> String {
        let is_marked = self.tone == Tone::Warning && !self.title.is_empty();
        format!("{}{}", if is_marked { "Warning: " } else { "" }, self.title)
    }

    /// Sets the next step.
    pub fn advising(self, advice: &str) -> Finding {
        Finding { advice: Some(advice.to_owned()), ..self }
    }

    /// Adds one of the values behind the text.
    #[inline(never)]
    pub fn with(mut self, name: &str, value: impl Into<Cell>) -> Finding {
        self.figures.insert(name.to_owned(), value.into());
        self
    }

    /// Sets the share of the trace that the finding explains.
    #[inline(never)]
    pub fn costing(self, share: f64) -> Finding {
        Finding { weight: share, ..self }
    }

    /// Makes the finding a warning.
    pub fn warning(self) -> Finding {
        Finding { tone: Tone::Warning, ..self }
    }

    /// Makes the finding a warning if `is_alarming`.
    pub fn warning_if(self, is_alarming: bool) -> Finding {
        if is_alarming { self.warning() } else { self }
    }
}

/// Whether a sentence informs or warns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    /// States a fact.
    Plain,
    /// Something is wrong with the run or with its trace.
    Warning,
}

/// The answer to one question.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Section {
    /// What `--section` takes.
    pub id: String,
    /// The title of the section.
    pub title: String,
    /// The blocks of the section, from top to bottom.
    pub blocks: Vec<Block>,
}

impl Section {
    /// The id of the section that shows the verdict.
    pub const SUMMARY: &str = "summary";

    /// The tables of the section, in order.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.blocks.iter().filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None })
    }

    /// The table that stands for the section: the first that is not a row of headline figures.
    pub fn main_table(&self) -> Option<&Table> {
        self.tables().find(|table| table.layout != crate::Layout::Figures).or_else(|| self.tables().next())
    }
}

/// One piece of a section.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Block {
    /// Typed columns of raw values.
    Table(Table),
    /// A picture of series or distributions.
    Chart(Chart),
    /// A choice that the user can change.
    Control(Control),
    /// A sentence.
    Note(Note),
    /// Output to copy.
    Text(Preformatted),
}

/// A sentence, such as what was not recorded and how to record it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Note {
    /// The sentence.
    pub text: String,
    /// Whether it warns.
    pub tone: Tone,
    /// With this, it is a button, which only the page shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<Link>,
}

/// Output whose layout matters, such as a replaced tool's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Preformatted {
    /// Unique in the report.
    pub id: String,
    /// The title above the text.
    pub title: String,
    /// The name to save it under.
    pub file_name: String,
    /// The output.
    pub text: String,
}

impl Block {
    /// The output of a replaced tool, which can be copied or saved under `file_name`.
    pub fn output(id: &str, title: &str, file_name: &str, output: &[u8]) -> Block {
        let [id, title, file_name] = [id, title, file_name].map(str::to_owned);
        Block::Text(Preformatted { id, title, file_name, text: String::from_utf8_lossy(output).into_owned() })
    }

    /// A note that informs.
    pub fn note(text: impl Into<String>) -> Block {
        Block::Note(Note { text: text.into(), tone: Tone::Plain, link: None })
    }

    /// A button.
    pub fn action(text: impl Into<String>, link: Link) -> Block {
        Block::Note(Note { text: text.into(), tone: Tone::Plain, link: Some(link) })
    }

    /// A note that warns.
    pub fn warning(text: impl Into<String>) -> Block {
        Block::Note(Note { text: text.into(), tone: Tone::Warning, link: None })
    }
}

impl From<Table> for Block {
    fn from(table: Table) -> Block {
        Block::Table(table)
    }
}

impl From<Chart> for Block {
    fn from(chart: Chart) -> Block {
        Block::Chart(chart)
    }
}

impl From<Control> for Block {
    fn from(control: Control) -> Block {
        Block::Control(control)
    }
}
