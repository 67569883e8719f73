//! Escapes the quotes that a producer left unescaped inside strings, as PyTorch does in names and arguments.
//!
//! ```text
//! {"name": "lib = Library("demo", "IMPL")", "args": {"Concrete Inputs": ["", ""ij,jk->ik""]}}
//! ```

use super::{Cursor, Stop, is_space};

/// Bounds how often the same bytes can be tried as part of different damaged objects.
const MAX_DEPTH: usize = 16;

/// An object whose strings have been repaired.
pub struct Repaired {
    pub text: Vec<u8>,
    /// The length of the object as the file has it.
    pub original_length: usize,
}

/// Repairs the object that starts `bytes`. Unless it is [`Stop::Incomplete`], more bytes would not change the result.
#[cold]
pub fn escape_inner_quotes(bytes: &[u8]) -> Result<Repaired, Stop> {
    let (mut text, mut closers, mut previous, mut position) = (Vec::new(), Vec::new(), b':', 0);
    loop {
        let byte = *bytes.get(position).ok_or(Stop::Incomplete)?;
        let closer = closers.last().copied().unwrap_or(b'}');
        let is_value = closer == b']' || previous == b':';
        text.push(byte);
        position += 1;
        match byte {
            b'"' => position += copy_string(&bytes[position..], is_value.then_some(closer), &mut text)?,
            b'{' | b'[' if !is_value || closers.len() == MAX_DEPTH => return Err(Stop::Damaged),
            b'{' => closers.push(b'}'),
            b'[' => closers.push(b']'),
            b'}' | b']' if closers.pop() != Some(byte) => return Err(Stop::Damaged),
            _ => {}
        }
        if closers.is_empty() {
            return Ok(Repaired { text, original_length: position });
        }
        if !is_space(byte) {
            previous = byte;
        }
    }
}

/// Copies the rest of a string, and gives its length. `closer` ends the container of a value. A key has none.
fn copy_string(bytes: &[u8], closer: Option<u8>, text: &mut Vec<u8>) -> Result<usize, Stop> {
    let mut position = 0;
    loop {
        match bytes[position..] {
            [] | [b'\\'] => return Err(Stop::Incomplete),
            [b'\\', escaped, ..] => {
                text.extend([b'\\', escaped]);
                position += 1;
            }
            [b'"', ..] if closer.map_or(Ok(true), |closer| ends_value(&bytes[position + 1..], closer))? => {
                text.push(b'"');
                return Ok(position + 1);
            }
            [b'"', ..] => text.extend(br#"\""#),
            [byte, ..] => text.push(byte),
        }
        position += 1;
    }
}

/// Whether the bytes after a quote are what follows a value.
fn ends_value(after: &[u8], closer: u8) -> Result<bool, Stop> {
    match after.trim_ascii_start() {
        [] => Err(Stop::Incomplete),
        // The string has run into a key, so it lacks a quote. To go on would swallow members or whole events.
        [b':', ..] => Err(Stop::Damaged),
        [b',', rest @ ..] if closer == b'}' => match Cursor::at(rest, 0).key() {
            Err(Stop::Damaged) => Ok(false),
            key => key.map(|_| true),
        },
        [byte, ..] => Ok(*byte == b',' || *byte == closer),
    }
}
