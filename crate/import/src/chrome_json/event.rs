//! One event's fields, borrowed from the file's bytes.

use crate::json::{Cursor, Literal, Stop, Value};

/// The fields that are read. The names are the format's own.
#[derive(Default)]
pub struct Event<'a> {
    pub ph: Value<'a>,
    pub name: Value<'a>,
    pub cat: Value<'a>,
    pub pid: Value<'a>,
    pub tid: Value<'a>,
    pub ts: Value<'a>,
    pub dur: Value<'a>,
    pub tts: Value<'a>,
    pub tdur: Value<'a>,
    pub id: Value<'a>,
    pub id2: Value<'a>,
    pub s: Value<'a>,
    pub args: Value<'a>,
    pub has_members: bool,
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
pub struct KeyGuesses([(Literal, Field); Field::Start as usize + 1]);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Field {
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
    S,
    Args,
    #[default]
    Other,
    Start,
}

impl Field {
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
            b"s" => Field::S,
            b"args" => Field::Args,
            _ => Field::Other,
        }
    }
}

impl<'a> Event<'a> {
    pub fn fields(&self) -> [Value<'a>; 13] {
        let &Event { ph, name, cat, pid, tid, ts, dur, tts, tdur, id, id2, s, args, .. } = self;
        [ph, name, cat, pid, tid, ts, dur, tts, tdur, id, id2, s, args]
    }

    /// From each field's position among [`Event::fields`].
    #[inline(always)]
    pub fn from_fields(field: impl Fn(usize) -> Value<'a>) -> Event<'a> {
        let (ph, name, cat, pid, tid, ts, dur) = (field(0), field(1), field(2), field(3), field(4), field(5), field(6));
        let (tts, tdur, id, id2, s, args) = (field(7), field(8), field(9), field(10), field(11), field(12));
        Event { ph, name, cat, pid, tid, ts, dur, tts, tdur, id, id2, s, args, has_members: true, spare_value: None }
    }

    /// Fills in the fields of the object that starts `bytes`, and that lies inside `depth` brackets.
    #[inline]
    pub fn parse(&mut self, bytes: &'a [u8], depth: usize, guesses: &mut KeyGuesses) -> Result<Object, Stop> {
        let mut cursor = Cursor::at(bytes, 1);
        let mut field = Field::Start;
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
            let value = cursor.value(depth + 1).inspect_err(|_| {
                let is_spare = matches!(field, Field::Args | Field::Other);
                self.spare_value = (is_spare && matches!(bytes[start], b'"' | b'{' | b'[')).then_some(start);
            })?;
            match field {
                Field::Ph => self.ph = value,
                Field::Name => self.name = value,
                Field::Cat => self.cat = value,
                Field::Pid => self.pid = value,
                Field::Tid => self.tid = value,
                Field::Ts => self.ts = value,
                Field::Dur => self.dur = value,
                Field::Tts => self.tts = value,
                Field::Tdur => self.tdur = value,
                Field::Id => self.id = value,
                Field::Id2 => self.id2 = value,
                Field::S => self.s = value,
                Field::Args => self.args = value,
                Field::Other | Field::Start => {}
            }
        }
    }
}
