//! One chunk, which stands alone: its header, its clock, its types and its constants.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use tracedrop_trace::Nanos;

use super::encoding::{next_event, number, pooled_string, string};
use super::metadata::{Encoding, Types};
use crate::parse::binary::Bytes;
use crate::parse::dates::{DAY, SECOND};
use crate::parse::id_map::IdMap;

pub const HEADER_BYTES: usize = 68;
/// So much of a constant is looked at. Many events may share one, so this bounds both the work and the names.
const MAX_CONSTANT_BYTES: usize = 4096;
/// No event lasts ten years.
const MAX_DURATION: i64 = 3650 * DAY;

const METADATA: u64 = 0;
pub const CHECKPOINT: u64 = 1;

#[derive(Clone, Copy)]
pub struct Header {
    pub size: u64,
    metadata_offset: u64,
    /// The time since the epoch.
    pub start: Nanos,
    pub duration: Nanos,
    pub start_ticks: u64,
    ticks_per_second: i64,
    pub is_finished: bool,
}

impl Header {
    /// An event that starts by this time also ends within [`Nanos::LIMIT`].
    pub const LATEST: Nanos = Nanos(Nanos::LIMIT.0 - MAX_DURATION);

    pub fn read(bytes: &[u8; HEADER_BYTES]) -> Option<Header> {
        let words = bytes[8..].as_chunks().0;
        let [size, _, metadata_offset, start, duration, start_ticks, ticks_per_second] =
            std::array::from_fn(|index| i64::from_be_bytes(words[index]));
        let is_sound = matches!(bytes, [b'F', b'L', b'R', 0, 0, 1 | 2, ..])
            && size >= HEADER_BYTES as i64
            && (0..Header::LATEST.0 - MAX_DURATION).contains(&start)
            && ticks_per_second > 0;
        is_sound.then_some(Header {
            size: size as u64,
            metadata_offset: metadata_offset as u64,
            start: Nanos(start),
            duration: Nanos(if (0..MAX_DURATION).contains(&duration) { duration } else { 0 }),
            start_ticks: start_ticks as u64,
            ticks_per_second,
            is_finished: bytes[64] == 0,
        })
    }

    #[inline]
    fn nanoseconds(&self, ticks: u64) -> Option<Nanos> {
        let exact = match self.ticks_per_second {
            SECOND => i128::from(ticks as i64),
            rate => i128::from(ticks as i64) * i128::from(SECOND) / i128::from(rate),
        };
        (exact.abs() < MAX_DURATION.into()).then_some(Nanos(exact as i64))
    }

    #[inline]
    pub fn length(&self, ticks: u64) -> Option<Nanos> {
        self.nanoseconds(ticks).filter(|&length| length >= Nanos::ZERO)
    }

    #[inline]
    pub fn time(&self, ticks: u64) -> Option<Nanos> {
        Some(self.start + self.nanoseconds(ticks.wrapping_sub(self.start_ticks))?)
    }
}

pub struct Chunk<'a> {
    pub header: Header,
    pub types: Types,
    /// The events, up to any damage between them.
    pub events: Bytes<'a>,
    /// Whether events or constants could not be read.
    pub is_damaged: bool,
    /// The first event of each type, by the type's id.
    first_events: IdMap<Bytes<'a>>,
    /// Where each constant starts, by the index of its class and its key.
    constants: FxHashMap<(usize, u64), Bytes<'a>>,
    string_class: usize,
}

impl<'a> Chunk<'a> {
    /// Types and constants may come after the events that need them, so they are gathered first. `None` without types.
    pub fn read(header: Header, bytes: &'a [u8]) -> Option<Chunk<'a>> {
        let (mut rest, mut metadata, mut checkpoints) = (Bytes(bytes).at(HEADER_BYTES), Vec::new(), Vec::new());
        let mut first_events = IdMap::default();
        while let Some((id, fields)) = next_event(&mut rest) {
            match id {
                METADATA => metadata.push(fields),
                CHECKPOINT => checkpoints.push(fields),
                _ if first_events.get(id).is_none() => first_events.insert(id, fields),
                _ => {}
            }
        }
        let named = next_event(&mut Bytes(bytes).at(header.metadata_offset.try_into().unwrap_or(usize::MAX)));
        metadata.extend(named.filter(|&(id, _)| id == METADATA).map(|(_, fields)| fields));
        let types = metadata.into_iter().rev().find_map(Types::read)?;
        let mut chunk = Chunk {
            header,
            events: Bytes(&bytes[HEADER_BYTES..bytes.len() - rest.0.len()]),
            is_damaged: !rest.0.is_empty(),
            first_events,
            constants: FxHashMap::default(),
            string_class: types.classes.iter().position(|class| class.encoding == Encoding::Text).unwrap_or(0),
            types,
        };
        for checkpoint in checkpoints {
            chunk.is_damaged |= chunk.add_constants(checkpoint).is_none();
        }
        Some(chunk)
    }

    /// Constants have no size, so even those of unwanted pools are walked through.
    fn add_constants(&mut self, mut bytes: Bytes<'a>) -> Option<()> {
        let [_start, _duration, _delta] = [(); 3].map(|()| number(&mut bytes));
        let _flags = bytes.u8()?;
        for _ in 0..number(&mut bytes)? {
            let class = self.types.index(number(&mut bytes)?);
            for _ in 0..number(&mut bytes)? {
                let (key, start) = (number(&mut bytes)?, bytes);
                self.types.skip_value(class, &mut bytes, 0)?;
                self.constants.insert((class, key), Bytes(&start.0[..start.0.len() - bytes.0.len()]));
            }
        }
        bytes.0.is_empty().then_some(())
    }

    /// The whole of a constant, however long it is.
    pub fn whole_constant(&self, class: usize, key: u64) -> Option<Value<'_>> {
        Some(Value { chunk: self, class, bytes: *self.constants.get(&(class, key))? })
    }

    pub fn constant(&self, class: usize, key: u64) -> Option<Value<'_>> {
        self.whole_constant(class, key).map(Value::shortened)
    }

    pub fn first_event(&self, name: &str) -> Option<Value<'_>> {
        let class = self.types.classes.iter().position(|class| class.name == name)?;
        Some(Value { chunk: self, class, bytes: self.first_events.get(self.types.classes[class].id)? })
    }
}

/// An event, a constant or one of their fields, which is decoded when it is asked for.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub chunk: &'a Chunk<'a>,
    pub class: usize,
    pub bytes: Bytes<'a>,
}

impl<'a> Value<'a> {
    fn shortened(self) -> Value<'a> {
        Value { bytes: Bytes(&self.bytes.0[..self.bytes.0.len().min(MAX_CONSTANT_BYTES)]), ..self }
    }

    /// The field that a path such as `type.name` leads to, through any pools. An array's bytes start at its count.
    pub fn get(self, path: &str) -> Option<Value<'a>> {
        path.split('.').try_fold(self, |Value { chunk, class, mut bytes }, name| {
            for field in &chunk.types.classes[class].fields {
                match field.name == name {
                    true if field.is_pooled => return chunk.constant(field.class, number(&mut bytes)?),
                    true => return Some(Value { chunk, class: field.class, bytes }),
                    false => chunk.types.skip_field(field, &mut bytes, 0)?,
                }
            }
            None
        })
    }

    /// An integer or a boolean.
    pub fn number(self, path: &str) -> Option<u64> {
        let Value { chunk, class, mut bytes } = self.get(path)?;
        match chunk.types.classes[class].encoding {
            Encoding::Number => number(&mut bytes),
            Encoding::Fixed(1) => bytes.u8().map(u64::from),
            _ => None,
        }
    }

    pub fn float(self, path: &str) -> Option<f64> {
        Some(f32::from_be_bytes(self.get(path)?.bytes.array()?).into()).filter(|value: &f64| value.is_finite())
    }

    /// A string, or a type that only wraps a string, as a symbol does. `None` for null.
    pub fn text(self, path: &str) -> Option<Cow<'a, str>> {
        let (mut value, chunk) = (self.get(path)?, self.chunk);
        if let [only] = &chunk.types.classes[value.class].fields[..] {
            value = value.get(&only.name)?;
        }
        if value.class != chunk.string_class {
            return None;
        }
        match pooled_string(value.bytes) {
            Some(key) => string(chunk.constant(value.class, key)?.bytes),
            None => string(value.shortened().bytes),
        }
    }
}
