//! Reads any number of files as one trace: each is unpacked, then imported at once or held for its set.

use std::io::{self, ErrorKind, Read};
use std::sync::Arc;

use tracedrop_trace::{OUT_OF_MEMORY, ProblemKind, Severity, Trace};

use crate::collected::{Collected, is_system_litter};
use crate::pump::pump;
use crate::set_format::{HeldFile, SET_FORMATS};
use crate::unpack::allowance::Allowance;
use crate::unpack::archive::{Archive, Content, Visit, archive_of, visit_stored_tar, visit_streamed_tar, visit_zip};
use crate::unpack::layers::{has_layer, unpacked};
use crate::unpack::stored::{Buffered, Slice};
use crate::{FileImport, Files, HEAD_BYTES, ImportError, LoadError, Options, Stored};

const MOST_FILES: usize = 100_000;
const MOST_NESTED_ARCHIVES: usize = 3;
const MOST_BUFFERED_BYTES: u64 = 2 << 30;

const CUT_ARCHIVE: ProblemKind = ProblemKind {
    id: "truncated",
    severity: Severity::Lost,
    text: "The packed data is cut short, so what followed is missing. Copy or download the file again.",
};

const DAMAGED_ARCHIVE: ProblemKind = ProblemKind {
    id: "damaged",
    severity: Severity::Lost,
    text: "The packed data is damaged, so what was unpacked may be wrong and what followed is missing. \
           Copy or download the file again.",
};

const TOO_LARGE: &str = "needs more memory than the tab has; the tracedrop command has no such limit";
const TOO_EARLY: &str = "is packed, but cut or damaged before its first event; copy or download it again";

/// Collects files, then assembles them.
pub struct Loader {
    collected: Collected,
    held: Vec<HeldFile>,
    files: Files,
    threads: usize,
    has_room: fn() -> bool,
    file_count: usize,
    buffered_bytes: u64,
    allowance: Allowance,
    /// How many archives the file at hand is inside.
    depth: usize,
    /// A limit that the drop as a whole has passed.
    refusal: Option<LoadError>,
}

impl Loader {
    /// A loader with no files yet.
    pub fn new(options: Options) -> Loader {
        let collected = Collected::new(options);
        Loader {
            collected,
            held: Vec::new(),
            files: Files::default(),
            threads: 1,
            has_room: || true,
            file_count: 0,
            buffered_bytes: 0,
            allowance: Allowance::new(),
            depth: 0,
            refusal: None,
        }
    }

    /// Parses large files on this many threads, where their format allows.
    pub fn with_threads(self, threads: usize) -> Loader {
        Loader { threads, ..self }
    }

    /// Stops reading, and marks the trace as partial, once `has_room` says that memory is running out.
    pub fn within_memory(self, has_room: fn() -> bool) -> Loader {
        Loader { has_room, ..self }
    }

    /// What it keeps.
    pub fn options(&self) -> &Options {
        &self.collected.options
    }

    /// Refuses a drop of too many files, before any is read.
    pub fn check_count(files: usize) -> Result<(), LoadError> {
        if files > MOST_FILES { Err(LoadError::TooManyFiles) } else { Ok(()) }
    }

    /// Whether a file that starts with `head` may be [pushed](Loader::begin). Any other is opened or read.
    pub fn can_push(name: &str, head: &[u8]) -> bool {
        !has_layer(head) && archive_of(head).is_none() && !is_wanted_by_a_set(name, head)
    }

    /// Reads a file of any kind, in place where it can.
    pub fn open(&mut self, name: &str, file: Arc<dyn Stored>) {
        self.remember(name, Arc::clone(&file));
        self.allowance.earn(file.size());
        self.take(name, Content::Stored(Slice::whole(file)));
    }

    /// Says where a file that is pushed can be read again.
    pub fn remember(&mut self, name: &str, file: Arc<dyn Stored>) {
        self.files.0.push((name.to_owned(), Slice::whole(file)));
    }

    /// The files that were opened or remembered.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// Reads a file of any kind from a stream. What must be read out of order is buffered.
    pub fn read(&mut self, name: &str, reader: &mut impl Read) {
        self.take(name, Content::Stream(&mut self.allowance.earning(reader)));
    }

    /// Starts a file for the caller to push and then [end](Loader::end).
    pub fn begin(&self, name: &str) -> FileImport {
        FileImport::new(name, self.collected.next_source(), Arc::clone(&self.collected.options))
    }

    /// Ends the file that was begun last.
    pub fn end(&mut self, file: FileImport) {
        self.collected.keep(&file.name.clone(), file.finish());
    }

    /// Ends a file of which only `bytes` were pushed, because memory is running out.
    pub fn end_early(&mut self, file: FileImport, bytes: u64) {
        self.end_at(file, &OUT_OF_MEMORY, bytes);
    }

    /// Notes that files are left unread, because memory is running out.
    pub fn give_up(&mut self, next: &str) {
        self.collected.problems.describe(&OUT_OF_MEMORY, None, format!("The first file left out is {next}."));
    }

    /// Notes a file that could not be opened.
    pub fn fail(&mut self, name: &str, cause: io::Error) {
        self.collected.keep(name, Err(cause.into()));
    }

    /// The trace of all files that could be used.
    pub fn finish(mut self) -> Result<Trace, LoadError> {
        if let Some(refusal) = self.refusal {
            return Err(refusal);
        }
        SET_FORMATS.iter().for_each(|format| (format.read)(&mut self.held, &mut self.collected));
        for HeldFile { name, bytes } in std::mem::take(&mut self.held) {
            self.import(&name, &mut bytes.reader());
        }
        self.collected.into_trace()
    }

    fn take(&mut self, name: &str, content: Content<'_>) {
        self.file_count += 1;
        self.refusal = self.refusal.take().or(Loader::check_count(self.file_count).err());
        if self.refusal.is_some() || is_system_litter(name) {
            return;
        }
        let before = (self.collected.next_source(), self.held.len());
        let outcome = match content {
            Content::Stored(file) => self.take_stored(name, file),
            Content::Stream(stream) => self.take_stream(name, stream),
            Content::Unreadable(cause) => Err(cause),
        };
        if self.allowance.is_spent() {
            self.refusal = Some(LoadError::Inflates { name: name.to_owned() });
        }
        let Err(cause) = outcome else { return };
        match packing_problem(&cause) {
            Some(kind) if *kind == OUT_OF_MEMORY => self.give_up(name),
            Some(_) if before == (self.collected.next_source(), self.held.len()) => {
                self.collected.keep(name, Err(ImportError::Unusable(TOO_EARLY.to_owned())));
            }
            Some(kind) => self.collected.problems.describe(kind, None, format!("It is in {name}.")),
            None => self.collected.keep(name, Err(cause)),
        }
    }

    fn take_stored(&mut self, name: &str, file: Slice) -> Result<(), ImportError> {
        let mut head = Vec::new();
        file.copy(0, HEAD_BYTES, &mut head)?;
        match archive_of(&head) {
            Some(Archive::Zip) => self.enter(name, |visit| visit_zip(&file, visit)),
            Some(Archive::Tar) => self.enter(name, |visit| Ok(visit_stored_tar(&file, visit)?)),
            None if !has_layer(&head) && is_wanted_by_a_set(name, &head) => {
                self.held.push(HeldFile { name: name.to_owned(), bytes: file });
                Ok(())
            }
            None => self.take_stream(name, &mut file.reader()),
        }
    }

    fn take_stream(&mut self, name: &str, stream: &mut dyn Read) -> Result<(), ImportError> {
        let (head, content) = unpacked(Box::new(stream), &self.allowance)?;
        let mut content = Guarded(content, self.has_room);
        match archive_of(&head) {
            Some(Archive::Tar) => self.enter(name, |visit| Ok(visit_streamed_tar(&mut content, visit)?)),
            None if !is_wanted_by_a_set(name, &head) => {
                self.import(name, &mut content);
                Ok(())
            }
            Some(Archive::Zip) | None => {
                let mut buffered = Buffered::default();
                let outcome = buffered.fill(content.take(MOST_BUFFERED_BYTES + 1 - self.buffered_bytes));
                self.buffered_bytes += buffered.size();
                if self.buffered_bytes > MOST_BUFFERED_BYTES {
                    self.refusal = Some(LoadError::TooMuchToBuffer { name: name.to_owned() });
                } else if outcome.is_ok() || buffered.size() > 0 {
                    self.take_stored(name, Slice::whole(Arc::new(buffered)))?;
                }
                Ok(outcome?)
            }
        }
    }

    /// Takes every file that `list` finds in an archive.
    fn enter(
        &mut self,
        name: &str,
        list: impl FnOnce(Visit<'_>) -> Result<(), ImportError>,
    ) -> Result<(), ImportError> {
        if self.depth == MOST_NESTED_ARCHIVES {
            return Err(ImportError::Nested);
        }
        self.depth += 1;
        let outcome = list(&mut |path, content| {
            self.take(&format!("{name}/{path}"), content);
            self.refusal.is_none()
        });
        self.depth -= 1;
        outcome
    }

    fn import(&mut self, name: &str, content: &mut dyn Read) {
        let (mut file, mut offset) = (self.begin(name), 0);
        let Err(cause) = pump(content, &mut file, &mut offset, self.threads).map_err(ImportError::from) else {
            return self.end(file);
        };
        let Some(kind) = packing_problem(&cause) else { return self.collected.keep(name, Err(cause)) };
        self.end_at(file, kind, offset);
    }

    fn end_at(&mut self, file: FileImport, kind: &ProblemKind, offset: u64) {
        let name = &file.name.clone();
        let result = file.finish().map(|mut fragments| {
            if *kind == OUT_OF_MEMORY {
                // The file itself is whole.
                fragments.iter_mut().for_each(|fragment| fragment.problems.remove(&["truncated", "unterminated"]));
            }
            let place = fragments[0].place(offset);
            fragments[0].problems.record(kind, place);
            fragments
        });
        let fault = if *kind == OUT_OF_MEMORY { TOO_LARGE } else { TOO_EARLY };
        self.collected.keep(name, result.map_err(|_| ImportError::Unusable(fault.to_owned())));
    }
}

/// Asks after unpacking, since one read of a file can become a thousand times as much.
struct Guarded<R>(R, fn() -> bool);

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1() { self.0.read(buffer) } else { Err(ErrorKind::OutOfMemory.into()) }
    }
}

fn is_wanted_by_a_set(name: &str, head: &[u8]) -> bool {
    SET_FORMATS.iter().any(|format| (format.wants)(name, head))
}

/// Tells a decoder's complaint about its data from a failure to read at all.
fn packing_problem(cause: &ImportError) -> Option<&'static ProblemKind> {
    let ImportError::Io(error) = cause else { return None };
    match error.kind() {
        ErrorKind::OutOfMemory => Some(&OUT_OF_MEMORY),
        ErrorKind::UnexpectedEof => Some(&CUT_ARCHIVE),
        ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::Other => Some(&DAMAGED_ARCHIVE),
        _ => None,
    }
}
