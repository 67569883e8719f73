//! The outcome of each file so far. A file that cannot be used is an error only if no other can.

use std::sync::Arc;

use tracedrop_trace::{Fragment, ProblemKind, Problems, Severity, SourceId, Trace, assemble};

use crate::unpack::base_name;
use crate::{ImportError, LoadError, Options};

const UNUSED_FILE: ProblemKind =
    ProblemKind { id: "unused_file", severity: Severity::Unread, text: "Files that are not traces were left out." };

const REFUSED_FILE: ProblemKind =
    ProblemKind { id: "refused_file", severity: Severity::Lost, text: "Files that could not be read were left out." };

#[derive(Default)]
pub struct Collected {
    pub options: Arc<Options>,
    /// Those that belong to no fragment, such as an archive's.
    pub problems: Problems,
    fragments: Vec<Fragment>,
    failures: Vec<(String, ImportError)>,
}

impl Collected {
    pub fn new(options: Options) -> Collected {
        Collected { options: Arc::new(options), ..Collected::default() }
    }

    /// The id for the fragment that is kept next.
    pub fn next_source(&self) -> SourceId {
        SourceId::new(self.fragments.len())
    }

    pub fn keep(&mut self, name: &str, result: Result<Vec<Fragment>, ImportError>) {
        match result {
            Ok(fragments) => {
                for mut fragment in fragments {
                    fragment.source.name = name.to_owned();
                    self.fragments.push(fragment);
                }
            }
            Err(_) if is_system_litter(name) => {}
            Err(cause) => self.failures.push((name.to_owned(), cause)),
        }
    }

    pub fn into_trace(mut self) -> Result<Trace, LoadError> {
        if self.fragments.is_empty() {
            let count = self.failures.len();
            return Err(match self.failures.drain(..).next() {
                None => LoadError::NoFiles,
                Some((name, cause)) if count == 1 => LoadError::File { name, cause },
                Some((name, cause)) => LoadError::AllFiles { count, name, cause },
            });
        }
        let mut trace = assemble(self.fragments);
        trace.problems.merge(self.problems);
        for (name, cause) in self.failures {
            let kind = if matches!(cause, ImportError::Unusable(_) | ImportError::SavedReport(_)) {
                &UNUSED_FILE
            } else {
                &REFUSED_FILE
            };
            trace.problems.describe(kind, None, format!("{name} {cause}."));
        }
        Ok(trace)
    }
}

/// Files that a desktop leaves in folders, which nobody meant to include.
pub fn is_system_litter(path: &str) -> bool {
    let name = base_name(path);
    matches!(name, ".DS_Store" | "Thumbs.db" | "desktop.ini") || name.starts_with("._")
}
