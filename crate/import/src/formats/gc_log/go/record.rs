//! Reads a record of `gctrace` piece by piece. Go writes each piece with a system call of its own, so the program's
//! lines can land between any two:
//!
//! ```text
//! gc 5 @7.382s 1%: 2026/03/04 10:11:14 GET /cart/580 200
//! 0.017+1.2+0.84 ms clock, 0.20+0.31/2.2/1.1+0.90 ms cpu, 44->46->24 MB, 48 MB goal, 4 P
//! ```

use crate::parse::scan::{Scan, whole_number};
use crate::parse::wire::wire;

/// What a number of the record stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Number,
    Start,
    SweepTermination,
    ConcurrentMark,
    MarkTermination,
    SweepTerminationCpu,
    AssistCpu,
    BackgroundCpu,
    MarkTerminationCpu,
    HeapAtEnd,
    HeapLive,
}

#[derive(Clone, Copy)]
enum Piece {
    Text(&'static str),
    /// A number, times ten to this scale.
    Value(Field, u32),
    UnusedValue,
    /// Text in brackets that may be absent, such as ` (checking for goroutine leaks)`.
    Remark,
}

use Piece::{Remark, Text, UnusedValue, Value};

/// The record after its `gc `, up to the last figure that is used.
#[rustfmt::skip]
const PIECES: [Piece; 30] = [
    Value(Field::Number, 0), Text(" @"), Value(Field::Start, 9), Text("s "), UnusedValue, Text("%"), Remark, Text(": "),
    Value(Field::SweepTermination, 6), Text("+"), Value(Field::ConcurrentMark, 6), Text("+"),
    Value(Field::MarkTermination, 6), Text(" ms clock, "),
    Value(Field::SweepTerminationCpu, 6), Text("+"), Value(Field::AssistCpu, 6), Text("/"),
    Value(Field::BackgroundCpu, 6), Text("/"), UnusedValue, Text("+"), Value(Field::MarkTerminationCpu, 6),
    Text(" ms cpu, "),
    UnusedValue, Text("->"), Value(Field::HeapAtEnd, 0), Text("->"), Value(Field::HeapLive, 0), Text(" MB"),
];
/// The pieces of `2 @`, which with `gc ` tell a record from the program's own text.
const PIECES_IN_HEAD: usize = 2;

const CPU_TERMS: [Field; 4] =
    [Field::SweepTerminationCpu, Field::AssistCpu, Field::BackgroundCpu, Field::MarkTerminationCpu];

/// A record, as far as it has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pieces_read: usize,
    values: [i64; 11],
    /// Whether the program's text touched a value that is used, so that its digits could be the program's.
    pub has_touched_value: bool,
    /// The same for a CPU term. The record is still of use without its CPU time.
    pub has_touched_cpu: bool,
}

wire!(struct Record { pieces_read, values, has_touched_value, has_touched_cpu });

impl Record {
    /// Reads as much of a record as `scan` starts with.
    #[inline]
    pub fn read(scan: &mut Scan<'_>) -> Record {
        let mut ahead = *scan;
        if let Some(record) = Record::uninterrupted(&mut ahead) {
            *scan = ahead;
            return record;
        }
        let mut record = Record::default();
        record.advance(scan);
        record
    }

    /// Nearly every record is whole, and then none of its numbers can hold digits of the program.
    #[inline(always)]
    fn uninterrupted(scan: &mut Scan<'_>) -> Option<Record> {
        #[inline(always)]
        fn before(scan: &mut Scan<'_>, text: &str, scale: u32) -> Option<i64> {
            scan.scaled_in_line(scale).filter(|_| scan.has(text))
        }
        let (number, start, _) = (before(scan, " @", 0)?, before(scan, "s ", 9)?, before(scan, "%: ", 0)?);
        let [sweep, mark, end] = [before(scan, "+", 6)?, before(scan, "+", 6)?, before(scan, " ms clock, ", 6)?];
        let cpu = [before(scan, "+", 6)?, before(scan, "/", 6)?, before(scan, "/", 6)?];
        let [_, end_cpu] = [before(scan, "+", 6)?, before(scan, " ms cpu, ", 6)?];
        let [_, at_end, live] = [before(scan, "->", 0)?, before(scan, "->", 0)?, before(scan, " MB", 0)?];
        let values = [number, start, sweep, mark, end, cpu[0], cpu[1], cpu[2], end_cpu, at_end, live];
        Some(Record { pieces_read: PIECES.len(), values, ..Record::default() })
    }

    pub fn get(&self, field: Field) -> i64 {
        self.values[field as usize]
    }

    /// As in Go's own percentage, marking on a processor that was idle anyway does not count.
    pub fn cpu_time(&self) -> i64 {
        CPU_TERMS.into_iter().fold(0, |sum, field| self.get(field).saturating_add(sum))
    }

    pub fn has_head(&self) -> bool {
        self.pieces_read >= PIECES_IN_HEAD
    }

    pub fn is_complete(&self) -> bool {
        self.pieces_read == PIECES.len()
    }

    /// Reads the pieces that `scan` starts with, and gives `false` if there is none.
    #[inline(never)]
    pub fn advance(&mut self, scan: &mut Scan<'_>) -> bool {
        let length = scan.0.len();
        while let Some(&piece) = PIECES.get(self.pieces_read) {
            let is_read = match piece {
                Text(text) => scan.has(text),
                Remark if scan.has(" (") => scan.until(b')').is_some(),
                Remark => scan.0.starts_with(b": "),
                UnusedValue => self.digits(scan).is_some(),
                Value(field, scale) => self.value(scan, field, scale).is_some(),
            };
            if !is_read {
                break;
            }
            self.pieces_read += 1;
        }
        scan.0.len() < length
    }

    #[inline]
    fn value(&mut self, scan: &mut Scan<'_>, field: Field, scale: u32) -> Option<()> {
        let (digits, is_touched) = self.digits(scan)?;
        self.values[field as usize] = whole_number(digits, scale)?;
        let is_cpu = CPU_TERMS.contains(&field);
        self.has_touched_cpu |= is_touched && is_cpu;
        self.has_touched_value |= is_touched && !is_cpu;
        Some(())
    }

    /// The digits of a number, and whether text of the program that is no date follows them at once.
    #[inline]
    fn digits<'a>(&self, scan: &mut Scan<'a>) -> Option<(&'a [u8], bool)> {
        let (all, digits) = (scan.0, scan.number());
        let own = &digits[..digits.len().saturating_sub(digits_of_timestamp(scan.0))];
        let is_next_piece =
            matches!(PIECES.get(self.pieces_read + 1), Some(&Text(text)) if crate::parse::scan::starts(scan.0, text));
        scan.0 = &all[own.len()..];
        (!own.is_empty()).then_some((own, own.len() == digits.len() && !is_next_piece))
    }
}

/// How many of the digits before `rest` start a date or a time of day, which is how most loggers start a line.
#[inline]
pub fn digits_of_timestamp(rest: &[u8]) -> usize {
    match rest {
        [b'/', b'0' | b'1', b'0'..=b'9', b'/', b'0'..=b'3', b'0'..=b'9', b' ', ..]
        | [b'-', b'0' | b'1', b'0'..=b'9', b'-', ..] => 4,
        [b':', b'0'..=b'5', b'0'..=b'9', b':', ..] => 2,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_whole_record_reads_as_it_does_piece_by_piece(
            numbers in prop::collection::vec(r"[0-9]{1,4}(\.[0-9]{1,3})?", 14),
        ) {
            let shape = "_ @_s _%: _+_+_ ms clock, _+_/_/_+_ ms cpu, _->_->_ MB, 4 MB goal";
            let text = numbers.iter().fold(shape.to_owned(), |text, number| text.replacen('_', number, 1));
            let (mut quick, mut slow, mut expected) = (Scan(text.as_bytes()), Scan(text.as_bytes()), Record::default());
            expected.advance(&mut slow);
            prop_assert_eq!(Record::uninterrupted(&mut quick), Some(expected));
            prop_assert_eq!(quick.0, slow.0);
        }
    }
}
