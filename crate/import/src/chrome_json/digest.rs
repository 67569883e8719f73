//! Lets other threads parse a file's chunks, with the same result as one thread gets.
//!
//! A helper guesses where a chunk's first event starts, and boils the events from there on down to a digest. The
//! importer reads up to that place itself. If it then stands between two events, the guess was right, and it replays
//! the digest in place of those bytes. If not, as inside a string that looks like an event, it reads on by itself.

use std::ops::Range;

use tracedrop_trace::{EdgeKind, LabelId, Nanos, SourceId, TrackId};

use super::event::{Event, KeyGuesses, Object};
use super::keeper::Owner;
use super::recorder::{Recorder, Shape, Timed};
use crate::bytes::Bytes;
use crate::format::Input;
use crate::json::{Kind, Value, is_space};
use crate::{HEAD_BYTES, Options};

/// Longer events, and those without a phase, mean different things at different places in a file.
const LONGEST_EVENT: usize = 64 << 10;
const MOST_GUESSES: usize = 256;
/// That of the events in a document's list, where the limit on nesting is nearest.
const DEPTH: usize = 2;

/// A digest is its number, its start and its end, then a step for each event: one of these, and flags.
const TEXT: u8 = 0;
/// The text of the first event with some label or thread, and the helper's ids for them.
const INTRODUCTION: u8 = 1;
const SPAN: u8 = 2;
const EDGES: [EdgeKind; 3] = [EdgeKind::Begin, EdgeKind::End, EdgeKind::EndOfNameOrAny];
const FIRST_EDGE: u8 = 3;
const HAS_CPU: u8 = 8;
const HAS_ARGUMENTS: u8 = 16;
const ANY_CATEGORY: u8 = 32;

/// A helper's side of one file. If one of its digests is not adopted, no later one is, and it must be replaced.
pub struct Digester {
    /// Only numbers the labels and the threads.
    recorder: Recorder,
    guesses: KeyGuesses,
    introduced: (usize, usize),
    count: u32,
}

/// The importer's side of one helper.
#[derive(Default)]
pub struct Dictionary {
    /// The number of the digest that goes on from those so far.
    next: u32,
    labels: Vec<LabelId>,
    threads: Vec<TrackId>,
}

impl Digester {
    /// One that knows no names yet.
    pub fn new(options: &Options) -> Digester {
        let recorder = Recorder::new(&Input { source: SourceId::default(), offset: 0, options });
        Digester { recorder, guesses: KeyGuesses::default(), introduced: (0, 0), count: 0 }
    }

    /// The part of its chunk that a digest stands for.
    pub fn bounds(digest: &[u8]) -> Range<usize> {
        let word = |at| Bytes(digest).at(at).u32().unwrap_or(0) as usize;
        word(4)..word(8)
    }

    /// Of the chunk that lies at `offset` in the unpacked file. Empty if it has no events to offer.
    pub fn digest(&mut self, chunk: &[u8], offset: u64) -> Vec<u8> {
        // A file's format is known only after its first bytes.
        let from = (HEAD_BYTES as u64).saturating_sub(offset).min(chunk.len() as u64) as usize;
        let guesses = memchr::memchr_iter(b'{', &chunk[from..]).map(|at| from + at).take(MOST_GUESSES);
        let mut guesses = guesses.filter(|&at| !chunk[..at].trim_ascii_end().ends_with(b":"));
        let Some(start) = guesses.find(|&at| parse(&mut Event::default(), &chunk[at..], &mut self.guesses).is_some())
        else {
            return Vec::new();
        };
        let mut digest = Vec::with_capacity(chunk.len() / 4);
        digest.resize(12, 0);
        let (mut position, mut last) = (start, (start, Nanos::ZERO));
        while let Some(length) = self.add(&chunk[position..], offset, position, &mut last, &mut digest) {
            position += length;
            position += chunk[position..].iter().take_while(|&&byte| byte == b',' || is_space(byte)).count();
        }
        digest[..12].copy_from_slice([self.count, start as u32, position as u32].map(u32::to_le_bytes).as_flattened());
        self.count += 1;
        digest
    }

    /// `last` is the position and the time that the next ones are counted from.
    #[inline(never)]
    fn add(
        &mut self,
        bytes: &[u8],
        offset: u64,
        position: usize,
        last: &mut (usize, Nanos),
        out: &mut Vec<u8>,
    ) -> Option<usize> {
        let mut event = Event::default();
        let length = parse(&mut event, bytes, &mut self.guesses)?;
        put(out, (position - std::mem::replace(&mut last.0, position)) as u64);
        let Some(Timed { shape, time, cpu, thread, owner }) = self.recorder.timed(&event, offset + position as u64)
        else {
            out.push(TEXT);
            put_text(out, &bytes[..length]);
            return Some(length);
        };
        let (label, thread) = (owner.label.index(), thread.index());
        let has_arguments = self.recorder.needs(event.args, owner);
        let is_new = label >= self.introduced.0 || thread >= self.introduced.1;
        let kind = match shape {
            _ if is_new => INTRODUCTION,
            Shape::Span(_) => SPAN,
            Shape::Edge(kind) => FIRST_EDGE + EDGES.iter().position(|&known| known == kind).unwrap_or(0) as u8,
        };
        let flags = [(cpu.is_some(), HAS_CPU), (has_arguments, HAS_ARGUMENTS), (owner.any_category, ANY_CATEGORY)];
        out.push(flags.into_iter().fold(kind, |step, (is_set, flag)| step | if is_set { flag } else { 0 }));
        put(out, label as u64);
        put(out, thread as u64);
        if is_new {
            self.introduced = (self.introduced.0.max(label + 1), self.introduced.1.max(thread + 1));
            put_text(out, &bytes[..length]);
            return Some(length);
        }
        put_signed(out, time - std::mem::replace(&mut last.1, time));
        if let Shape::Span(duration) = shape {
            put(out, duration.0 as u64);
        }
        cpu.into_iter().for_each(|cpu| put_signed(out, cpu));
        if has_arguments {
            put_text(out, if event.args.kind == Kind::Container { event.args.bytes } else { b"" });
        }
        Some(length)
    }
}

#[inline(always)]
fn parse<'a>(event: &mut Event<'a>, bytes: &'a [u8], guesses: &mut KeyGuesses) -> Option<usize> {
    bytes.starts_with(b"{").then_some(())?;
    match event.parse(&bytes[..bytes.len().min(LONGEST_EVENT)], DEPTH, guesses) {
        Ok(Object::Event(length)) if event.ph.is_string() => Some(length),
        _ => None,
    }
}

impl Dictionary {
    /// Whether the digest uses no names that were introduced in one that was not replayed.
    pub fn accepts(&mut self, digest: &[u8], can_replay: bool) -> bool {
        let number = Bytes(digest).u32();
        if number == Some(0) {
            *self = Dictionary::default();
        }
        let accepts = can_replay && number == Some(self.next);
        self.next = if accepts { self.next + 1 } else { 0 };
        accepts
    }

    /// Records the digest's events, of which the first lies at `offset`.
    pub fn replay(
        &mut self,
        digest: &[u8],
        mut offset: u64,
        recorder: &mut Recorder,
        guesses: &mut KeyGuesses,
    ) -> Option<()> {
        let (mut steps, mut time) = (Bytes(digest).at(12), Nanos::ZERO);
        while !steps.0.is_empty() {
            offset += steps.varint()?;
            let step = steps.u8()?;
            let (label, thread) =
                if step == TEXT { (0, 0) } else { (steps.varint()? as usize, steps.varint()? as usize) };
            let kind = step % HAS_CPU;
            if kind < SPAN {
                let mut event = Event::default();
                parse(&mut event, steps.counted()?.0, guesses)?;
                if let Some(timed) = recorder.event(&event, offset) {
                    self.labels.extend((label == self.labels.len()).then_some(timed.owner.label));
                    self.threads.extend((thread == self.threads.len()).then_some(timed.thread));
                }
                continue;
            }
            time += signed(&mut steps)?;
            let shape = if kind == SPAN {
                Shape::Span(Nanos(steps.varint()? as i64))
            } else {
                Shape::Edge(*EDGES.get(usize::from(kind - FIRST_EDGE))?)
            };
            let cpu = if step & HAS_CPU == 0 { None } else { Some(signed(&mut steps)?) };
            let arguments = if step & HAS_ARGUMENTS == 0 {
                Value::default()
            } else {
                Value { kind: Kind::Container, bytes: steps.counted()?.0 }
            };
            let owner = Owner {
                label: *self.labels.get(label)?,
                place: recorder.fragment().place(offset),
                any_category: step & ANY_CATEGORY != 0,
            };
            recorder.record_timed(Timed { shape, time, cpu, thread: *self.threads.get(thread)?, owner }, arguments);
        }
        Some(())
    }
}

/// LEB128.
#[inline(always)]
fn put(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline(always)]
fn put_signed(out: &mut Vec<u8>, Nanos(value): Nanos) {
    put(out, ((value << 1) ^ (value >> 63)) as u64);
}

#[inline(always)]
fn signed(bytes: &mut Bytes<'_>) -> Option<Nanos> {
    bytes.varint().map(|value| Nanos((value >> 1) as i64 ^ -((value & 1) as i64)))
}

fn put_text(out: &mut Vec<u8>, text: &[u8]) {
    put(out, text.len() as u64);
    out.extend_from_slice(text);
}
