//! Lets helpers take the lines of a text format apart, while the owner follows the file's state.
//!
//! A parsed chunk holds one step per whole line of its chunk: the step's size, the line's length, the line's label and
//! text if the line is plain, and then the format's [`ParsedLine`].

use std::ops::Range;

use super::log_prefixes::{Labelled, is_plain, needs_no_cleaning, split_prefix};
use super::scan::Scan;
use super::wire::{MAX_LINE_BYTES, Reader, Window, Wire, Writer, wire};
use crate::format::ParseChunks;

/// Zeroing the room for many steps at once costs less than doing so for each.
const GROWTH_BYTES: usize = 16 << 10;

/// What can be said about a line without knowing any other line.
pub trait ParsedLine<'a>: Wire<'a> {
    /// `text` is not empty.
    fn of(text: &'a [u8]) -> Self;
}

wire!(struct Labelled<'a> { label, text });

/// The [`crate::format::ParallelFormat`] of a format whose reader [parses](super::lines::Line::parse) each line into this type.
macro_rules! in_parallel {
    ($format:expr, $parsed:ty) => {
        $crate::format::ParallelFormat {
            format: $format.id,
            parser: |_| {
                use $crate::parse::parsed_lines::{LineParser, put};
                Box::new(LineParser(|line, window, at| put::<$parsed>(line, window, at)))
            },
        }
    };
}
pub(crate) use in_parallel;

/// Holds [`put`] for one format, so that the page holds the rest of the code only once.
pub struct LineParser(pub fn(&[u8], &mut Window, u8) -> u8);

/// Parses a line, writes the result from `at` on, and gives its end.
#[inline(always)]
pub fn put<'a, P: ParsedLine<'a>>(line: &'a [u8], window: &mut Window, at: u8) -> u8 {
    let mut writer = Writer { window, at, line };
    P::of(line).put(&mut writer);
    writer.at
}

impl ParseChunks for LineParser {
    fn parse(&mut self, chunk: &[u8], _: u64, parsed: &mut Vec<u8>) -> Option<Range<usize>> {
        let start = line_length(chunk) + 1;
        // The owner reads the rest itself if very short lines would make the steps much larger than the chunk.
        let (mut rest, mut size, most) = (chunk.get(start..)?, parsed.len(), 2 * chunk.len());
        parsed.reserve(chunk.len() + 2 * GROWTH_BYTES);
        let is_all_plain = is_plain(chunk);
        while size <= most {
            parsed.resize(size + GROWTH_BYTES, 0);
            let added = self.add_lines(&mut rest, is_all_plain, &mut parsed[size..]);
            if added == 0 {
                break;
            }
            size += added;
        }
        parsed.resize(size + size_of::<Window>(), 0);
        Some(start..chunk.len() - rest.len())
    }
}

impl LineParser {
    /// Gives how much of `room` it has filled.
    #[inline(never)]
    fn add_lines(&self, rest: &mut &[u8], is_all_plain: bool, room: &mut [u8]) -> usize {
        let mut size = 0;
        while let Some(window) = room[size..].first_chunk_mut() {
            let length = line_length(rest);
            let Some(after) = rest.get(length + 1..).filter(|_| length <= MAX_LINE_BYTES) else { break };
            let line = &std::mem::replace(rest, after)[..length];
            let labelled = needs_no_cleaning(line, is_all_plain).then(|| split_prefix(line));
            let mut writer = Writer { window, at: 1, line };
            length.put(&mut writer);
            labelled.put(&mut writer);
            let Writer { window, at, .. } = writer;
            let text = labelled.map(|it| it.text).filter(|text| !text.is_empty());
            window[0] = text.map_or(at, |text| (self.0)(text, window, at));
            size += usize::from(window[0]);
        }
        size
    }
}

#[inline(always)]
pub fn line_length(text: &[u8]) -> usize {
    Scan(text).take_until(*b"\n\r").len()
}

/// One line of a parsed chunk.
pub struct Step<'a> {
    pub line: &'a [u8],
    /// `None` for a line that the owner must clean and parse itself.
    pub parts: Option<(Labelled<'a>, Reader<'a>)>,
}

impl<'a> Step<'a> {
    /// Takes the next step, if `text` starts with all of its line and the line's end.
    #[inline(always)]
    pub fn take(steps: &mut &'a [u8], text: &mut &'a [u8]) -> Option<Step<'a>> {
        let window: &Window = steps.first_chunk()?;
        let mut reader = Reader { window, at: 1, line: text };
        let length = usize::take(&mut reader);
        let line = &std::mem::replace(text, text.get(length + 1..)?)[..length];
        *steps = &steps[window[0].into()..];
        let labelled: Option<Labelled<'a>> = Wire::take(&mut reader);
        Some(Step { line, parts: labelled.map(|it| (it, Reader { window, at: reader.at, line: it.text })) })
    }
}
