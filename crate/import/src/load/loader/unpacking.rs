//! Takes one file through its archives and layers to its importer, and says where packed data breaks off.

use std::io::{ErrorKind, Read};

use tracedrop_trace::ProblemKind;

use super::Loader;
use crate::file_set_format::{Destination, HeldFile};
use crate::formats::linux::ctf;
use crate::load::held_files::{has_doubtful_layer, must_wait};
use crate::load::read_parallel::read_parallel;
use crate::outcomes::{EARLY_END_PROBLEMS, is_system_litter};
use crate::unpack::archive::{Content, crc32};
use crate::unpack::folder_of;
use crate::unpack::layers::{has_layer, peek};
use crate::unpack::stored::{Slice, is_shrinking};
use crate::unpack::walk::{Walk, Walker};
use crate::{FileImport, ImportError, LoadError};

const CUT_ARCHIVE: ProblemKind = ProblemKind::truncated(
    "The packed data is cut short, so what followed is missing. Copy or download the file again.",
);
const DAMAGED_ARCHIVE: ProblemKind = ProblemKind::damaged(
    "The packed data is damaged, so what was unpacked may be wrong and what followed is missing. \
     Copy or download the file again.",
);
const SHRUNKEN_FILE: ProblemKind = ProblemKind::truncated(
    "The file became shorter while it was read, as when a log is rotated, so its end is missing. \
     Copy the file first, and open the copy.",
);

/// Why a file's bytes end early.
#[derive(Clone, Copy)]
pub enum Interruption {
    /// The memory is running out.
    OutOfMemory,
    /// The file became shorter while it was read.
    Shrunken,
    /// The packed data ends too soon.
    Cut,
    /// The packed data cannot be decoded.
    Damaged,
}

impl Interruption {
    /// Tells a decoder's complaint about its data from a failure to read at all.
    pub fn of(cause: &ImportError) -> Option<Interruption> {
        let ImportError::Io(error) = cause else { return None };
        match error.kind() {
            ErrorKind::OutOfMemory => Some(Interruption::OutOfMemory),
            ErrorKind::UnexpectedEof if is_shrinking(error) => Some(Interruption::Shrunken),
            ErrorKind::UnexpectedEof => Some(Interruption::Cut),
            ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::Other => Some(Interruption::Damaged),
            _ => None,
        }
    }

    /// What is wrong with the file, if anything is.
    fn problem(self) -> Option<&'static ProblemKind> {
        match self {
            Interruption::OutOfMemory => None,
            Interruption::Shrunken => Some(&SHRUNKEN_FILE),
            Interruption::Cut => Some(&CUT_ARCHIVE),
            Interruption::Damaged => Some(&DAMAGED_ARCHIVE),
        }
    }

    fn before_any_event(self) -> ImportError {
        let text = match self {
            Interruption::OutOfMemory => "needs more memory than the tab has; the tracedrop command has no such limit",
            Interruption::Shrunken => "became shorter while it was read; copy it first, and open the copy",
            _ => "is packed, but cut or damaged before its first event; copy or download it again",
        };
        ImportError::Damaged(text.to_owned())
    }
}

impl Walker for Loader {
    const KEEPS_DATA: bool = true;

    fn walk(&mut self) -> &mut Walk {
        &mut self.walk
    }

    fn take(&mut self, name: &str, content: Content<'_>) -> bool {
        self.file_count += 1;
        self.walk.refusal = self.walk.refusal.take().or(Loader::check_count(self.file_count).err());
        if self.walk.refusal.is_none() && !is_system_litter(name) {
            self.account_for(name, |loader| loader.take_content(name, content));
        }
        self.walk.refusal.is_none()
    }

    fn take_in_place(&mut self, name: &str, head: &[u8], file: &Slice) -> bool {
        let file = HeldFile { name: name.to_owned(), bytes: file.clone() };
        if has_doubtful_layer(name, head) {
            self.doubtful.push((file, self.walk.depth));
        } else if !has_layer(head) && must_wait(name, head) {
            self.held.push(file);
        } else {
            return false;
        }
        true
    }

    fn take_unpacked(&mut self, name: &str, head: &[u8], content: &mut dyn Read) -> bool {
        if must_wait(name, head) {
            return false;
        }
        self.import(name, content);
        true
    }

    fn note_archive(&mut self) {
        if self.walk.depth == 0 {
            // The archive that was chosen stands for its files, as a folder does.
            self.file_count = self.file_count.saturating_sub(1);
        }
        self.has_one_file = false;
    }
}

impl Loader {
    /// Gives each doubtful file to the CTF trace beside it as it is, and unpacks the other doubtful files.
    pub(super) fn settle_doubtful_files(&mut self) {
        while !self.doubtful.is_empty() {
            let ctf_folders = ctf::trace_folders(&self.held);
            for (file, depth) in std::mem::take(&mut self.doubtful) {
                if ctf_folders.contains(folder_of(&file.name)) {
                    self.held.push(file);
                } else if self.walk.refusal.is_none() {
                    self.walk.depth = depth;
                    self.account_for(&file.name, |loader| loader.walk_stream(&file.name, &mut file.bytes.reader()));
                }
            }
        }
    }

    /// Reads one file or archive with `read`, and records its failure.
    fn account_for(&mut self, name: &str, read: impl FnOnce(&mut Loader) -> Result<(), ImportError>) {
        name.clone_into(&mut self.last_file);
        let held_before = self.held.len() + self.doubtful.len();
        let outcome = read(self);
        if self.walk.limit.is_spent() {
            self.walk.refusal = Some(LoadError::Inflates { name: name.to_owned() });
        }
        let Err(cause) = outcome else { return };
        let gave_nothing = self.last_file == name && held_before == self.held.len() + self.doubtful.len();
        let Some(interruption) = Interruption::of(&cause) else { return self.outcomes.keep(name, Err(cause)) };
        match interruption.problem() {
            None => self.give_up(name),
            Some(_) if gave_nothing => self.outcomes.keep(name, Err(interruption.before_any_event())),
            Some(kind) => self.outcomes.break_off(name, &self.last_file, kind),
        }
    }

    fn take_content(&mut self, name: &str, content: Content<'_>) -> Result<(), ImportError> {
        match content {
            Content::Stored(file) => self.walk_stored(name, file),
            Content::Checksummed(file, stated) => {
                let is_intact = crc32(&file)? == stated;
                self.walk_stored(name, file)?;
                if !is_intact {
                    self.outcomes.break_off(name, name, &DAMAGED_ARCHIVE);
                }
                Ok(())
            }
            Content::Stream(stream) => match peek(Box::new(stream)) {
                (head, mut whole) if has_doubtful_layer(name, &head) => self.walk_buffered(name, &mut whole),
                (_, mut whole) => self.walk_stream(name, &mut whole),
            },
            Content::Unreadable(cause) => Err(cause),
        }
    }

    pub(super) fn import(&mut self, name: &str, content: &mut dyn Read) {
        let (mut file, mut offset) = (self.begin(name), 0);
        let Err(cause) = read_parallel(content, &mut file, &mut offset, self.threads).map_err(ImportError::from) else {
            return self.end(file);
        };
        match Interruption::of(&cause) {
            Some(interruption) => self.end_at(file, interruption, offset),
            None => self.outcomes.keep(name, Err(cause)),
        }
    }

    /// Ends a file of which only the bytes up to `offset` could be pushed.
    pub fn end_at(&mut self, file: FileImport, interruption: Interruption, offset: u64) {
        let (name, fingerprint) = (file.name.clone(), file.fingerprint());
        let result = file.finish().map(|mut fragments| {
            // The importer saw its bytes end too soon, but the interruption is the cause of that.
            fragments.iter_mut().for_each(|fragment| fragment.problems.remove(EARLY_END_PROBLEMS));
            if let Some(first) = fragments.first_mut() {
                match interruption.problem() {
                    Some(kind) => first.problems.record(kind, first.file_offset(offset)),
                    None => first.problems.mark_partial(Some(first.file_offset(offset)), None),
                }
            }
            fragments
        });
        self.outcomes.keep_once(&name, fingerprint, result.map_err(|_| interruption.before_any_event()));
    }
}
