//! Walks the file's outer structure, finds its events, and finds the next one after damage.
//!
//! Each step either uses a whole record or waits for more bytes, so the result does not depend on the chunks.

use memchr::{memchr, memmem};
use tracedrop_trace::{Fragment, ProblemKind};

use super::document;
use super::event::{Event, Field, Fields, KeyGuesses, Object};
use super::flows::is_flow;
use super::layouts::Layouts;
use super::parsed_chunk::Dictionary;
use super::problems::{
    DAMAGED, LEADING_TEXT, LONG_ARGUMENTS, TRAILING_TEXT, TRUNCATED, UNESCAPED_QUOTES, UNTERMINATED,
};
use super::recorder::Recorder;
use super::system_trace::SystemTrace;
use crate::format::{Input, ParsedChunk};
use crate::limits::MAX_RECORD_BYTES;
use crate::parse::json::quotes::escape_inner_quotes;
use crate::parse::json::{Cursor, Skipper, Stop, is_space};
use crate::{ImportError, Options};

/// A document's other members are kept up to this size, and an outer object without a `ph` by then is a document.
const MAX_MEMBER_BYTES: usize = 64 << 10;

/// The longest event whose quotes are repaired.
const MAX_REPAIRED_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Scanner {
    recorder: Recorder,
    options: Options,
    system_trace: Option<SystemTrace>,
    guesses: KeyGuesses,
    layouts: Layouts,
    /// One dictionary per helper.
    dictionaries: Vec<Dictionary>,
    /// Where in the file the next unused byte is.
    offset: u64,
    level: Level,
    detour: Option<Detour>,
    at_end: bool,
    pub found_trace: bool,
    /// A bare array was opened and has held nothing but events, which makes even an empty one a trace.
    clean_array: bool,
    /// How many events had been read when a document or a bare array was last closed.
    closed_after: Option<u64>,
}

/// Where in the file's structure the scanner is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Level {
    #[default]
    Outside,
    BareArray,
    Document,
    DocumentArray,
}

enum Detour {
    /// Inside a long member of the document.
    Member(Skipper),
    /// Inside the string that holds ftrace text.
    SystemTrace,
    /// Inside an event that is too long to hold. `head` is its text so far, with `null` for the value being skipped.
    LongEvent { start: u64, head: Vec<u8>, skipper: Option<Skipper> },
    /// Looking for the next event. If there is none, the file ends in `cause`.
    Recovery { start: u64, cause: &'static ProblemKind },
}

/// How many bytes a step used, or `None` to wait for more.
type Step = Result<Option<usize>, ImportError>;

impl Level {
    fn depth(self) -> usize {
        match self {
            Level::Outside => 0,
            Level::BareArray | Level::Document => 1,
            Level::DocumentArray => 2,
        }
    }
}

impl Scanner {
    pub fn new(input: &Input<'_>) -> Scanner {
        let mut recorder = Recorder::new(input);
        if input.offset > 0 {
            recorder.problem(&LEADING_TEXT, 0, format!("The JSON starts at byte {}.", input.offset));
        }
        Scanner { recorder, options: input.options.clone(), offset: input.offset, ..Scanner::default() }
    }

    /// Reads the whole records at the start of `bytes`, and says how many bytes they are.
    pub fn scan(&mut self, bytes: &[u8]) -> Result<usize, ImportError> {
        let mut position = 0;
        while position < bytes.len() {
            let Some(used) = self.step(&bytes[position..])? else { break };
            position += used;
            self.offset += used as u64;
        }
        Ok(position)
    }

    /// Reads the events of known layouts that start `bytes`, and the separators after them.
    #[inline(never)]
    fn usual_events(&mut self, bytes: &[u8]) -> usize {
        let mut position = 0;
        while let Some((event, length)) = self.layouts.read(&bytes[position..]) {
            let offset = self.offset + position as u64;
            if let Some(timed) = self.recorder.timed(&event, offset) {
                self.recorder.record_timed(timed, event.get(Field::Args));
            } else if let Some(flow) = self.recorder.flow(&event) {
                self.recorder.record_flow(flow, offset);
            } else {
                break;
            }
            position += length;
        }
        position
    }

    /// Replays a parsed chunk if the scanner is between events. `is_up_to_date` says that no earlier byte is unused.
    pub fn apply(&mut self, chunk: &ParsedChunk<'_>, is_up_to_date: bool) -> Result<bool, ImportError> {
        let &ParsedChunk { helper, parsed, .. } = chunk;
        self.dictionaries.resize_with(self.dictionaries.len().max(helper + 1), Dictionary::default);
        let is_between_events =
            is_up_to_date && self.found_trace && self.detour.is_none() && self.level != Level::Document;
        if !self.dictionaries[helper].accepts(parsed, is_between_events) {
            return Ok(false);
        }
        let replayed = self.dictionaries[helper].replay(parsed, self.offset, &mut self.recorder, &mut self.guesses);
        self.offset += chunk.bounds.len() as u64;
        replayed.map(|()| true).ok_or_else(|| ImportError::Damaged("was garbled on its way between threads".to_owned()))
    }

    pub fn finish(mut self, last_bytes: &[u8]) -> Result<Vec<Fragment>, ImportError> {
        self.at_end = true;
        self.scan(last_bytes)?;
        match (self.detour.take(), self.level) {
            (Some(Detour::Recovery { start, cause }), _) => self.lose(cause, start),
            (Some(Detour::LongEvent { start, .. }), _) => self.lose(&TRUNCATED, start),
            (_, Level::Document | Level::DocumentArray) => {
                self.recorder.problem(&TRUNCATED, self.offset, String::new())
            }
            (_, Level::BareArray) => self.recorder.problem(&UNTERMINATED, self.offset, String::new()),
            (_, Level::Outside) => {}
        }
        let mut fragment = self.recorder.finish();
        let system_fragments = self.system_trace.map(|text| text.finish(&mut fragment)).unwrap_or_default();
        let is_empty_array = self.clean_array && fragment.source.events == 0 && fragment.source.facts.is_empty();
        if !self.found_trace && !is_empty_array {
            return Err(document::not_a_trace(&fragment));
        }
        if fragment.source.events == 0 && system_fragments.is_empty() {
            return Err(document::without_events(&fragment));
        }
        Ok([fragment].into_iter().chain(system_fragments).collect())
    }

    #[inline]
    fn step(&mut self, bytes: &[u8]) -> Step {
        if self.detour.is_some() {
            return self.follow_detour(bytes);
        }
        self.level = match (self.level, bytes[0]) {
            (level, byte) if byte == b',' || is_space(byte) => level,
            (Level::Document, _) => return self.member(bytes),
            (_, b'{') if let used @ 1.. = self.usual_events(bytes) => return Ok(Some(used)),
            (Level::Outside, b'{') => return self.outer_object(bytes),
            (_, b'{') => return self.event(bytes, self.offset),
            (Level::Outside, b'[') => {
                self.clean_array = true;
                Level::BareArray
            }
            // A file whose start is missing closes brackets that it never opened.
            (Level::Outside, b']' | b'}') => Level::Outside,
            (Level::BareArray, b']') => self.close(),
            (Level::DocumentArray, b']') => Level::Document,
            (Level::Outside, _) if self.closed_after == Some(self.recorder.fragment.source.events) => {
                return self.recover(&TRAILING_TEXT, self.offset);
            }
            _ => return self.recover(&DAMAGED, self.offset),
        };
        Ok(Some(1))
    }

    fn close(&mut self) -> Level {
        self.closed_after = Some(self.recorder.fragment.source.events);
        Level::Outside
    }

    #[inline]
    fn event(&mut self, bytes: &[u8], start: u64) -> Step {
        let bytes = &bytes[..bytes.len().min(MAX_RECORD_BYTES)];
        let mut event = Event::default();
        match event.parse(bytes, self.level.depth(), &mut self.guesses) {
            Ok(Object::Event(length)) => {
                self.found_trace |= event.has_phase();
                if self.recorder.event(&event, start).is_some() || is_flow(&event) {
                    self.layouts.offer(&event, bytes, length, start);
                }
                Ok(Some(length))
            }
            Ok(Object::Document) => self.open_document(),
            Err(Stop::Incomplete) if bytes.len() == MAX_RECORD_BYTES => {
                self.shorten_event(bytes, event.spare_value, start)
            }
            Err(Stop::Damaged) => self.repair_event(bytes, start),
            Err(stop) => self.stopped(stop, start),
        }
    }

    /// Reads an event whose only damage is quotes that are not escaped.
    #[cold]
    fn repair_event(&mut self, bytes: &[u8], start: u64) -> Step {
        let repaired = match escape_inner_quotes(&bytes[..bytes.len().min(MAX_REPAIRED_BYTES)]) {
            Ok(repaired) => repaired,
            Err(stop) => {
                return self.stopped(if bytes.len() < MAX_REPAIRED_BYTES { stop } else { Stop::Damaged }, start);
            }
        };
        let mut event = Event::default();
        let parsed = event.parse(&repaired.text, self.level.depth(), &mut self.guesses);
        if !matches!(parsed, Ok(Object::Event(length)) if length == repaired.text.len()) || event.phase().is_none() {
            return self.recover(&DAMAGED, start);
        }
        self.found_trace = true;
        let file_offset = self.recorder.fragment.file_offset(start);
        self.recorder.quote(&UNESCAPED_QUOTES, file_offset, || &bytes[..repaired.original_length]);
        self.recorder.event(&event, start);
        Ok(Some(repaired.original_length))
    }

    /// An object outside any array is a document, or an event of a file that has one per line.
    fn outer_object(&mut self, bytes: &[u8]) -> Step {
        let head = &bytes[..bytes.len().min(MAX_MEMBER_BYTES)];
        let mut event = Event::default();
        match event.parse(head, 0, &mut self.guesses) {
            Ok(Object::Document) => self.open_document(),
            Err(Stop::Incomplete) if head.len() < MAX_MEMBER_BYTES && !self.at_end => Ok(None),
            _ if !event.get(Field::Ph).is_absent() => self.event(bytes, self.offset),
            Ok(Object::Event(_)) if self.found_trace => self.event(bytes, self.offset),
            _ => self.open_document(),
        }
    }

    fn open_document(&mut self) -> Step {
        self.level = Level::Document;
        Ok(Some(1))
    }

    fn member(&mut self, bytes: &[u8]) -> Step {
        let bytes = &bytes[..bytes.len().min(MAX_MEMBER_BYTES)];
        let is_long = bytes.len() == MAX_MEMBER_BYTES;
        let mut cursor = Cursor::at(bytes, 0);
        let key = match cursor.key() {
            Ok(Some(key)) => key.text(),
            Ok(None) => {
                self.level = self.close();
                return Ok(Some(cursor.position));
            }
            Err(stop) => return self.stopped(if is_long { Stop::Damaged } else { stop }, self.offset),
        };
        let value_start = cursor.position;
        if *key == *b"traceEvents" && bytes[value_start] == b'[' {
            (self.level, self.found_trace) = (Level::DocumentArray, true);
            return Ok(Some(value_start + 1));
        }
        if *key == *b"systemTraceEvents" && bytes[value_start] == b'"' {
            let (document, offset) = (self.recorder.fragment.source_id, self.offset + value_start as u64 + 1);
            self.system_trace.get_or_insert_with(|| SystemTrace::new(document, offset, &self.options));
            (self.detour, self.found_trace) = (Some(Detour::SystemTrace), true);
            return Ok(Some(value_start + 1));
        }
        let (value, used) = match cursor.value(1) {
            Ok(value) => (Some(value), cursor.position),
            Err(Stop::Incomplete) if is_long && matches!(bytes[value_start], b'"' | b'{' | b'[') => {
                self.detour = Some(Detour::Member(Skipper::new(1)));
                (None, value_start)
            }
            Err(Stop::Incomplete) if is_long => return self.recover(&DAMAGED, self.offset),
            Err(stop) => return self.stopped(stop, self.offset),
        };
        // Go writes an empty list as `null`.
        self.found_trace |= *key == *b"traceEvents" && value.is_some_and(|value| value.is_absent());
        document::record_member(&mut self.recorder.fragment, &key, value, self.offset);
        Ok(Some(used))
    }

    fn stopped(&mut self, stop: Stop, start: u64) -> Step {
        match stop {
            Stop::Incomplete if !self.at_end => Ok(None),
            // A lost bracket also looks like a cut, with whole events inside the one that never ends.
            Stop::Incomplete => self.recover(&TRUNCATED, start),
            Stop::Damaged => self.recover(&DAMAGED, start),
            Stop::TooDeep => {
                Err(ImportError::PastLimit { what: "JSON nested more than 256 levels deep", offset: start })
            }
        }
    }

    fn recover(&mut self, cause: &'static ProblemKind, start: u64) -> Step {
        self.clean_array = false;
        self.detour = Some(Detour::Recovery { start, cause });
        Ok(Some(0))
    }

    fn lose(&mut self, cause: &ProblemKind, start: u64) {
        self.recorder.problem(cause, start, format!("{} bytes were skipped there.", self.offset - start));
    }

    #[cold]
    fn shorten_event(&mut self, bytes: &[u8], spare_value: Option<usize>, start: u64) -> Step {
        let Some(value_start) = spare_value.filter(|&value_start| value_start < MAX_RECORD_BYTES / 2) else {
            let what = "an event with a name or another field of over 64 MB";
            return Err(ImportError::PastLimit { what, offset: start });
        };
        if memmem::find_iter(&bytes[value_start..], br#""ph":"#).nth(1000).is_some() {
            return self.recover(&DAMAGED, start);
        }
        self.recorder.problem(&LONG_ARGUMENTS, start, String::new());
        let skipper = Some(Skipper::new(self.level.depth() + 1));
        self.detour = Some(Detour::LongEvent { start, head: [&bytes[..value_start], b"null "].concat(), skipper });
        Ok(Some(value_start))
    }

    #[cold]
    fn follow_detour(&mut self, bytes: &[u8]) -> Step {
        match self.detour.take() {
            None => Ok(Some(0)),
            Some(Detour::Recovery { start, cause }) => self.seek_event(bytes, start, cause),
            Some(Detour::SystemTrace) => {
                let Some(text) = &mut self.system_trace else { return Ok(Some(0)) };
                let (used, is_closed) = text.read(bytes, self.at_end)?;
                self.detour = (!is_closed).then_some(Detour::SystemTrace);
                Ok((used > 0).then_some(used))
            }
            Some(Detour::Member(skipper)) => self.skip(skipper, bytes, |skipper| skipper.map(Detour::Member)),
            Some(Detour::LongEvent { start, head, skipper: Some(skipper) }) => {
                self.skip(skipper, bytes, |skipper| Some(Detour::LongEvent { start, head, skipper }))
            }
            Some(Detour::LongEvent { start, head, skipper: None }) => {
                let used = self.event(&[&head, bytes].concat(), start)?.map(|used| used.saturating_sub(head.len()));
                if used.is_none() {
                    self.detour = Some(Detour::LongEvent { start, head, skipper: None });
                }
                Ok(used)
            }
        }
    }

    /// Skips on through a long value. `next` makes the detour that follows, given the skipper if the value goes on.
    fn skip(
        &mut self,
        mut skipper: Skipper,
        bytes: &[u8],
        next: impl FnOnce(Option<Skipper>) -> Option<Detour>,
    ) -> Step {
        let (skipper, used) = match skipper.skip(bytes) {
            Ok(used) => (None, used),
            Err(Stop::Incomplete) => (Some(skipper), bytes.len()),
            Err(stop) => {
                return Ok(self.stopped(stop, self.offset + skipper.stopped_at as u64)?.map(|_| skipper.stopped_at));
            }
        };
        self.detour = next(skipper);
        Ok(Some(used))
    }

    fn seek_event(&mut self, bytes: &[u8], start: u64, cause: &'static ProblemKind) -> Step {
        let skipped = 1 + memchr(b'{', &bytes[1..]).unwrap_or(bytes.len() - 1);
        // Text with a quote or a brace may have been events.
        let is_lost = cause.id == TRAILING_TEXT.id && (bytes[0] == b'{' || bytes[..skipped].contains(&b'"'));
        self.detour = Some(Detour::Recovery { start, cause: if is_lost { &DAMAGED } else { cause } });
        if bytes[0] != b'{' || self.offset == start {
            return Ok(Some(skipped));
        }
        let bytes = &bytes[..bytes.len().min(MAX_RECORD_BYTES)];
        let mut event = Event::default();
        self.level = match (event.parse(bytes, 2, &mut self.guesses), self.level) {
            (Err(Stop::Incomplete), _) if !self.at_end && bytes.len() < MAX_RECORD_BYTES => return Ok(None),
            (Ok(Object::Document), _) => Level::Outside,
            (Ok(_), _)
                if !event.has_phase() || (event.get(Field::Ts).is_absent() && event.get(Field::Name).is_absent()) =>
            {
                return Ok(Some(1));
            }
            (Ok(_), Level::Document) => Level::DocumentArray,
            (Ok(_), level) => level,
            (Err(_), _) => return Ok(Some(1)),
        };
        self.detour = None;
        self.lose(&DAMAGED, start);
        Ok(Some(0))
    }
}
