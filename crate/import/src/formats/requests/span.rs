//! One span as any of the formats has it, borrowed from the file's bytes.

use std::borrow::Cow;

use tracedrop_trace::{SpanKind, TraceId};

use crate::format::Pairs;
use crate::parse::decimal::scaled;

pub type Text<'a> = Cow<'a, [u8]>;

#[derive(Default)]
pub struct Span<'a> {
    pub trace: TraceId,
    pub id: u64,
    pub parent: u64,
    /// Whether the parent does not wait for it.
    pub only_follows: bool,
    /// The other spans that it refers to.
    pub references: Vec<(TraceId, u64)>,
    pub name: Text<'a>,
    pub kind: SpanKind,
    /// Nanoseconds since the Unix epoch.
    pub start: Option<i64>,
    pub end: Option<i64>,
    /// What Jaeger and Zipkin give in place of an end.
    pub duration: Option<i64>,
    pub is_error: bool,
    pub status_message: Text<'a>,
    pub attributes: Vec<(Text<'a>, Text<'a>)>,
    pub owner: Owner<'a>,
    /// Whether it is the server's half of a call whose two sides have one id.
    pub is_shared: bool,
    pub is_zipkin_1: bool,
}

/// How a span's service is found.
#[derive(Default)]
pub enum Owner<'a> {
    /// It is the resource that the span is listed under.
    #[default]
    Resource,
    /// It is the process of this id in the span's trace.
    Process(Text<'a>),
    /// The span names its service, within this description of its host.
    Endpoint(Text<'a>, &'a [u8]),
}

impl Span<'_> {
    /// What the detail of a span shows.
    pub fn into_pairs(self) -> Pairs {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let own = [
            ("span id", if self.id == 0 { String::new() } else { format!("{:016x}", self.id) }),
            ("kind", SpanKind::NAMED[self.kind as usize].1.to_owned()),
            ("status", if self.is_error { "error".to_owned() } else { String::new() }),
            ("status message", text(&self.status_message)),
        ];
        let own = own.into_iter().filter(|pair| !pair.1.is_empty()).map(|(key, value)| (key.to_owned(), value));
        own.chain(self.attributes.iter().map(|(key, value)| (text(key), text(value)))).collect()
    }
}

/// Reads a kind from its number in OTLP, or from any format's word for it.
pub fn kind(text: &[u8]) -> SpanKind {
    if let [digit @ b'1'..=b'5'] = text {
        return SpanKind::NAMED[usize::from(digit - b'1')].0;
    }
    let word = text.strip_prefix(b"SPAN_KIND_").unwrap_or(text);
    let by_number = || SpanKind::NAMED.get(usize::try_from(scaled(word, 0)?).ok()?.checked_sub(1)?);
    let by_name = || SpanKind::NAMED.iter().find(|(_, name)| word.eq_ignore_ascii_case(name.as_bytes()));
    by_number().or_else(by_name).map_or(SpanKind::Internal, |&(kind, _)| kind)
}

/// The value of eight hexadecimal digits. They are read as a little-endian word, since WebAssembly cannot swap bytes.
#[inline]
fn hexadecimal(digits: [u8; 8]) -> u64 {
    const ONES: u64 = u64::MAX / 0xff;
    let digits = u64::from_le_bytes(digits);
    // The sixth bit tells a letter from a digit.
    let nibbles = ((digits & (0xf * ONES)) + 9 * (digits >> 6 & ONES)) & (0xf * ONES);
    let bytes = (nibbles << 4 | nibbles >> 8) & 0x00ff_00ff_00ff_00ff;
    let pairs = (bytes << 8 | bytes >> 16) & 0x0000_ffff_0000_ffff;
    (pairs << 16 | pairs >> 32) & 0xffff_ffff
}

/// Reads an id in hexadecimal, or in the base64 that a plain printer of protobuf gives.
#[inline]
pub fn id(text: &[u8]) -> TraceId {
    let half = |digits: &[u8]| {
        let (words, rest) = digits.as_chunks();
        let bits = words.iter().fold(0u64, |bits, &word| bits << 32 | hexadecimal(word));
        rest.iter().fold(bits, |bits, &digit| bits << 4 | hexadecimal([0, 0, 0, 0, 0, 0, 0, digit]))
    };
    let Some(base64) = text.strip_suffix(b"=") else {
        let (high, low) = text.split_at(text.len().saturating_sub(16));
        return [half(high), half(low)];
    };
    let digits = base64.strip_suffix(b"=").unwrap_or(base64);
    let Some((&last, whole)) = digits.split_last() else { return [0, 0] };
    let six_bits = |digit: u8| {
        u128::from(match digit {
            b'A'..=b'Z' => digit - b'A',
            b'a'..=b'z' => digit - b'a' + 26,
            b'0'..=b'9' => digit - b'0' + 52,
            b'+' | b'-' => 62,
            _ => 63,
        })
    };
    let spare = digits.len() * 6 % 8;
    let bits =
        whole.iter().fold(0, |bits, &digit| bits << 6 | six_bits(digit)) << (6 - spare) | six_bits(last) >> spare;
    [(bits >> 64) as u64, bits as u64]
}
