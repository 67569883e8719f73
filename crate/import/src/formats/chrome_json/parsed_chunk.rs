//! Lets other threads parse a file's chunks, with the same result as one thread gets.
//!
//! A helper guesses where a chunk's first event starts, and turns the events from there on into a parsed chunk. The
//! importer reads up to that offset itself. If it then stands between two events, the guess was right, and it replays
//! the parsed chunk. Otherwise, as inside a string that looks like an event, it reads the bytes itself.

use std::ops::Range;

use tracedrop_trace::{BeginOrEndKind, LabelId, Nanos, SourceId, TrackId};

use super::argument_extractor::Owner;
use super::event::{Event, Field, Fields, KeyGuesses, Object};
use super::flows::Flow;
use super::layouts::Layouts;
use super::recorder::{Recorder, Shape, Timed};
use crate::format::{Input, ParseChunks};
use crate::parse::binary::Bytes;
use crate::parse::json::{Kind, Value, separator_length};
use crate::{HEAD_BYTES, Options};

/// Longer events, and those without a phase, mean different things at different places in a file.
const MAX_EVENT_BYTES: usize = 64 << 10;
const MAX_GUESSES: usize = 256;
/// The depth of the events in a document's list, where the limit on nesting is nearest.
const DEPTH: usize = 2;

/// A parsed chunk is its number, then a [`Step`] per event. A step's kind is a code and flags.
const TEXT: u8 = 0;
/// The text of the first event with some label or thread, and the helper's ids for them.
const INTRODUCTION: u8 = 1;
const SPAN: u8 = 2;
const KINDS: [BeginOrEndKind; 3] = [BeginOrEndKind::Begin, BeginOrEndKind::End, BeginOrEndKind::EndOfNameOrAny];
const FIRST_KIND: u8 = 3;
/// The step's label is the kind of the flow event, and its duration is the flow's id.
const FLOW: u8 = 6;
const REPEATED_LAUNCH: u8 = 7;
const INSTANT: u8 = 8;
const HAS_CPU: u8 = 16;
const HAS_ARGUMENTS: u8 = 32;
const ANY_CATEGORY: u8 = 64;

/// A step has a fixed size, since the lengths of varints cannot be predicted. A CPU time and a text may follow.
#[derive(Clone, Copy, Default)]
struct Step {
    kind: u8,
    /// The offset from the parsed chunk's start.
    position: u32,
    label: u32,
    thread: u32,
    time: Nanos,
    duration: Nanos,
}

/// A helper's side of one file. Once one of its chunks is not applied, no later chunk is, and it must be replaced.
#[derive(Default)]
pub struct Parser {
    writer: Writer,
    guesses: KeyGuesses,
    layouts: Layouts,
    count: u32,
}

/// Turns events into steps.
#[derive(Default)]
struct Writer {
    /// Only numbers the labels and the threads.
    recorder: Recorder,
    introduced: (u32, u32),
}

/// The importer's side of one helper.
#[derive(Default)]
pub struct Dictionary {
    /// The number of the parsed chunk that must come next.
    next: u32,
    labels: Vec<LabelId>,
    threads: Vec<TrackId>,
}

impl ParseChunks for Parser {
    fn parse(&mut self, chunk: &[u8], offset: u64, parsed: &mut Vec<u8>) -> Option<Range<usize>> {
        // A file's format is known only after its first bytes.
        let from = (HEAD_BYTES as u64).saturating_sub(offset).min(chunk.len() as u64) as usize;
        let guesses = memchr::memchr_iter(b'{', &chunk[from..]).map(|at| from + at).take(MAX_GUESSES);
        let mut guesses = guesses.filter(|&at| !chunk[..at].trim_ascii_end().ends_with(b":"));
        let start = guesses.find(|&at| parse(&mut Event::default(), &chunk[at..], &mut self.guesses).is_some())?;
        parsed.reserve(chunk.len() / 3);
        parsed.extend(self.count.to_le_bytes());
        let mut position = start;
        loop {
            position += self.add_usual(&chunk[position..], offset + position as u64, position - start, parsed);
            let length = self.add_unusual(&chunk[position..], offset + position as u64, position - start, parsed);
            let Some(length) = length else { break };
            position += length + separator_length(&chunk[position + length..]);
        }
        self.count += 1;
        Some(start..position)
    }
}

impl Parser {
    /// A parser that knows no names yet.
    pub fn new(options: &Options) -> Parser {
        let recorder = Recorder::new(&Input { source: SourceId::default(), offset: 0, options });
        Parser { writer: Writer { recorder, introduced: (0, 0) }, ..Parser::default() }
    }

    /// Adds the events of known layouts that start `bytes`, and gives their length with the separators after them.
    #[inline(never)]
    fn add_usual(&mut self, bytes: &[u8], offset: u64, position: usize, out: &mut Vec<u8>) -> usize {
        let mut used = 0;
        while let Some((event, length)) = self.layouts.read(&bytes[used..]) {
            self.writer.add(&event, &bytes[used..][..length], offset + used as u64, position + used, out);
            used += length;
        }
        used + separator_length(&bytes[used..])
    }

    /// Gives the length of the event that starts `bytes`.
    #[inline(never)]
    fn add_unusual(&mut self, bytes: &[u8], offset: u64, position: usize, out: &mut Vec<u8>) -> Option<usize> {
        let mut event = Event::default();
        let text = &bytes[..parse(&mut event, bytes, &mut self.guesses)?];
        self.writer.add(&event, text, offset, position, out);
        self.layouts.offer(&event, bytes, text.len(), offset);
        Some(text.len())
    }
}

impl Writer {
    #[inline(always)]
    fn add<'a>(&mut self, event: &impl Fields<'a>, text: &[u8], offset: u64, position: usize, out: &mut Vec<u8>) {
        let position = position as u32;
        let Some(Timed { shape, time, cpu, thread, owner }) = self.recorder.timed(event, offset) else {
            let flow = self.recorder.flow(event);
            return self.add_untimed(flow, text, position, out);
        };
        let (label, thread) = (owner.label.index() as u32, thread.index() as u32);
        let arguments = event.get(Field::Args);
        let has_arguments = self.recorder.needs(arguments, owner);
        if label >= self.introduced.0 || thread >= self.introduced.1 {
            self.introduced = (self.introduced.0.max(label + 1), self.introduced.1.max(thread + 1));
            Step { kind: INTRODUCTION, position, label, thread, ..Step::default() }.write(out);
            return put_text(out, text);
        }
        let (kind, duration) = match shape {
            Shape::Span(duration) => (SPAN, duration),
            Shape::Instant => (INSTANT, Nanos::ZERO),
            Shape::BeginOrEnd(kind) => {
                (FIRST_KIND + KINDS.iter().position(|&it| it == kind).unwrap_or(0) as u8, Nanos::ZERO)
            }
        };
        let flags = [(cpu.is_some(), HAS_CPU), (has_arguments, HAS_ARGUMENTS), (owner.any_category, ANY_CATEGORY)];
        let kind = flags.into_iter().fold(kind, |kind, (is_set, flag)| kind | if is_set { flag } else { 0 });
        Step { kind, position, label, thread, time, duration }.write(out);
        if let Some(cpu) = cpu {
            out.extend_from_slice(&cpu.0.to_le_bytes());
        }
        if has_arguments {
            put_text(out, if arguments.kind == Kind::Container { arguments.bytes } else { b"" });
        }
    }

    #[inline(never)]
    fn add_untimed(&mut self, flow: Option<Flow>, text: &[u8], position: u32, out: &mut Vec<u8>) {
        let step = Step { kind: TEXT, position, ..Step::default() };
        match flow {
            Some(Flow::RepeatedLaunch) => Step { kind: REPEATED_LAUNCH, ..step }.write(out),
            Some(Flow::Event { kind, id, thread, time }) if (thread.index() as u32) < self.introduced.1 => Step {
                kind: FLOW,
                position,
                label: kind,
                thread: thread.index() as u32,
                time,
                duration: Nanos(id as i64),
            }
            .write(out),
            Some(Flow::Event { .. }) => {
                Step { kind: INTRODUCTION, thread: self.introduced.1, ..step }.write(out);
                self.introduced.1 += 1;
                put_text(out, text);
            }
            None => {
                step.write(out);
                put_text(out, text);
            }
        }
    }
}

#[inline(always)]
fn parse<'a>(event: &mut Event<'a>, bytes: &'a [u8], guesses: &mut KeyGuesses) -> Option<usize> {
    bytes.starts_with(b"{").then_some(())?;
    match event.parse(&bytes[..bytes.len().min(MAX_EVENT_BYTES)], DEPTH, guesses) {
        Ok(Object::Event(length)) if event.has_phase() => Some(length),
        _ => None,
    }
}

impl Dictionary {
    /// Whether the parsed chunk uses no names from a chunk that was not replayed.
    pub fn accepts(&mut self, parsed: &[u8], can_replay: bool) -> bool {
        let number = Bytes(parsed).u32();
        if number == Some(0) {
            *self = Dictionary::default();
        }
        let accepts = can_replay && number == Some(self.next);
        self.next = if accepts { self.next + 1 } else { 0 };
        accepts
    }

    /// Records the parsed chunk's events, of which the first lies at `offset`.
    pub fn replay(&mut self, parsed: &[u8], offset: u64, recorder: &mut Recorder, keys: &mut KeyGuesses) -> Option<()> {
        let mut steps = Bytes(parsed).at(4);
        while !steps.0.is_empty() {
            let Step { kind, position, label, thread, time, duration } = Step::read(&mut steps)?;
            let (offset, label, thread) = (offset + u64::from(position), label as usize, thread as usize);
            let shape = match kind % HAS_CPU {
                TEXT | INTRODUCTION => {
                    let mut event = Event::default();
                    parse(&mut event, text(&mut steps)?, keys)?;
                    if let Some(timed) = recorder.event(&event, offset) {
                        self.labels.extend((label == self.labels.len()).then_some(timed.owner.label));
                        self.threads.extend((thread == self.threads.len()).then_some(timed.thread));
                    } else if let Some(Flow::Event { thread, .. }) = recorder.flow(&event) {
                        self.threads.push(thread);
                    }
                    continue;
                }
                FLOW => {
                    let (kind, id, thread) = (label as u32, duration.0 as u64, *self.threads.get(thread)?);
                    recorder.record_flow(Flow::Event { kind, id, thread, time }, offset);
                    continue;
                }
                REPEATED_LAUNCH => {
                    recorder.record_flow(Flow::RepeatedLaunch, offset);
                    continue;
                }
                SPAN => Shape::Span(duration),
                INSTANT => Shape::Instant,
                edge => Shape::BeginOrEnd(*KINDS.get(usize::from(edge - FIRST_KIND))?),
            };
            let cpu = if kind & HAS_CPU == 0 { None } else { Some(Nanos(steps.u64()? as i64)) };
            let arguments = if kind & HAS_ARGUMENTS == 0 {
                Value::default()
            } else {
                Value { kind: Kind::Container, bytes: text(&mut steps)? }
            };
            let owner = Owner {
                label: *self.labels.get(label)?,
                file_offset: recorder.fragment.file_offset(offset),
                any_category: kind & ANY_CATEGORY != 0,
            };
            recorder.record_timed(Timed { shape, time, cpu, thread: *self.threads.get(thread)?, owner }, arguments);
        }
        Some(())
    }
}

impl Step {
    #[inline(always)]
    fn write(self, out: &mut Vec<u8>) {
        let pair = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        let Step { kind, position, label, thread, time, duration } = self;
        let words = [pair(kind.into(), position), pair(label, thread), time.0 as u64, duration.0 as u64];
        out.extend_from_slice(words.map(u64::to_le_bytes).as_flattened());
    }

    #[inline(always)]
    fn read(bytes: &mut Bytes<'_>) -> Option<Step> {
        let mut bytes = bytes.take(32)?;
        let (kind, position, label, thread) = (bytes.u32()? as u8, bytes.u32()?, bytes.u32()?, bytes.u32()?);
        let (time, duration) = (Nanos(bytes.u64()? as i64), Nanos(bytes.u64()? as i64));
        Some(Step { kind, position, label, thread, time, duration })
    }
}

fn put_text(out: &mut Vec<u8>, text: &[u8]) {
    out.extend_from_slice(&(text.len() as u32).to_le_bytes());
    out.extend_from_slice(text);
}

fn text<'a>(bytes: &mut Bytes<'a>) -> Option<&'a [u8]> {
    let length = bytes.u32()?;
    Some(bytes.take(length.into())?.0)
}
