//! What logcat and Android Studio write before a message.
//!
//! ```text
//! 03-14 10:20:04.145  4410  4421 I com.example.shop: …
//! 03-14 10:20:04.145 I/com.example.shop( 4410): …
//! 1790671179.794  4410  4421 I com.example.shop: …
//! 2026-03-14 10:20:04.145  4410-4421  example.shop  com.example.shop  I  …
//! [ 03-14 10:20:04.145  4410: 4421 I/com.example.shop ]
//! ```

use tracedrop_trace::Nanos;

use crate::formats::gc_log::checked_time;
use crate::parse::dates::{YearlessClock, local_time};
use crate::parse::scan::Scan;

#[derive(Clone, Copy, Default)]
pub struct Prefix<'a> {
    pub time: Option<Nanos>,
    pub pid: Option<i64>,
    /// The level and the tag. ART's tag is the end of the process's name.
    pub writer: &'a [u8],
}

impl<'a> Prefix<'a> {
    pub fn of(text: &'a [u8], clock: &mut YearlessClock) -> Prefix<'a> {
        let mut scan = Scan(text);
        scan.has("[");
        let mut after_time = *scan.spaces();
        let time = time(&mut after_time, clock);
        if time.is_some() {
            scan = after_time;
        }
        // The pid is the last number but one, since a zone and a user may come before it and the thread comes after it.
        let (mut ids, mut rest) = ([None; 2], scan);
        for _ in 0..4 {
            let word = rest.spaces().take_while(|byte| byte != b' ' && byte != b'/');
            let is_numeric = word.iter().all(|byte| byte.is_ascii_digit() || b"-:".contains(byte));
            if word.is_empty() || (!is_numeric && (word.len() == 1 || ids[1].is_some())) {
                break;
            }
            if is_numeric {
                for id in word.split(|byte| !byte.is_ascii_digit()).filter_map(|digits| Scan(digits).integer()) {
                    ids = [ids[1], Some(id)];
                }
                scan = rest;
            }
        }
        let in_parentheses = || Scan(&scan.0[memchr::memrchr(b'(', scan.0)? + 1..]).spaces().integer();
        let writer = &scan.0[..memchr::memchr(b'(', scan.0).unwrap_or(scan.0.len())];
        Prefix { time, pid: in_parentheses().or(ids[0]), writer: writer.trim_ascii() }
    }
}

fn time(scan: &mut Scan<'_>, clock: &mut YearlessClock) -> Option<Nanos> {
    let first = { *scan }.number();
    checked_time(match (first.len(), scan.0.get(first.len())) {
        (4, Some(b'-')) => local_time(scan)?,
        (_, Some(b'-')) => {
            clock.read_in(scan.integer().filter(|month| (1..=12).contains(month))?, scan.expect("-")?)?.0
        }
        _ => scan.scaled(9).filter(|_| first.contains(&b'.'))?,
    })
}
