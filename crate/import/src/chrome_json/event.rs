//! One event's fields, borrowed from the file's bytes.

use crate::json::{Cursor, Kind, Stop, Value};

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

impl<'a> Event<'a> {
    /// Fills in the fields of the object that starts `bytes`, and that lies inside `depth` brackets.
    #[inline]
    pub fn parse(&mut self, bytes: &'a [u8], depth: usize) -> Result<Object, Stop> {
        let mut cursor = Cursor::at(bytes, 1);
        let mut ignored = Value::default();
        while let Some(key) = cursor.key()? {
            self.has_members = true;
            let decoded;
            let key = if key.kind == Kind::String {
                key.bytes
            } else {
                decoded = key.text();
                &decoded
            };
            let (field, is_spare) = match key {
                b"ph" => (&mut self.ph, false),
                b"name" => (&mut self.name, false),
                b"cat" => (&mut self.cat, false),
                b"pid" => (&mut self.pid, false),
                b"tid" => (&mut self.tid, false),
                b"ts" => (&mut self.ts, false),
                b"dur" => (&mut self.dur, false),
                b"tts" => (&mut self.tts, false),
                b"tdur" => (&mut self.tdur, false),
                b"id" => (&mut self.id, false),
                b"id2" => (&mut self.id2, false),
                b"s" => (&mut self.s, false),
                b"args" => (&mut self.args, true),
                b"traceEvents" => return Ok(Object::Document),
                _ => (&mut ignored, true),
            };
            let start = cursor.position;
            match cursor.value(depth + 1) {
                Ok(value) => *field = value,
                Err(stop) => {
                    self.spare_value = (is_spare && matches!(bytes[start], b'"' | b'{' | b'[')).then_some(start);
                    return Err(stop);
                }
            }
        }
        Ok(Object::Event(cursor.position))
    }
}
