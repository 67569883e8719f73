//! One event's fields, borrowed from the file's bytes.

use tracedrop_trace::Nanos;

use super::id_cache::Padded;
use super::microseconds;
use crate::parse::json::{Cursor, Kind, Literal, Stop, Value};

#[derive(Default)]
pub struct Event<'a> {
    /// The value of each [`Field`].
    pub values: [Value<'a>; Field::COUNT],
    pub has_members: bool,
    /// The event's text, and what follows it.
    onward: &'a [u8],
    /// If parsing stopped in a value that can be done without, where that value starts.
    pub spare_value: Option<usize>,
}

/// What an object turned out to be.
pub enum Object {
    /// An event, or at least no document, of this many bytes.
    Event(usize),
    /// The holder of `traceEvents`.
    Document,
}

/// For each field, the text that led from it to the next value last time. A producer writes its keys in one order, so
/// one comparison nearly always replaces reading a key.
#[derive(Default)]
pub struct KeyGuesses([(Literal, Field); Field::COUNT]);

/// An event's fields, however it was read.
pub trait Fields<'a> {
    fn get(&self, field: Field) -> Value<'a>;

    fn padded(&self, field: Field) -> Padded<'a>;

    #[inline(always)]
    fn has(&self, field: Field) -> bool {
        !self.get(field).is_absent()
    }

    /// `None` if the phase is no single letter.
    #[inline(always)]
    fn phase(&self) -> Option<u8> {
        <[u8; 1]>::try_from(&*self.get(Field::Ph).text()).ok().map(|[phase]| phase)
    }

    #[inline(always)]
    fn microseconds(&self, field: Field) -> Option<Nanos> {
        let value = self.get(field);
        if value.is_absent() { None } else { microseconds::of(value.bytes) }
    }
}

/// The fields that are read. The names are the format's own.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Field {
    Ph,
    Name,
    Cat,
    Pid,
    Tid,
    Ts,
    Dur,
    Tts,
    Tdur,
    Id,
    Id2,
    Scope,
    S,
    Bp,
    BindId,
    Args,
    #[default]
    Other,
    Start,
}

impl Field {
    pub const COUNT: usize = Field::Start as usize + 1;

    fn named(key: &[u8]) -> Field {
        match key {
            b"ph" => Field::Ph,
            b"name" => Field::Name,
            b"cat" => Field::Cat,
            b"pid" => Field::Pid,
            b"tid" => Field::Tid,
            b"ts" => Field::Ts,
            b"dur" => Field::Dur,
            b"tts" => Field::Tts,
            b"tdur" => Field::Tdur,
            b"id" => Field::Id,
            b"id2" => Field::Id2,
            b"scope" => Field::Scope,
            b"s" => Field::S,
            b"bp" => Field::Bp,
            b"bind_id" => Field::BindId,
            b"args" => Field::Args,
            _ => Field::Other,
        }
    }
}

impl<'a> Fields<'a> for Event<'a> {
    #[inline(always)]
    fn get(&self, field: Field) -> Value<'a> {
        self.values[field as usize]
    }

    #[inline(always)]
    fn padded(&self, field: Field) -> Padded<'a> {
        let Value { kind, bytes } = self.get(field);
        let start = if kind == Kind::Absent { 0 } else { bytes.as_ptr().addr() - self.onward.as_ptr().addr() };
        Padded { kind, length: bytes.len(), onward: &self.onward[start..] }
    }
}

impl<'a> Event<'a> {
    #[inline]
    pub fn has_phase(&self) -> bool {
        self.get(Field::Ph).is_string()
    }

    /// The text of an event that was parsed whole.
    #[cold]
    pub fn text(&self) -> &'a [u8] {
        let mut cursor = Cursor::at(self.onward, 1);
        while matches!(cursor.key(), Ok(Some(_))) && cursor.value(0).is_ok() {}
        &self.onward[..cursor.position.min(self.onward.len())]
    }

    /// Fills in the fields of the object that starts `bytes`, and that lies inside `depth` brackets.
    #[inline]
    pub fn parse(&mut self, bytes: &'a [u8], depth: usize, guesses: &mut KeyGuesses) -> Result<Object, Stop> {
        let mut cursor = Cursor::at(bytes, 1);
        let mut field = Field::Start;
        self.onward = bytes;
        loop {
            let guess = &mut guesses.0[field as usize];
            if !cursor.pass(&guess.0) {
                let from = cursor.position;
                let Some(key) = cursor.key()? else { return Ok(Object::Event(cursor.position)) };
                let key = key.text();
                if *key == *b"traceEvents" {
                    return Ok(Object::Document);
                }
                *guess = (Literal::at(bytes, from..cursor.position), Field::named(&key));
            }
            (field, self.has_members) = (guess.1, true);
            let start = cursor.position;
            self.values[field as usize] = cursor.value(depth + 1).inspect_err(|_| {
                let is_spare = matches!(field, Field::Args | Field::Other);
                self.spare_value = (is_spare && matches!(bytes[start], b'"' | b'{' | b'[')).then_some(start);
            })?;
        }
    }
}
