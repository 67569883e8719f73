//! Goes back to a file for one event's arguments.

use std::io::{self, Read};
use std::sync::Arc;

use tracedrop_trace::Source;

use crate::format::ARGUMENT_READERS;
use crate::unpack::archive::{Archive, Content, archive_of, visit_stored_tar, visit_streamed_tar, visit_zip};
use crate::unpack::layers::{has_layer, unpacked};
use crate::unpack::stored::{Buffered, Slice};
use crate::{HEAD_BYTES, ImportError};

const LONGEST_EVENT: usize = 1 << 20;

/// The files of a trace that can be read again.
#[derive(Clone, Default)]
pub struct Files(pub(crate) Vec<(String, Slice)>);

struct Search<'a> {
    path: &'a str,
    offset: u64,
    found: Vec<u8>,
}

impl Files {
    /// The keys and values of the event at `offset`, or a sentence about why they cannot be had.
    pub fn arguments(&self, source: &Source, offset: u64) -> Result<Vec<(String, String)>, &'static str> {
        let Some((_, read)) = ARGUMENT_READERS.iter().find(|(id, _)| *id == source.format) else {
            return Ok(Vec::new());
        };
        let mut search = Search { path: &source.name, offset, found: Vec::new() };
        for (name, file) in &self.0 {
            search.visit(name, Content::Stored(file.clone()));
        }
        read(&search.found).ok_or(match search.found.len() {
            LONGEST_EVENT => "The arguments are over 1 MB long, so they are not shown.",
            _ => "The arguments are not shown, because the file cannot be read again or has changed.",
        })
    }
}

impl Search<'_> {
    /// Whether to go on.
    fn visit(&mut self, name: &str, content: Content<'_>) -> bool {
        let leads_there = self.path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        if leads_there && self.found.is_empty() {
            // Whatever was read before a failure may still hold the event.
            self.enter(name, content).ok();
        }
        self.found.is_empty()
    }

    fn enter(&mut self, name: &str, content: Content<'_>) -> Result<(), ImportError> {
        let file = match content {
            Content::Stored(file) => file,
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
            None => Ok(file.copy(self.offset, LONGEST_EVENT, &mut self.found)?),
        }
    }

    fn enter_stream(&mut self, name: &str, stream: &mut dyn Read) -> Result<(), ImportError> {
        let (head, mut content) = unpacked(Box::new(stream))?;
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
                io::copy(&mut content.by_ref().take(self.offset), &mut io::sink())?;
                content.take(LONGEST_EVENT as u64).read_to_end(&mut self.found)?;
            }
        }
        Ok(())
    }
}
