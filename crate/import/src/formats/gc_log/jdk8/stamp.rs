//! The date, the uptime and the collection's id, each of which may stand before a record.
//!
//! ```text
//! 2026-11-17T07:17:01.106+0000: 1.107: #4: [GC …
//! ```

use tracedrop_trace::Nanos;

use crate::formats::gc_log::checked_time;
use crate::parse::dates::iso_time;
use crate::parse::scan::{Scan, split_end, whole_number};
use crate::parse::wire::wire;

const DATE_LENGTH: usize = "2026-11-17T07:17:01.106+0000".len();
const MAX_STAMP_LENGTH: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Stamp {
    /// The date, and how many minutes its zone is ahead of UTC.
    pub date_and_zone: Option<(Nanos, i16)>,
    pub uptime: Option<Nanos>,
    pub id: Option<u32>,
}

wire!(struct Stamp { date_and_zone, uptime, id });

impl Stamp {
    /// The stamp that `text` ends with. It is read backwards, since anything may run into its start.
    pub fn before(mut text: &[u8]) -> Stamp {
        let mut stamp = Stamp::default();
        // Two threads that write at once leave their fields in any order. The nearest of each kind counts.
        for _ in 0..4 {
            let Some(field) = text.strip_suffix(b": ") else { break };
            let (rest, digits) = split_end(field, u8::is_ascii_digit);
            text = match rest {
                _ if digits.is_empty() => field,
                [rest @ .., b'#'] => {
                    stamp.id = stamp.id.or_else(|| Scan(digits).integer());
                    rest
                }
                [.., b'+' | b'-'] if field.len() >= DATE_LENGTH => {
                    let (rest, date) = field.split_at(field.len() - DATE_LENGTH);
                    stamp.date_and_zone = stamp.date_and_zone.or_else(|| iso_time(&mut Scan(date)));
                    rest
                }
                [whole @ .., b'.' | b','] => {
                    let (rest, seconds) = split_end(whole, u8::is_ascii_digit);
                    // Another thread's uptime or date may lack its colon, so that its last digits run into this one.
                    let foreign = match rest {
                        [.., b'0'..=b'9', b'.' | b','] => 3,
                        [.., b'0'..=b'9', b'+' | b'-'] => 4,
                        _ => 0,
                    };
                    if foreign < seconds.len() {
                        let uptime = || checked_time(whole_number(&field[rest.len() + foreign..], 9)?);
                        stamp.uptime = stamp.uptime.or_else(uptime);
                    }
                    rest
                }
                _ => break,
            };
        }
        stamp
    }

    /// The stamp that `line` starts with.
    pub fn leading(line: &[u8]) -> Stamp {
        let head = stamp_text(&mut Scan(&line[..line.len().min(MAX_STAMP_LENGTH)]));
        let end = head.windows(2).rposition(|pair| pair == b": ");
        end.map_or_else(Stamp::default, |end| Stamp::before(&head[..end + 2]))
    }

    pub fn date(&self) -> Option<Nanos> {
        checked_time(self.date_and_zone?.0.0)
    }

    pub fn has_time(&self) -> bool {
        self.uptime.is_some() || self.date().is_some()
    }
}

/// Takes the bytes that stamps are made of: digits, and those of `-+T:.,# `.
#[inline(always)]
pub fn stamp_text<'a>(scan: &mut Scan<'a>) -> &'a [u8] {
    scan.take_class([(b' ', b' '), (b'#', b'#'), (b'+', b'.'), (b'0', b':'), (b'T', b'T')], true)
}
