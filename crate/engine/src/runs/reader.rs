//! Reads one side of a comparison. The caller reads the files that it asks for, and hands over the loader.

use tracedrop_analysis::compare::RunSummary;
use tracedrop_import::{ImportError, LoadError, Loader};
use tracedrop_report::Query;

use super::READING;
use super::entries::{Entry, entries, pattern, shared_folder};
use super::side::Side;
use super::survey::{self, Decision, Traits};
use crate::{Engine, Opened};

/// If this many entries are unlike each other, the others are not looked at one by one.
const ENTRIES_TO_SURVEY: usize = 8;

/// How the entries of a folder are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// Each entry is a run.
    Runs,
    /// The entries are the parts of one run.
    OneRun,
}

/// Reads each entry alone and keeps its summary, until the entries turn out to be the parts of one run.
pub struct SideReader {
    name: String,
    query: Query,
    entries: Vec<Entry>,
    /// The name of each file.
    names: Vec<String>,
    all_files: Vec<usize>,
    /// How many entries have been read.
    position: usize,
    decision: Option<Decision>,
    is_forced: bool,
    traits: Vec<Traits>,
    runs: Vec<RunSummary>,
    saved: Vec<RunSummary>,
    failures: Vec<(String, LoadError)>,
    side: Side,
    is_done: bool,
}

impl Reading {
    /// The value of the control that asks for this reading.
    pub fn value(self) -> &'static str {
        if self == Reading::Runs { "runs" } else { "one" }
    }

    /// The reading that the user has asked for.
    pub fn chosen(query: &Query) -> Option<Reading> {
        [Reading::Runs, Reading::OneRun].into_iter().find(|it| query.choice(READING) == Some(it.value()))
    }
}

impl SideReader {
    /// Without a `reading`, the content decides.
    pub fn new(names: &[impl AsRef<str>], reading: Option<Reading>, query: &Query) -> SideReader {
        let entries = entries(names);
        let sure = reading.or((entries.len() < 2).then_some(Reading::OneRun));
        SideReader {
            name: shared_folder(names).trim_end_matches('/').to_owned(),
            query: Query { range: None, ..query.clone() },
            names: names.iter().map(|name| name.as_ref().to_owned()).collect(),
            all_files: (0..names.len()).collect(),
            position: 0,
            decision: sure.map(|reading| Decision { reading, doubt: None }),
            is_forced: reading.is_some(),
            traits: Vec::new(),
            runs: Vec::new(),
            saved: Vec::new(),
            failures: Vec::new(),
            side: Side { is_folder: entries.len() > 1, ..Side::default() },
            is_done: false,
            entries,
        }
    }

    /// The positions of the files to read next, as one trace. `None` once the side is whole.
    pub fn wanted(&self) -> Option<&[usize]> {
        (!self.is_done).then(|| if self.reads_all() { &self.all_files[..] } else { &self.entries[self.position].files })
    }

    /// Whether the files that are wanted are all files.
    pub fn reads_all(&self) -> bool {
        self.entries.len() < 2 || self.decision.is_some_and(|it| it.reading == Reading::OneRun)
    }

    /// Takes the loader that has read the wanted files.
    pub fn take(&mut self, loader: Loader) -> Result<(), LoadError> {
        if self.reads_all() {
            self.is_done = true;
            return self.take_all(loader);
        }
        let name = self.entries[self.position].name.clone();
        self.position += 1;
        match Opened::new(loader) {
            Ok(Opened::Trace(engine)) => self.take_run(name, engine),
            Ok(Opened::Saved(report)) => match RunSummary::of_saved(&report, &self.query) {
                Ok(run) => self.saved.push(named(run, &name)),
                // The output of an earlier comparison may lie in the folder.
                Err(_) if report.baseline.is_some() || report.source.runs.is_some() => {}
                Err(fault) => self
                    .failures
                    .push((name.clone(), LoadError::File { name, cause: ImportError::Damaged(fault.to_owned()) })),
            },
            Err(failure) => self.failures.push((name, failure)),
        }
        if self.position == self.entries.len() && !self.reads_all() && self.descend().is_none() {
            self.end_survey()?;
        }
        Ok(())
    }

    /// The side, once no more files are wanted.
    pub fn finish(self) -> Side {
        Side { doubt: self.decision.and_then(|it| it.doubt), ..self.side }
    }

    fn take_all(&mut self, loader: Loader) -> Result<(), LoadError> {
        let name = self.entries.first().map_or(String::new(), |entry| entry.name.clone());
        match Opened::new(loader)? {
            Opened::Trace(engine) => {
                // An archive is one entry, whatever it holds.
                let is_told = self.is_forced && self.decision.is_some_and(|it| it.reading == Reading::OneRun);
                self.side.hidden_repeats =
                    survey::repeats_within(engine.trace()).filter(|_| self.entries.len() == 1 && !is_told);
                self.side.name = engine.source().name.clone();
                self.side.engine = Some(engine);
            }
            Opened::Saved(report) => {
                let refusal = |fault: &str| LoadError::File {
                    name: name.clone(),
                    cause: ImportError::Unusable(fault.to_owned()),
                };
                self.side.runs = vec![named(RunSummary::of_saved(&report, &self.query).map_err(refusal)?, &name)];
                self.side.name = name;
            }
        }
        Ok(())
    }

    fn take_run(&mut self, name: String, mut engine: Box<Engine>) {
        self.traits.push(Traits::of(&name, engine.trace()));
        self.runs.push(named(engine.summary(&self.query), &name));
        self.side.argument_keys = engine
            .keys_if_argument_is_absent(&self.query)
            .filter(|_| self.runs.len() == 1 || self.side.argument_keys.is_some());
        if self.decision.is_none() {
            let early = (self.runs.len() == ENTRIES_TO_SURVEY).then(|| survey::decide(&self.traits, &self.runs));
            let is_unlike = early.is_some_and(|it| it.reading == Reading::OneRun && it.doubt.is_none());
            if is_unlike || survey::shows_parts(&self.traits, &self.runs) {
                self.decision = Some(Decision { reading: Reading::OneRun, doubt: None });
            }
        }
        if self.position == self.entries.len() && !self.reads_all() {
            self.side.engine = Some(engine);
        }
    }

    /// Starts again with the entries of a subfolder, if all traces lie in it and only stray files lie beside it.
    fn descend(&mut self) -> Option<()> {
        let [only] = &self.runs[..] else { return None };
        let files = &self.entries.iter().find(|it| it.name == only.source.name && it.files.len() > 1)?.files;
        // An unreadable entry that is numbered like the subfolder is a lost run.
        let is_stray = |it: &(String, _)| !self.is_lost(it) && pattern(&it.0) != pattern(&only.source.name);
        (self.saved.is_empty() || !self.is_forced).then_some(())?;
        self.failures.iter().all(is_stray).then_some(())?;
        let mut inner = entries(&files.iter().map(|&file| &self.names[file]).collect::<Vec<_>>());
        inner.iter_mut().flat_map(|entry| &mut entry.files).for_each(|file| *file = files[*file]);
        (self.entries, self.position, self.side.engine) = (inner, 0, None);
        (self.traits, self.runs, self.saved, self.failures) = Default::default();
        Some(())
    }

    fn is_lost(&self, (name, failure): &(String, LoadError)) -> bool {
        let ending = |name: &str| name.rsplit_once('.').map(|it| it.1.to_owned());
        match failure {
            LoadError::File { cause, .. } | LoadError::AllFiles { cause, .. } => match cause {
                ImportError::Unusable(_) => false,
                ImportError::Empty | ImportError::Unidentified(_) => {
                    self.runs.iter().any(|run| ending(&run.source.name) == ending(name))
                }
                _ => true,
            },
            _ => true,
        }
    }

    fn end_survey(&mut self) -> Result<(), LoadError> {
        let sure = |reading| Decision { reading, doubt: None };
        // A report that lies beside traces is most likely a report of those traces.
        if self.is_forced || self.runs.is_empty() {
            self.runs.append(&mut self.saved);
        }
        let decision = self.decision.unwrap_or_else(|| match (self.traits.len(), self.runs.len()) {
            (0, 1..) => sure(Reading::Runs),
            (2.., _) => survey::decide(&self.traits, &self.runs),
            _ => sure(Reading::OneRun),
        });
        self.decision = Some(decision);
        if decision.reading == Reading::OneRun {
            self.side.engine = None;
            return Ok(());
        }
        if self.runs.is_empty() {
            let worst = self.failures.iter().position(|it| self.is_lost(it)).unwrap_or(0);
            return Err(self.failures.drain(..).nth(worst).map_or(LoadError::NoFiles, |it| it.1));
        }
        self.side.lost = self.failures.iter().filter(|it| self.is_lost(it)).map(|it| it.1.to_string()).collect();
        self.side.name =
            if self.name.is_empty() { format!("{} and others", self.runs[0].source.name) } else { self.name.clone() };
        (self.side.runs, self.is_done) = (std::mem::take(&mut self.runs), true);
        Ok(())
    }
}

fn named(mut run: RunSummary, name: &str) -> RunSummary {
    name.clone_into(&mut run.source.name);
    run
}
