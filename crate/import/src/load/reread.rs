//! Goes back to a file for one event's arguments.

use std::io::{self, Read};
use std::sync::Arc;

use tracedrop_trace::Source;

use crate::format::{ARGUMENT_READERS, ArgumentReader, Pairs};
use crate::unpack::archive::{Archive, Content, archive_of, visit_stored_tar, visit_streamed_tar, visit_zip};
use crate::unpack::decompression_limit::DecompressionLimit;
use crate::unpack::layers::{has_layer, unpacked};
use crate::unpack::stored::{Buffered, Slice};
use crate::{HEAD_BYTES, ImportError};

/// The files of a trace that can be read again.
#[derive(Clone, Default)]
pub struct Files(pub(crate) Vec<(String, Slice)>);

struct Search<'a> {
    path: &'a str,
    offset: u64,
    reader: &'a ArgumentReader,
    limit: DecompressionLimit,
    found: Option<Pairs>,
}

impl Files {
    /// The keys and values of the event at `offset`, or a sentence about why they cannot be had.
    pub fn arguments(&self, source: &Source, offset: u64) -> Result<Vec<(String, String)>, &'static str> {
        let Some(reader) = ARGUMENT_READERS.iter().find(|reader| reader.format == source.format) else {
            return Ok(Vec::new());
        };
        if !self.0.iter().any(|(name, _)| leads_to(name, &source.name)) {
            return Err("The arguments are not shown, because standard input or a pipe cannot be read a second time. \
                        Save the trace as a file, and open that file.");
        }
        let mut search = Search { path: &source.name, offset, reader, limit: DecompressionLimit::new(), found: None };
        for (name, file) in &self.0 {
            search.limit.earn(file.size);
            search.visit(name, Content::Stored(file.clone()));
        }
        search.found.ok_or("The arguments are not shown: they are over 1 MB long, or the file has changed or moved.")
    }
}

/// Whether `name` is the file at `path`, or an archive around it.
fn leads_to(name: &str, path: &str) -> bool {
    path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Search<'_> {
    fn start(&self) -> u64 {
        if self.reader.needs_all { 0 } else { self.offset }
    }

    /// Whether to go on.
    fn visit(&mut self, name: &str, content: Content<'_>) -> bool {
        if leads_to(name, self.path) && self.found.is_none() {
            self.enter(name, content).ok();
        }
        self.found.is_none()
    }

    fn enter(&mut self, name: &str, content: Content<'_>) -> Result<(), ImportError> {
        let file = match content {
            Content::Stored(file) | Content::Checksummed(file, _) => file,
            Content::Stream(stream) => return self.enter_stream(name, stream),
            Content::Unreadable(cause) => return Err(cause),
        };
        let mut head = Vec::new();
        file.copy(0, HEAD_BYTES, &mut head)?;
        let visit = &mut |path: &str, content: Content<'_>| self.visit(&format!("{name}/{path}"), content);
        match archive_of(&head) {
            Some(Archive::Zip) => visit_zip(&file, visit),
            Some(Archive::Tar) => Ok(visit_stored_tar(&file, visit)?),
            None if has_layer(&head) => self.enter_stream(name, &mut file.reader()),
            None => {
                self.found = (self.reader.read)(&mut file.part(self.start(), file.size).reader(), self.offset);
                Ok(())
            }
        }
    }

    fn enter_stream(&mut self, name: &str, stream: &mut dyn Read) -> Result<(), ImportError> {
        let (head, mut content) = unpacked(Box::new(stream), &self.limit)?;
        match archive_of(&head) {
            Some(Archive::Tar) => {
                visit_streamed_tar(&mut content, &mut |path, content| self.visit(&format!("{name}/{path}"), content))?
            }
            Some(Archive::Zip) => {
                let mut buffered = Buffered::default();
                buffered.fill(content)?;
                self.enter(name, Content::Stored(Slice::whole(Arc::new(buffered))))?;
            }
            None => {
                io::copy(&mut content.by_ref().take(self.start()), &mut io::sink())?;
                self.found = (self.reader.read)(&mut content, self.offset);
            }
        }
        Ok(())
    }
}
