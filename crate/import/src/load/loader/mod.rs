//! Reads any number of files as one trace: each is unpacked, then imported at once or held for its set.

mod unpacking;

use std::io::{self, Read};
use std::sync::Arc;

use tracedrop_trace::{OUT_OF_MEMORY, Trace};

use crate::outcomes::Outcomes;
use crate::outcomes::duplicates::remove_copies;
use crate::set_format::{HeldFile, SET_FORMATS};
use crate::unpack::archive::{Content, archive_of};
use crate::unpack::decompression_limit::DecompressionLimit;
use crate::unpack::layers::has_layer;
use crate::unpack::stored::Slice;
use crate::{FileImport, Files, ImportError, LoadError, Options, Stored};
use unpacking::is_wanted_by_a_set;

const MAX_FILES: usize = 100_000;

/// Collects files, then assembles them.
pub struct Loader {
    outcomes: Outcomes,
    held: Vec<HeldFile>,
    /// Files that are either packed or CTF streams, each with its `depth`. A `metadata` file may still come.
    doubtful: Vec<(HeldFile, usize)>,
    /// The name of the file that was taken last, inside whatever archives.
    last_file: String,
    /// Whether the caller gives only one file, which has not turned out to be an archive.
    has_one_file: bool,
    files: Files,
    threads: usize,
    has_room: fn() -> bool,
    file_count: usize,
    buffered_bytes: u64,
    limit: DecompressionLimit,
    /// How many archives the file at hand is inside.
    depth: usize,
    /// A limit that the drop as a whole has passed.
    refusal: Option<LoadError>,
}

impl Loader {
    /// A loader with no files yet.
    pub fn new(options: Options) -> Loader {
        let outcomes = Outcomes::new(options);
        Loader {
            outcomes,
            held: Vec::new(),
            doubtful: Vec::new(),
            last_file: String::new(),
            has_one_file: false,
            files: Files::default(),
            threads: 1,
            has_room: || true,
            file_count: 0,
            buffered_bytes: 0,
            limit: DecompressionLimit::new(),
            depth: 0,
            refusal: None,
        }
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
    pub fn within_memory(self, has_room: fn() -> bool) -> Loader {
        Loader { has_room, ..self }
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
        !has_layer(head) && archive_of(head).is_none() && !is_wanted_by_a_set(name, head)
    }

    /// Reads a file of any kind, in place where it can.
    pub fn open(&mut self, name: &str, file: Arc<dyn Stored>) {
        self.remember(name, Arc::clone(&file));
        self.limit.earn(file.size());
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
        self.take(name, Content::Stream(&mut self.limit.earning(reader)));
    }

    /// Starts a file for the caller to push and then [end](Loader::end).
    pub fn begin(&self, name: &str) -> FileImport {
        FileImport::new(name, self.outcomes.next_source(), Arc::clone(&self.outcomes.options), !self.has_one_file)
    }

    /// Ends the file that was begun last.
    pub fn end(&mut self, file: FileImport) {
        self.outcomes.keep_once(&file.name.clone(), file.fingerprint(), file.finish());
    }

    /// Ends a file of which only `bytes` were pushed, because memory is running out.
    pub fn end_early(&mut self, file: FileImport, bytes: u64) {
        self.end_at(file, &OUT_OF_MEMORY, bytes);
    }

    /// Notes that files are left unread, because memory is running out.
    pub fn give_up(&mut self, next: &str) {
        self.outcomes.problems.describe(&OUT_OF_MEMORY, None, format!("The first file left out is {next}."));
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
        use ImportError::{Empty, SavedReport, Unusable};
        !matches!(
            self.finish(),
            Err(LoadError::NoFiles | LoadError::File { cause: Empty | SavedReport(_) | Unusable(_), .. })
        )
    }

    /// The trace of all files that could be used.
    pub fn finish(mut self) -> Result<Trace, LoadError> {
        self.settle_doubtful_files();
        if let Some(refusal) = self.refusal {
            return Err(refusal);
        }
        self.outcomes.duplicates.extend(remove_copies(&mut self.held));
        SET_FORMATS.iter().for_each(|format| (format.read)(&mut self.held, &mut self.outcomes));
        for HeldFile { name, bytes } in std::mem::take(&mut self.held) {
            self.import(&name, &mut bytes.reader());
        }
        self.outcomes.into_trace()
    }
}
