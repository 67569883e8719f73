//! Reads any number of files as one trace.

use std::io::{ErrorKind, Read, Seek};
use std::sync::Arc;

use tracedrop_trace::{Fragment, ProblemKind, Severity, SourceId, Trace, assemble};

use crate::unpack::unpacked;
use crate::{FileImport, ImportError, LoadError, Options};

const MOST_FILES: usize = 100_000;
const LARGEST_READ: usize = 1 << 20;

const UNUSED_FILE: ProblemKind =
    ProblemKind { id: "unused_file", severity: Severity::Unread, text: "Files that are not traces were left out." };

const REFUSED_FILE: ProblemKind =
    ProblemKind { id: "refused_file", severity: Severity::Lost, text: "Files that could not be read were left out." };

const CUT_ARCHIVE: ProblemKind = ProblemKind {
    id: "truncated",
    severity: Severity::Lost,
    text: "The compressed data is cut short, so what followed is missing. Copy or download the file again.",
};

const DAMAGED_ARCHIVE: ProblemKind = ProblemKind {
    id: "damaged",
    severity: Severity::Lost,
    text: "The compressed data is damaged, so what was unpacked may be wrong and what followed is missing. \
           Copy or download the file again.",
};

/// Collects files, then assembles them. A file that cannot be used is an error only if no other can.
pub struct Loader {
    options: Arc<Options>,
    fragments: Vec<Fragment>,
    failures: Vec<(String, ImportError)>,
}

impl Loader {
    /// A loader with no files yet.
    pub fn new(options: Options) -> Loader {
        Loader { options: Arc::new(options), fragments: Vec::new(), failures: Vec::new() }
    }

    /// Refuses a drop of too many files, before any is read.
    pub fn check_count(files: usize) -> Result<(), LoadError> {
        if files > MOST_FILES { Err(LoadError::TooManyFiles) } else { Ok(()) }
    }

    /// Reads a whole file, packed or not.
    pub fn read(&mut self, name: &str, reader: &mut (impl Read + Seek)) {
        let mut file = self.begin(name);
        let mut offset = 0;
        let outcome = unpacked(Box::new(reader)).and_then(|mut content| pump(&mut content, &mut file, &mut offset));
        let Err(cause) = outcome else { return self.end(file) };
        let Some(kind) = packing_problem(&cause) else {
            file.fail(cause);
            return self.end(file);
        };
        let result = file.finish().map(|mut fragment| {
            fragment.problems.record(kind, fragment.place(offset));
            fragment
        });
        let too_early = "is compressed, but cut or damaged before its first event; copy or download it again";
        self.keep(name.to_owned(), result.map_err(|_| ImportError::Unusable(too_early.to_owned())));
    }

    /// Starts a file that is not [packed](crate::is_packed), for the caller to push and then [end](Loader::end).
    pub fn begin(&self, name: &str) -> FileImport {
        FileImport::new(name, SourceId::new(self.fragments.len()), Arc::clone(&self.options))
    }

    /// Ends the file that was begun last.
    pub fn end(&mut self, file: FileImport) {
        self.keep(file.name.clone(), file.finish());
    }

    /// Notes a file that could not be opened.
    pub fn fail(&mut self, name: &str, cause: std::io::Error) {
        self.keep(name.to_owned(), Err(cause.into()));
    }

    fn keep(&mut self, name: String, result: Result<Fragment, ImportError>) {
        match result {
            Ok(fragment) => self.fragments.push(fragment),
            Err(_) if is_system_litter(&name) => {}
            Err(cause) => self.failures.push((name, cause)),
        }
    }

    /// The trace of all files that could be used.
    pub fn finish(mut self) -> Result<Trace, LoadError> {
        if self.fragments.is_empty() {
            let count = self.failures.len();
            return Err(match self.failures.drain(..).next() {
                None => LoadError::NoFiles,
                Some((name, cause)) if count == 1 => LoadError::File { name, cause },
                Some((name, cause)) => LoadError::AllFiles { count, name, cause },
            });
        }
        let mut trace = assemble(self.fragments);
        for (name, cause) in self.failures {
            let kind = if matches!(cause, ImportError::Unusable(_)) { &UNUSED_FILE } else { &REFUSED_FILE };
            trace.problems.describe(kind, None, format!("{name} {cause}."));
        }
        Ok(trace)
    }
}

fn pump(content: &mut dyn Read, file: &mut FileImport, offset: &mut u64) -> Result<(), ImportError> {
    let mut buffer = Vec::new();
    while !file.has_failed() {
        // A decoder that meets damage drops what it made in that read, so reads stay small beside what came before.
        buffer.resize((*offset / 16).clamp(512, LARGEST_READ as u64) as usize, 0);
        match content.read(&mut buffer) {
            Ok(0) => break,
            Ok(count) => {
                file.push(&buffer[..count]);
                *offset += count as u64;
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Tells a decoder's complaint about its data from a failure to read at all.
fn packing_problem(cause: &ImportError) -> Option<&'static ProblemKind> {
    let ImportError::Io(error) = cause else { return None };
    match error.kind() {
        ErrorKind::UnexpectedEof => Some(&CUT_ARCHIVE),
        ErrorKind::InvalidInput | ErrorKind::InvalidData => Some(&DAMAGED_ARCHIVE),
        _ => None,
    }
}

/// Files that a desktop leaves in folders, which nobody meant to include.
fn is_system_litter(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    matches!(name, ".DS_Store" | "Thumbs.db" | "desktop.ini") || name.starts_with("._")
}
