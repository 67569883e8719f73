//! The numbers and strings of a recording, and the frame around each event.

use std::borrow::Cow;

use crate::parse::binary::Bytes;

/// Seven bits per byte, low bits first. Unlike in LEB128, a ninth byte gives all of its bits.
#[inline(always)]
pub fn number(bytes: &mut Bytes<'_>) -> Option<u64> {
    let mut value = 0;
    for group in 0..8 {
        let byte = bytes.u8()?;
        value |= u64::from(byte & 0x7f) << (7 * group);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value | u64::from(bytes.u8()?) << 56)
}

const POOLED: u8 = 2;
const UTF_8: u8 = 3;
const UTF_16: u8 = 4;
const LATIN_1: u8 = 5;

pub fn skip_string(bytes: &mut Bytes<'_>) -> Option<()> {
    match bytes.u8()? {
        0 | 1 => Some(()),
        POOLED => number(bytes).map(drop),
        UTF_8 | LATIN_1 => number(bytes).and_then(|length| bytes.take(length)).map(drop),
        UTF_16 => (0..number(bytes)?).try_for_each(|_| number(bytes).map(drop)),
        _ => None,
    }
}

/// The key of a string that is held in the pool of strings.
pub fn pooled_string(mut bytes: Bytes<'_>) -> Option<u64> {
    (bytes.u8()? == POOLED).then(|| number(&mut bytes))?
}

/// As much of a string as `bytes` hold. `None` for null.
pub fn string(mut bytes: Bytes<'_>) -> Option<Cow<'_, str>> {
    let tag = bytes.u8()?;
    if tag == 1 {
        return Some("".into());
    }
    let length = number(&mut bytes)?.min(bytes.0.len() as u64) as usize;
    match tag {
        UTF_8 => Some(String::from_utf8_lossy(&bytes.0[..length])),
        LATIN_1 => Some(bytes.0[..length].iter().map(|&byte| char::from(byte)).collect()),
        UTF_16 => {
            let units: Vec<_> = (0..length).map_while(|_| number(&mut bytes)).map(|unit| unit as u16).collect();
            Some(String::from_utf16_lossy(&units).into())
        }
        _ => None,
    }
}

/// Takes the next event, and gives its type's id and its fields.
#[inline(always)]
pub fn next_event<'a>(bytes: &mut Bytes<'a>) -> Option<(u64, Bytes<'a>)> {
    let (size, mut rest) = (number(&mut { *bytes })?, *bytes);
    let mut event = rest.take(size)?;
    let (_, id) = (number(&mut event)?, number(&mut event)?);
    *bytes = rest;
    Some((id, event))
}
