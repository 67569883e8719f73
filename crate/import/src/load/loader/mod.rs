//! Reads any number of files as one trace: each is unpacked, then imported at once or held for its set.

mod unpacking;

use std::io::{self, Read};
use std::sync::Arc;

use tracedrop_trace::Trace;

use super::held_files::{is_wanted_by_a_set, must_wait, starts_with_long_stream};
use crate::file_set_format::{Destination, HeldFile, RemainingWork};
use crate::formats::SET_FORMATS;
use crate::formats::linux::ctf;
use crate::limits::MAX_FILES;
use crate::outcomes::Outcomes;
use crate::outcomes::duplicates::remove_copies;
use crate::unpack::archive::{Content, archive_of};
use crate::unpack::folder_of;
use crate::unpack::layers::has_layer;
use crate::unpack::stored::Slice;
use crate::unpack::walk::{Walk, Walker};
use crate::{FileImport, Files, ImportError, LoadError, Options, Stored};
pub use unpacking::Interruption;

/// Collects files, then assembles them.
#[derive(Default)]
pub struct Loader {
    outcomes: Outcomes,
    held: Vec<HeldFile>,
    /// How many of the [`SET_FORMATS`] have taken their files, and the reader that the last of them gave.
    set_formats_begun: usize,
    set_reader: RemainingWork,
    /// Files that are either packed or CTF streams, each with its `depth`. A `metadata` file may still come.
    doubtful: Vec<(HeldFile, usize)>,
    /// The name of the file that was taken last, inside whatever archives.
    last_file: String,
    /// Whether the caller gives only one file, which has not turned out to be an archive.
    has_one_file: bool,
    files: Files,
    threads: usize,
    file_count: usize,
    walk: Walk,
}

impl Loader {
    /// A loader with no files yet.
    pub fn new(options: Options) -> Loader {
        Loader { outcomes: Outcomes::new(options), ..Loader::default() }
    }

    /// Parses large files on this many threads, where their format allows.
    pub fn with_threads(self, threads: usize) -> Loader {
        Loader { threads, ..self }
    }

    /// Says how many files will be given. A lone file can have no copy, so it is spared its fingerprint.
    pub fn expecting(self, files: usize) -> Loader {
        Loader { has_one_file: files == 1, ..self }
    }

    /// Stops reading, and marks the trace as partial, once `has_room` says that memory is running out.
    pub fn within_memory(mut self, has_room: fn() -> bool) -> Loader {
        (self.walk.has_room, self.files.has_room) = (Some(has_room), Some(has_room));
        self
    }

    /// What the importers keep.
    pub fn options(&self) -> &Options {
        &self.outcomes.options
    }

    /// Refuses a drop of too many files, before any is read.
    pub fn check_count(files: usize) -> Result<(), LoadError> {
        if files > MAX_FILES { Err(LoadError::TooManyFiles) } else { Ok(()) }
    }

    /// Whether a file that starts with `head` may be [pushed](Loader::begin). Any other is opened or read.
    pub fn can_push(name: &str, head: &[u8]) -> bool {
        !has_layer(head) && archive_of(head).is_none() && !must_wait(name, head)
    }

    /// Whether most of a file will be read only by [`Loader::read_on`], which [announces](Stored::will_read) its reads.
    pub fn is_read_later(file: Arc<dyn Stored>) -> bool {
        starts_with_long_stream(Slice::whole(file))
    }

    /// Reads a file of any kind, in place where it can.
    pub fn open(&mut self, name: &str, file: Arc<dyn Stored>) {
        self.remember(name, Arc::clone(&file));
        self.walk.limit.earn(file.size());
        self.take(name, Content::Stored(Slice::whole(file)));
    }

    /// Says where a file that is pushed can be read again.
    pub fn remember(&mut self, name: &str, file: Arc<dyn Stored>) {
        self.files.stored.push((name.to_owned(), Slice::whole(file)));
    }

    /// The files that were opened or remembered.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// Reads a file of any kind from a stream. What must be read out of order is buffered.
    pub fn read(&mut self, name: &str, reader: &mut impl Read) {
        self.take(name, Content::Stream(&mut self.walk.limit.earning(reader)));
    }

    /// Starts a file for the caller to push and then [end](Loader::end).
    pub fn begin(&self, name: &str) -> FileImport {
        FileImport::new(name, self.outcomes.next_source(), Arc::clone(&self.outcomes.options), !self.has_one_file)
    }

    /// Ends the file that was begun last.
    pub fn end(&mut self, mut file: FileImport) {
        if let Some(json) = file.take_saved_report() {
            self.outcomes.keep(&file.name, Err(ImportError::Unusable(crate::error::SAVED_REPORT.to_owned())));
            return self.outcomes.saved_report = Some((file.name, json));
        }
        self.outcomes.keep_once(&file.name.clone(), file.fingerprint(), file.finish());
    }

    /// Notes that files are left unread, because memory is running out.
    pub fn give_up(&mut self, next: &str) {
        self.outcomes.problems.mark_partial(None, Some(next.to_owned()));
    }

    /// Notes a file that could not be opened.
    pub fn fail(&mut self, name: &str, cause: io::Error) {
        self.outcomes.keep(name, Err(cause.into()));
    }

    /// Notes something that has no content to read, such as a broken link. It is lost data if it is named like a trace.
    /// `cause` continues a sentence that starts with the name.
    pub fn pass_over(&mut self, name: &str, cause: &str) {
        self.outcomes.keep(name, Err(ImportError::Unidentified(cause.to_owned())));
    }

    /// Whether the file that was read is a trace, even a damaged one.
    pub fn found_trace(self) -> bool {
        use ImportError::{Empty, Unusable};
        !matches!(self.finish(), Err(LoadError::NoFiles | LoadError::File { cause: Empty | Unusable(_), .. }))
    }

    /// The name and the JSON of the only file, if that file is a saved report and no trace.
    pub fn take_saved_report(&mut self) -> Option<(String, Vec<u8>)> {
        while self.read_on() {}
        self.outcomes.take_lone_report().filter(|_| self.walk.refusal.is_none())
    }

    /// The trace of all files that could be used.
    pub fn finish(mut self) -> Result<Trace, LoadError> {
        while self.read_on() {}
        self.walk.refusal.map_or_else(|| self.outcomes.into_trace(), Err)
    }

    /// Takes a short step in reading the files that have waited for their sets, or gives `false` if none is left. No
    /// file may be added after this. [`Loader::finish`] takes the remaining steps.
    pub fn read_on(&mut self) -> bool {
        if self.set_reader.as_mut().is_some_and(|reader| reader.read_on(&mut self.outcomes)) {
            return true;
        }
        if self.set_formats_begun == 0 {
            self.settle_doubtful_files();
            if self.walk.refusal.is_some() {
                return false;
            }
            self.remove_held_copies();
        }
        if let Some(format) = SET_FORMATS.get(self.set_formats_begun) {
            self.set_formats_begun += 1;
            self.set_reader = (format.read)(&mut self.held, &mut self.outcomes);
            return true;
        }
        for HeldFile { name, bytes } in std::mem::take(&mut self.held) {
            self.import(&name, &mut bytes.reader());
        }
        false
    }

    fn remove_held_copies(&mut self) {
        let ctf_folders = ctf::trace_folders(&self.held);
        let is_in_a_set = |file: &HeldFile| {
            ctf_folders.contains(folder_of(&file.name)) || is_wanted_by_a_set(&file.name, &file.bytes.head())
        };
        self.outcomes.duplicates.extend(remove_copies(&mut self.held, is_in_a_set));
    }
}
