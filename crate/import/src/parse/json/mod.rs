//! Forgiving JSON tokens over byte slices. Nothing here copies, recurses, or knows what an event is.
//!
//! It forgives what real producers write: `NaN` and other bare words, raw control characters, unknown escapes, bytes
//! that are not UTF-8, spare commas, and decimal commas in an object's numbers.

pub mod paths;
pub mod pattern;
pub mod quotes;
mod search;
pub mod signs;
mod skip;
mod unescape;
pub mod walk;

use std::borrow::Cow;

pub use search::Literal;
pub use skip::Skipper;

/// Why a token could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The bytes end first.
    Incomplete,
    /// This is not JSON, even to a forgiving reader.
    Damaged,
    /// Brackets nest deeper than the limit.
    TooDeep,
}

/// A value as it stands in the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Value<'a> {
    pub kind: Kind,
    /// Without its quotes, if it is a string.
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// No value, or `null`.
    #[default]
    Absent,
    /// A number or another bare word.
    Word,
    String,
    StringWithEscapes,
    /// An object or an array.
    Container,
}

impl<'a> Value<'a> {
    #[inline]
    pub fn is_absent(self) -> bool {
        self.kind == Kind::Absent
    }

    #[inline]
    pub fn is_string(self) -> bool {
        matches!(self.kind, Kind::String | Kind::StringWithEscapes)
    }

    /// A string's content with escapes decoded, or any other value's own text.
    #[inline]
    pub fn text(self) -> Cow<'a, [u8]> {
        // A layout's strings may have escapes for all that it knows, and few of them do.
        if self.kind == Kind::StringWithEscapes && memchr::memchr(b'\\', self.bytes).is_some() {
            Cow::Owned(unescape::unescape(self.bytes))
        } else {
            Cow::Borrowed(self.bytes)
        }
    }

    /// A finite number, bare or in quotes.
    pub fn number(self) -> Option<f64> {
        // Most numbers are short and whole, and a float holds those exactly.
        if (1..=15).contains(&self.bytes.len()) && self.bytes.iter().all(u8::is_ascii_digit) {
            return Some(self.bytes.iter().fold(0, |number, digit| 10 * number + u64::from(digit - b'0')) as f64);
        }
        let text = str::from_utf8(self.bytes).ok()?.trim();
        let number =
            if self.kind == Kind::Word && text.contains(',') { text.replace(',', ".").parse() } else { text.parse() };
        number.ok().filter(|number: &f64| number.is_finite())
    }

    /// A whole number from 0 up, bare or in quotes.
    #[inline]
    pub fn index(self) -> Option<u32> {
        u32::try_from(super::decimal::scaled(self.bytes, 0)?).ok()
    }

    /// An object's keys and values. Any other value has none.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, [u8]>, Value<'a>)> {
        let is_object = self.kind == Kind::Container && self.bytes.starts_with(b"{");
        let mut cursor = Cursor::at(if is_object { self.bytes } else { &[] }, 1);
        std::iter::from_fn(move || Some((cursor.key().ok()??.text(), cursor.value(0).ok()?))).fuse()
    }

    /// The objects that an array starts with. Any other value has none.
    pub fn objects(self) -> impl Iterator<Item = Value<'a>> {
        let is_array = self.kind == Kind::Container && self.bytes.starts_with(b"[");
        let mut cursor = Cursor::at(if is_array { self.bytes } else { &[] }, 1);
        std::iter::from_fn(move || {
            cursor.position += separator_length(cursor.bytes.get(cursor.position..)?);
            cursor.bytes.get(cursor.position).filter(|&&byte| byte == b'{')?;
            cursor.value(0).ok()
        })
    }

    /// The value of an object's key.
    pub fn member(self, key: &str) -> Value<'a> {
        self.members()
            .filter(|(known, _)| **known == *key.as_bytes())
            .last()
            .map_or_else(Value::default, |(_, value)| value)
    }
}

/// A position among an object's members.
pub struct Cursor<'a> {
    bytes: &'a [u8],
    pub position: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn at(bytes: &'a [u8], position: usize) -> Cursor<'a> {
        Cursor { bytes, position }
    }

    /// Reads the next key and stops at the first byte of its value. At the object's end, passes the brace instead.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Option<Value<'a>>, Stop> {
        loop {
            match self.take()? {
                b'"' => break,
                b'}' => return Ok(None),
                byte if byte == b',' || is_space(byte) => {}
                _ => return Err(Stop::Damaged),
            }
        }
        let key = self.rest_of_string()?;
        if self.peek_past_space()? != b':' {
            return Err(Stop::Damaged);
        }
        self.position += 1;
        self.peek_past_space()?;
        Ok(Some(key))
    }

    /// Steps into the container that starts with `bracket`. Any other value is passed over, and gives `false`.
    #[inline(always)]
    pub fn enter(&mut self, bracket: u8) -> Result<bool, Stop> {
        let is_entered = self.peek_past_space()? == bracket;
        match is_entered {
            true => self.position += 1,
            false => drop(self.value(0)?),
        }
        Ok(is_entered)
    }

    /// Stops at the first byte of an array's next element. At the array's end, passes the bracket and gives `false`.
    #[inline(always)]
    pub fn has_element(&mut self) -> Result<bool, Stop> {
        while self.peek_past_space()? == b',' {
            self.position += 1;
        }
        let has_ended = self.peek_past_space()? == b']';
        self.position += usize::from(has_ended);
        Ok(!has_ended)
    }

    /// Passes `prefix` if it comes next, and if no space comes after it.
    #[inline(always)]
    pub fn pass_text<const N: usize>(&mut self, prefix: &[u8; N]) -> bool {
        let rest = self.bytes[self.position..].split_first_chunk();
        let is_next = matches!(rest, Some((next, [b'!'..=u8::MAX, ..])) if next == prefix);
        self.position += N * usize::from(is_next);
        is_next
    }

    /// Whether an object comes next.
    #[inline(always)]
    pub fn is_at_object(&self) -> bool {
        self.bytes.get(self.position) == Some(&b'{')
    }

    /// Passes `literal` if it comes next, with no space after it.
    #[inline(always)]
    pub fn pass(&mut self, literal: &Literal) -> bool {
        let length = literal.length_at(self.bytes, self.position);
        self.position += length.unwrap_or(0);
        length.is_some()
    }

    /// Reads a member's value, which lies inside `depth` brackets.
    #[inline(always)]
    pub fn value(&mut self, depth: usize) -> Result<Value<'a>, Stop> {
        let start = self.position;
        match self.take()? {
            b'"' => self.rest_of_string(),
            b'{' | b'[' => {
                self.position = start + Skipper::new(depth).skip(&self.bytes[start..])?;
                Ok(Value { kind: Kind::Container, bytes: &self.bytes[start..self.position] })
            }
            _ => self.word(start),
        }
    }

    /// Reads an element of an array that is no container. A comma always ends its number.
    #[inline]
    pub fn element(&mut self) -> Result<Value<'a>, Stop> {
        let start = self.position;
        if self.take()? == b'"' {
            return self.rest_of_string();
        }
        self.position = search::word_end(self.bytes, start).ok_or(Stop::Incomplete)?;
        self.word_from(start)
    }

    #[inline(always)]
    fn word(&mut self, start: usize) -> Result<Value<'a>, Stop> {
        self.position = search::word_end(self.bytes, start).ok_or(Stop::Incomplete)?;
        // `"ts":12,5` comes from printf under a European locale. A key cannot start with a digit, so it is unambiguous.
        if self.bytes[self.position] == b','
            && self.bytes.get(self.position + 1).ok_or(Stop::Incomplete)?.is_ascii_digit()
        {
            self.position = search::word_end(self.bytes, self.position + 1).ok_or(Stop::Incomplete)?;
        }
        self.word_from(start)
    }

    #[inline(always)]
    fn word_from(&self, start: usize) -> Result<Value<'a>, Stop> {
        match &self.bytes[start..self.position] {
            b"" => Err(Stop::Damaged),
            b"null" => Ok(Value::default()),
            bytes => Ok(Value { kind: Kind::Word, bytes }),
        }
    }

    #[inline(always)]
    fn rest_of_string(&mut self) -> Result<Value<'a>, Stop> {
        let start = self.position;
        let mut kind = Kind::String;
        loop {
            let found = search::quote_or_backslash(self.bytes, self.position).ok_or(Stop::Incomplete)?;
            if self.bytes[found] == b'"' {
                self.position = found + 1;
                return Ok(Value { kind, bytes: &self.bytes[start..found] });
            }
            kind = Kind::StringWithEscapes;
            self.position = found + 2;
        }
    }

    #[inline(always)]
    fn take(&mut self) -> Result<u8, Stop> {
        let byte = *self.bytes.get(self.position).ok_or(Stop::Incomplete)?;
        self.position += 1;
        Ok(byte)
    }

    #[inline(always)]
    fn peek_past_space(&mut self) -> Result<u8, Stop> {
        loop {
            let byte = *self.bytes.get(self.position).ok_or(Stop::Incomplete)?;
            if !is_space(byte) {
                return Ok(byte);
            }
            self.position += 1;
        }
    }
}

#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    byte <= b' ' && matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
}

/// How many commas and spaces `bytes` start with.
#[inline(always)]
pub fn separator_length(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| byte == b',' || is_space(byte)).count()
}
