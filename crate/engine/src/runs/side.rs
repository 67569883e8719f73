//! The runs of one side, and the reports that compare sides.

use std::borrow::Cow;
use std::collections::BTreeSet;

use tracedrop_analysis::compare::{self, Comparison, Gate, RunSummary};
use tracedrop_report::{Finding, Link, Query, Report, SourceSummary};

use crate::Engine;
use crate::choices::in_words;

/// One run with its trace, or the summaries of any number of runs.
#[derive(Default)]
pub struct Side {
    /// What the reports call it.
    pub name: String,
    /// Why its folder might have to be read the other way, as a clause.
    pub doubt: Option<&'static str>,
    /// The trace of the only run, or perhaps of the last run.
    pub(crate) engine: Option<Box<Engine>>,
    /// Empty if `engine` is the only run.
    pub(crate) runs: Vec<RunSummary>,
    /// Whether it has several entries, so that there are two ways to read it.
    pub(crate) is_folder: bool,
    /// A sentence on each run that could not be read.
    pub(super) lost: Vec<String>,
    /// How many runs seem to lie in what was read as one run.
    pub(super) hidden_repeats: Option<usize>,
    /// The keys that the summarised runs have, if none has the argument that they are grouped by.
    pub(super) argument_keys: Option<BTreeSet<String>>,
}

impl From<Engine> for Side {
    fn from(engine: Engine) -> Side {
        Side { name: engine.source().name.clone(), engine: Some(engine.into()), ..Side::default() }
    }
}

impl Side {
    /// Whether it was read as several runs.
    pub fn is_repeated(&self) -> bool {
        self.runs.len() > 1
    }

    /// The keys that its spans have, if none has the argument that `query` groups by.
    pub fn keys_if_argument_is_absent(&self, query: &Query) -> Option<BTreeSet<String>> {
        match &self.engine {
            Some(engine) if self.runs.is_empty() => engine.keys_if_argument_is_absent(query),
            _ => self.argument_keys.clone(),
        }
    }

    /// Keeps only the summaries.
    pub fn free_trace(&mut self, query: &Query) {
        self.argument_keys = self.keys_if_argument_is_absent(query);
        self.runs = self.summaries(query).into_owned();
        self.engine = None;
    }

    /// Adds the runs of a later side.
    pub fn append(&mut self, mut later: Side, query: &Query) {
        later.free_trace(query);
        if let [only] = &mut later.runs[..] {
            only.source.name.clone_from(&later.name);
        }
        self.argument_keys = later.argument_keys.filter(|_| self.runs.is_empty() || self.argument_keys.is_some());
        self.runs.append(&mut later.runs);
        self.lost.append(&mut later.lost);
    }

    fn summaries(&mut self, query: &Query) -> Cow<'_, [RunSummary]> {
        match &mut self.engine {
            Some(engine) if self.runs.is_empty() => Cow::Owned(vec![engine.summary(query)]),
            _ => Cow::Borrowed(&self.runs),
        }
    }

    fn only_trace(&mut self) -> Option<&mut Engine> {
        self.engine.as_deref_mut().filter(|_| self.runs.is_empty())
    }

    pub(crate) fn source(&self) -> SourceSummary {
        let mut sources: Vec<_> = self.runs.iter().map(|run| &run.source).collect();
        sources.extend(self.engine.iter().filter(|_| self.runs.is_empty()).map(|engine| engine.source()));
        let mut durations: Vec<_> = sources.iter().map(|source| source.duration_ns).collect();
        let mut problems = Vec::<tracedrop_report::ProblemSummary>::new();
        for problem in sources.iter().flat_map(|source| &source.problems) {
            match problems.iter_mut().find(|known| known.kind == problem.kind) {
                Some(known) => known.count = known.count.saturating_add(problem.count),
                None => problems.push(problem.clone()),
            }
        }
        SourceSummary {
            name: self.name.clone(),
            files: sources.iter().fold(0, |sum, source| source.files.saturating_add(sum)),
            runs: Some(sources.len()),
            events: sources.iter().fold(0, |sum, source| source.events.saturating_add(sum)),
            duration_ns: tracedrop_analysis::median(&mut durations).unwrap_or(0),
            problems,
            ..sources[0].clone()
        }
    }

    /// What a reader must know about how the files were read.
    fn cautions(&self, section: &str) -> Vec<Finding> {
        let finding = |rule: &str, title: &str, text: String| Finding {
            rule: rule.to_owned(),
            weight: 2.0,
            ..Finding::new(title, text, Link::to_section(section)).warning()
        };
        let name = &self.name;
        let lost = self.lost.first().map(|first| {
            let found =
                finding("data.lost", "A run could not be read.", format!("{first} The figures leave that run out."));
            found.with("count", self.lost.len())
        });
        let reading = if self.is_repeated() { "repeated runs" } else { "the parts of one run" };
        let doubt = self.doubt.map(|doubt| {
            let found = finding(
                "data.reading",
                "A folder can be read in two ways.",
                format!("“{name}” was read as {reading}. That is a guess: {doubt}."),
            );
            found.advising(
                "Say which it is: with --runs or --one-run in the command, or under “Read folders as” in the page.",
            )
        });
        let hidden = self.hidden_repeats.map(|count| {
            let text = format!(
                "“{name}” holds {count} files that look like repeated runs, but an archive is read as one run."
            );
            finding("data.reading", "An archive may hold several runs.", text)
                .advising("Unpack the archive, and give its folder.")
        });
        [lost, doubt, hidden].into_iter().flatten().collect()
    }
}

/// The comparison of a baseline with another side, and what a limit on growth is checked against.
pub fn compare_sides([before, after]: [&mut Side; 2], query: &Query) -> (Report, Gate) {
    let query = &Query { range: None, ..query.clone() };
    let Comparison { findings, section, mut gate } = match (before.only_trace(), after.only_trace()) {
        (Some(before), Some(after)) => after.compared_with(before, query),
        _ => compare::compare([&before.summaries(query), &after.summaries(query)], query),
    };
    gate.faults.extend(before.lost.iter().chain(&after.lost).cloned());
    let counts = [&before, &after].map(|side| side.hidden_repeats.unwrap_or(1));
    if counts[0] != counts[1] {
        gate.faults.push("An archive seems to hold repeated runs, and their sum follows their number. Unpack the archive and give its folder, or give --one-run.".to_owned());
    }
    let findings = [before.cautions(&section.id), after.cautions(&section.id), findings].concat();
    (
        Report {
            baseline: Some(before.source()),
            choices: in_words(query),
            findings,
            ..Report::new(after.source(), vec![section])
        },
        gate,
    )
}

/// The trend of a side's runs, in their order.
pub fn trend_of(side: &mut Side, query: &Query) -> Report {
    let (findings, section) = compare::trend(&side.summaries(&Query { range: None, ..query.clone() }), query);
    Report {
        choices: in_words(query),
        findings: [side.cautions(&section.id), findings].concat(),
        ..Report::new(side.source(), vec![section])
    }
}
