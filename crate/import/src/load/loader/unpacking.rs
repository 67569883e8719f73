//! Takes one file through its archives and layers to its importer, and says where packed data breaks off.

use std::io::{self, ErrorKind, Read};
use std::sync::Arc;

use tracedrop_trace::{OUT_OF_MEMORY, ProblemKind, Severity};

use super::Loader;
use crate::load::read_parallel::read_parallel;
use crate::outcomes::{EARLY_END_PROBLEMS, is_system_litter};
use crate::set_format::{HeldFile, SET_FORMATS};
use crate::unpack::archive::{
    Archive, Content, Visit, archive_of, crc32, visit_stored_tar, visit_streamed_tar, visit_zip,
};
use crate::unpack::layers::{has_doubtful_layer, has_layer, peek, unpacked};
use crate::unpack::stored::{Buffered, Slice, is_shrinking};
use crate::unpack::{folder_of, folders_with_metadata};
use crate::{FileImport, HEAD_BYTES, ImportError, LoadError, Stored};

const MAX_NESTED_ARCHIVES: usize = 3;
const MAX_BUFFERED_BYTES: u64 = 2 << 30;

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

const SHRUNKEN_FILE: ProblemKind = ProblemKind {
    id: "truncated",
    severity: Severity::Lost,
    text: "The file became shorter while it was read, as when a log is rotated, so its end is missing. \
           Copy the file first, and open the copy.",
};

const TOO_LARGE: &str = "needs more memory than the tab has; the tracedrop command has no such limit";
const TOO_EARLY: &str = "is packed, but cut or damaged before its first event; copy or download it again";
const SHRANK_EARLY: &str = "became shorter while it was read; copy it first, and open the copy";

impl Loader {
    pub(super) fn take(&mut self, name: &str, content: Content<'_>) {
        self.file_count += 1;
        self.refusal = self.refusal.take().or(Loader::check_count(self.file_count).err());
        if self.refusal.is_none() && !is_system_litter(name) {
            self.account_for(name, |loader| loader.take_content(name, content));
        }
    }

    /// Gives each doubtful file to the CTF trace beside it as it is, and unpacks the other doubtful files.
    pub(super) fn settle_doubtful_files(&mut self) {
        while !self.doubtful.is_empty() {
            let ctf_folders = folders_with_metadata(&self.held);
            for (file, depth) in std::mem::take(&mut self.doubtful) {
                if ctf_folders.contains(folder_of(&file.name)) {
                    self.held.push(file);
                } else if self.refusal.is_none() {
                    self.depth = depth;
                    self.account_for(&file.name, |loader| loader.take_stream(&file.name, &mut file.bytes.reader()));
                }
            }
        }
    }

    /// Reads one file or archive with `read`, and records its failure.
    fn account_for(&mut self, name: &str, read: impl FnOnce(&mut Loader) -> Result<(), ImportError>) {
        name.clone_into(&mut self.last_file);
        let held_before = self.held.len() + self.doubtful.len();
        let outcome = read(self);
        if self.limit.is_spent() {
            self.refusal = Some(LoadError::Inflates { name: name.to_owned() });
        }
        let Err(cause) = outcome else { return };
        let gave_nothing = self.last_file == name && held_before == self.held.len() + self.doubtful.len();
        match packing_problem(&cause) {
            Some(kind) if *kind == OUT_OF_MEMORY => self.give_up(name),
            Some(kind) if gave_nothing => self.outcomes.keep(name, Err(failure_before_any_event(kind))),
            Some(kind) => self.outcomes.break_off(name, &self.last_file, kind),
            None => self.outcomes.keep(name, Err(cause)),
        }
    }

    fn take_content(&mut self, name: &str, content: Content<'_>) -> Result<(), ImportError> {
        match content {
            Content::Stored(file) => self.take_stored(name, file),
            Content::Checksummed(file, stated) => {
                let is_intact = crc32(&file)? == stated;
                self.take_stored(name, file)?;
                if !is_intact {
                    self.outcomes.break_off(name, name, &DAMAGED_ARCHIVE);
                }
                Ok(())
            }
            Content::Stream(stream) => match peek(Box::new(stream)) {
                (head, mut whole) if has_doubtful_layer(name, &head) => self.take_buffered(name, &mut whole),
                (_, mut whole) => self.take_stream(name, &mut whole),
            },
            Content::Unreadable(cause) => Err(cause),
        }
    }

    fn take_stored(&mut self, name: &str, file: Slice) -> Result<(), ImportError> {
        let mut head = Vec::new();
        file.copy(0, HEAD_BYTES, &mut head)?;
        match archive_of(&head) {
            Some(Archive::Zip) => self.enter(name, |visit| visit_zip(&file, visit)),
            Some(Archive::Tar) => self.enter(name, |visit| Ok(visit_stored_tar(&file, visit)?)),
            None if has_doubtful_layer(name, &head) => {
                self.doubtful.push((HeldFile { name: name.to_owned(), bytes: file }, self.depth));
                Ok(())
            }
            None if !has_layer(&head) && is_wanted_by_a_set(name, &head) => {
                self.held.push(HeldFile { name: name.to_owned(), bytes: file });
                Ok(())
            }
            None => self.take_stream(name, &mut file.reader()),
        }
    }

    fn take_stream(&mut self, name: &str, stream: &mut dyn Read) -> Result<(), ImportError> {
        let (head, content) = unpacked(Box::new(stream), &self.limit)?;
        let mut content = Guarded(content, self.has_room);
        match archive_of(&head) {
            Some(Archive::Tar) => self.enter(name, |visit| Ok(visit_streamed_tar(&mut content, visit)?)),
            None if !is_wanted_by_a_set(name, &head) => {
                self.import(name, &mut content);
                Ok(())
            }
            Some(Archive::Zip) | None => self.take_buffered(name, &mut content),
        }
    }

    fn take_buffered(&mut self, name: &str, content: &mut dyn Read) -> Result<(), ImportError> {
        let mut buffered = Buffered::default();
        let room = MAX_BUFFERED_BYTES + 1 - self.buffered_bytes;
        let outcome = buffered.fill(Guarded(content, self.has_room).take(room));
        self.buffered_bytes += buffered.size();
        if self.buffered_bytes > MAX_BUFFERED_BYTES {
            self.refusal = Some(LoadError::TooMuchToBuffer { name: name.to_owned() });
        } else if outcome.is_ok() || buffered.size() > 0 {
            self.take_stored(name, Slice::whole(Arc::new(buffered)))?;
        }
        Ok(outcome?)
    }

    /// Takes every file that `list` finds in an archive.
    fn enter(
        &mut self,
        name: &str,
        list: impl FnOnce(Visit<'_>) -> Result<(), ImportError>,
    ) -> Result<(), ImportError> {
        if self.depth == MAX_NESTED_ARCHIVES {
            return Err(ImportError::Nested);
        }
        if self.depth == 0 {
            // The archive that was chosen stands for its files, as a folder does.
            self.file_count = self.file_count.saturating_sub(1);
        }
        self.has_one_file = false;
        self.depth += 1;
        let outcome = list(&mut |path, content| {
            self.take(&format!("{name}/{path}"), content);
            self.refusal.is_none()
        });
        self.depth -= 1;
        outcome
    }

    pub(super) fn import(&mut self, name: &str, content: &mut dyn Read) {
        let (mut file, mut offset) = (self.begin(name), 0);
        let Err(cause) = read_parallel(content, &mut file, &mut offset, self.threads).map_err(ImportError::from) else {
            return self.end(file);
        };
        let Some(kind) = packing_problem(&cause) else { return self.outcomes.keep(name, Err(cause)) };
        self.end_at(file, kind, offset);
    }

    pub(super) fn end_at(&mut self, file: FileImport, kind: &ProblemKind, offset: u64) {
        let (name, fingerprint) = (file.name.clone(), file.fingerprint());
        let result = file.finish().map(|mut fragments| {
            // The importer saw its bytes end too soon, but `kind` is the cause of that.
            fragments.iter_mut().for_each(|fragment| fragment.problems.remove(EARLY_END_PROBLEMS));
            if let Some(first) = fragments.first_mut() {
                first.problems.record(kind, first.file_offset(offset));
            }
            fragments
        });
        self.outcomes.keep_once(&name, fingerprint, result.map_err(|_| failure_before_any_event(kind)));
    }
}

fn failure_before_any_event(kind: &ProblemKind) -> ImportError {
    let text = match *kind {
        OUT_OF_MEMORY => TOO_LARGE,
        SHRUNKEN_FILE => SHRANK_EARLY,
        _ => TOO_EARLY,
    };
    ImportError::Damaged(text.to_owned())
}

/// Asks after unpacking, since one read of a file can become a thousand times as much.
struct Guarded<R>(R, fn() -> bool);

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1() { self.0.read(buffer) } else { Err(ErrorKind::OutOfMemory.into()) }
    }
}

pub fn is_wanted_by_a_set(name: &str, head: &[u8]) -> bool {
    SET_FORMATS.iter().any(|format| (format.wants)(name, head))
}

/// Tells a decoder's complaint about its data from a failure to read at all.
fn packing_problem(cause: &ImportError) -> Option<&'static ProblemKind> {
    let ImportError::Io(error) = cause else { return None };
    match error.kind() {
        ErrorKind::OutOfMemory => Some(&OUT_OF_MEMORY),
        ErrorKind::UnexpectedEof if is_shrinking(error) => Some(&SHRUNKEN_FILE),
        ErrorKind::UnexpectedEof => Some(&CUT_ARCHIVE),
        ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::Other => Some(&DAMAGED_ARCHIVE),
        _ => None,
    }
}
