//! The outcome of each file so far. A file that cannot be used is an error only if no other can.

pub mod duplicates;
mod left_out;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use tracedrop_trace::{Fragment, Problem, ProblemKind, Problems, SourceId, Trace, assemble};

use crate::file_set_format::Destination;
use crate::unpack::{base_name, set_name};
use crate::{ImportError, LoadError, Options};
use duplicates::{Duplicate, Fingerprint};
use left_out::{TraceNames, naming};

const UNUSED_FILE: ProblemKind = ProblemKind::unread("unused_file", "Files that are not traces were left out.");
const REFUSED_FILE: ProblemKind =
    ProblemKind::lost("refused_file", "unreadable files", "Files that could not be read were left out.");
const DUPLICATE_FILE: ProblemKind =
    ProblemKind::repaired("duplicate_file", "Copies of other files were left out, so that no trace counts twice.");

/// The problems with which an importer says that its bytes end too soon.
pub const EARLY_END_PROBLEMS: &[&str] = &["truncated", "unterminated"];

const ONLY_TYPES: &str = "is tsc's list of types, which holds no times; open it together with the trace.json beside it";
const NO_WHOLE_TRACE: &str = "before any trace in it can be read; copy or download it again";

#[derive(Default)]
pub struct Outcomes {
    pub options: Arc<Options>,
    /// The problems that belong to no fragment.
    pub problems: Problems,
    pub duplicates: Vec<Duplicate>,
    /// The name and the JSON of the last saved report, which is also among the files that gave no trace.
    pub saved_report: Option<(String, Vec<u8>)>,
    /// Each fragment has the name of its file or set.
    fragments: Vec<(String, Fragment)>,
    failures: Vec<(String, ImportError)>,
    originals: BTreeMap<Fingerprint, String>,
    /// The key is the name of the last file that the archive gave.
    broken_archives: BTreeMap<String, BrokenArchive>,
}

/// An archive, or a packed file of a set, that could not be read to its end.
struct BrokenArchive {
    name: String,
    kind: ProblemKind,
}

impl Destination for Outcomes {
    fn options(&self) -> &Options {
        &self.options
    }

    fn next_source(&self) -> SourceId {
        SourceId::new(self.fragments.len())
    }

    fn keep(&mut self, name: &str, result: Result<Vec<Fragment>, ImportError>) {
        match result {
            Ok(fragments) => {
                for mut fragment in fragments {
                    let label = &fragment.source.name;
                    fragment.source.name = if label.is_empty() { name.to_owned() } else { format!("{name} ({label})") };
                    self.fragments.push((name.to_owned(), fragment));
                }
            }
            Err(_) if is_system_litter(name) => {}
            Err(cause) => self.failures.push((name.to_owned(), cause)),
        }
    }
}

impl Outcomes {
    pub fn new(options: Options) -> Outcomes {
        Outcomes { options: Arc::new(options), ..Outcomes::default() }
    }

    /// Keeps a file's result, unless an earlier trace had the same content.
    pub fn keep_once(&mut self, name: &str, content: Option<Fingerprint>, result: Result<Vec<Fragment>, ImportError>) {
        if let Some(content) = content.filter(|_| result.is_ok()) {
            if let Some(original) = self.originals.get(&content) {
                return self.duplicates.push(Duplicate { copy: name.to_owned(), original: original.clone() });
            }
            self.originals.insert(content, name.to_owned());
        }
        self.keep(name, result);
    }

    /// Notes that an archive breaks off in or after `last_file`. An archive around it that breaks there replaces it.
    pub fn break_off(&mut self, archive: &str, last_file: &str, kind: &ProblemKind) {
        self.broken_archives.insert(last_file.to_owned(), BrokenArchive { name: archive.to_owned(), kind: *kind });
    }

    pub fn take_lone_report(&mut self) -> Option<(String, Vec<u8>)> {
        let [(only_file, _)] = &self.failures[..] else { return None };
        let is_alone = self.fragments.is_empty() && self.broken_archives.is_empty();
        self.saved_report.take_if(|(name, _)| is_alone && name == only_file)
    }

    pub fn into_trace(mut self) -> Result<Trace, LoadError> {
        self.count_each_break_once();
        if self.fragments.iter().all(|(_, fragment)| !fragment.types.is_empty()) {
            for (name, _) in std::mem::take(&mut self.fragments) {
                self.failures.push((name, ImportError::Unusable(ONLY_TYPES.to_owned())));
            }
        }
        let names = TraceNames::new(self.fragments.iter().map(|(name, _)| name.as_str()));
        let (mut lost, unused): (Vec<_>, Vec<_>) =
            self.failures.into_iter().partition(|(name, cause)| names.is_lost(name, cause));
        if self.fragments.is_empty() {
            if let Some(BrokenArchive { name, kind }) = self.broken_archives.into_values().next() {
                let fault = if kind.id == "truncated" { "cut short" } else { "damaged" };
                let cause = ImportError::Damaged(format!("is {fault} {NO_WHOLE_TRACE}"));
                return Err(LoadError::File { name, cause });
            }
            lost.extend(unused);
            let count = lost.len();
            return Err(match lost.into_iter().next() {
                None => LoadError::NoFiles,
                Some((name, cause)) if count == 1 => LoadError::File { name, cause },
                Some((name, cause)) => LoadError::AllFiles { count, name, cause },
            });
        }
        let mut trace = assemble(self.fragments.into_iter().map(|(_, fragment)| fragment).collect());
        trace.problems.merge(self.problems);
        for BrokenArchive { name, kind } in self.broken_archives.into_values() {
            trace.problems.describe(&kind, None, format!("It is in {name}."));
        }
        for (kind, failures) in [(REFUSED_FILE, lost), (UNUSED_FILE, unused)] {
            if let Some((name, cause)) = failures.first() {
                let names = failures.iter().map(|(name, _)| name.as_str()).collect_vec();
                trace.problems.add(problem_of_files(kind, &names, &format!("{name} {cause}.")));
            }
        }
        if let Some(Duplicate { copy, original }) = self.duplicates.first() {
            let names = self.duplicates.iter().map(|duplicate| duplicate.copy.as_str()).collect_vec();
            let example = format!("{copy} has the same content as {original}.");
            trace.problems.add(problem_of_files(DUPLICATE_FILE, &names, &example));
        }
        Ok(trace)
    }

    /// The last file of a broken archive ends too soon as well, but that is the same loss.
    fn count_each_break_once(&mut self) {
        self.failures.retain(|(name, _)| !self.broken_archives.contains_key(name));
        // A set is named after a folder above its files, or after their common stem.
        let mut kinds = BTreeMap::new();
        for (last_file, archive) in &self.broken_archives {
            kinds.insert(last_file.clone(), archive.kind);
            if let Some((set, _)) = set_name(last_file) {
                kinds.insert(set, archive.kind);
            }
            for (end, _) in last_file.match_indices('/') {
                kinds.insert(last_file[..end].to_owned(), archive.kind);
            }
        }
        for (name, fragment) in &mut self.fragments {
            if let Some(kind) = kinds.get(name) {
                fragment.problems.remove(EARLY_END_PROBLEMS);
                fragment.problems.remove(&[kind.id]);
            }
        }
    }
}

fn problem_of_files(kind: ProblemKind, names: &[&str], example: &str) -> Problem {
    Problem { kind, count: names.len() as u64, first: None, detail: naming(names) + example }
}

/// Files that a desktop leaves in folders, which nobody meant to include.
pub fn is_system_litter(path: &str) -> bool {
    let name = base_name(path);
    matches!(name, ".DS_Store" | "Thumbs.db" | "desktop.ini") || name.starts_with("._")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_follows_the_name_of_its_file() {
        let mut fragments = vec![Fragment::new(SourceId::new(0), "log"), Fragment::new(SourceId::new(1), "log")];
        fragments[1].source.name = "api-1".to_owned();
        let mut outcomes = Outcomes::default();
        outcomes.keep("compose.log", Ok(fragments));
        let names = outcomes.into_trace().unwrap().sources.into_iter().map(|source| source.name).collect_vec();
        assert_eq!(names, ["compose.log", "compose.log (api-1)"]);
    }
}
