//! Reads an event that is laid out as a recent one was, with the result that parsing it would give.

use std::ops::Range;

use super::event::Event;
use crate::json::pattern::{Anchor, Hole, Pattern, Starts, Window};
use crate::json::{Cursor, Kind, Value};

const MOST_LAYOUTS: usize = 4;
/// Learning a layout costs about as much as this many matches save.
const PRICE: u32 = 64;
const MOST_CREDIT: u32 = PRICE * MOST_LAYOUTS as u32;
/// So deep that the limit on nesting could matter.
const MOST_BRACKETS: usize = 100;

#[derive(Default)]
pub struct Layouts {
    known: Vec<Layout>,
    /// The one that matched last.
    current: usize,
    /// The one to replace next.
    oldest: usize,
    /// Grows with each event, and pays for learning. A file whose events all differ then loses little.
    credit: u32,
    starts: Starts,
}

struct Layout {
    pattern: Pattern,
    /// In the order of [`Event::fields`].
    fields: [(Kind, Anchor, Anchor); 13],
}

impl Layouts {
    /// The event that starts `bytes`, and its length.
    #[inline(always)]
    pub fn read<'a>(&mut self, bytes: &'a [u8]) -> Option<(Event<'a>, usize)> {
        let window: &Window = bytes.first_chunk()?;
        self.credit += u32::from(self.credit < MOST_CREDIT);
        let length = self.known.get(self.current)?.pattern.length_in(window, &mut self.starts);
        let length = length.or_else(|| self.try_others(window))?;
        let (fields, starts) = (&self.known[self.current].fields, &self.starts);
        let field = |index: usize| {
            let (kind, start, end) = fields[index];
            Value { kind, bytes: window.get(start.position(starts)..end.position(starts)).unwrap_or_default() }
        };
        Some((Event::from_fields(field), length))
    }

    #[inline(never)]
    fn try_others(&mut self, window: &Window) -> Option<usize> {
        let mut others = self.known.iter().enumerate().filter(|&(index, _)| index != self.current);
        let found = others.find_map(|(index, it)| Some((index, it.pattern.length_in(window, &mut self.starts)?)))?;
        self.current = found.0;
        Some(found.1)
    }

    /// Takes an event that no layout matched, with its text.
    #[inline]
    pub fn offer(&mut self, event: &Event<'_>, text: &[u8]) {
        if self.credit < PRICE || !event.ph.is_string() {
            return;
        }
        self.credit -= PRICE;
        let Some(layout) = Layout::new(event, text) else { return };
        (self.current, self.oldest) = (self.oldest, (self.oldest + 1) % MOST_LAYOUTS);
        match self.known.get_mut(self.current) {
            Some(known) => *known = layout,
            None => self.known.push(layout),
        }
    }
}

impl Layout {
    #[cold]
    fn new(event: &Event<'_>, text: &[u8]) -> Option<Layout> {
        if text.len() > size_of::<Window>() || memchr::memchr2_iter(b'{', b'[', text).count() > MOST_BRACKETS {
            return None;
        }
        let (mut cursor, mut holes) = (Cursor::at(text, 1), Vec::new());
        while let Some(key) = cursor.key().ok()? {
            let value = cursor.value(1).ok()?;
            match value.kind {
                // The phase decides which other fields there are.
                _ if key.bytes == b"ph" => {}
                Kind::String | Kind::StringWithEscapes => holes.push((range_in(text, value), Hole::Text)),
                Kind::Word if value.bytes.iter().copied().all(Hole::is_in_number) => {
                    holes.push((range_in(text, value), Hole::Number));
                }
                Kind::Container => add_holes_within(text, range_in(text, value), &mut holes)?,
                Kind::Word | Kind::Absent => {}
            }
        }
        let pattern = Pattern::new(text, &holes)?;
        let field = |value: Value<'_>| {
            let range = if value.is_absent() { 0..0 } else { range_in(text, value) };
            let is_hole = holes.contains(&(range.clone(), Hole::Text));
            // An empty hole ends where the next piece starts, so its start is found from the quote before it.
            let start = if is_hole { pattern.anchor(range.start - 1).next() } else { pattern.anchor(range.start) };
            (if is_hole { Kind::String } else { value.kind }, start, pattern.anchor(range.end))
        };
        Some(Layout { fields: event.fields().map(field), pattern })
    }
}

fn range_in(text: &[u8], value: Value<'_>) -> Range<usize> {
    let start = value.bytes.as_ptr().addr() - text.as_ptr().addr();
    start..start + value.bytes.len()
}

/// The numbers and strings of an object or an array, but for its keys.
fn add_holes_within(text: &[u8], container: Range<usize>, holes: &mut Vec<(Range<usize>, Hole)>) -> Option<()> {
    let mut at = container.start;
    while at < container.end {
        let digits = text[at..].iter().take_while(|&&byte| Hole::is_in_number(byte)).count();
        if text[at] == b'"' {
            let string = range_in(text, Cursor::at(text, at).value(0).ok()?);
            at = string.end + 1;
            holes.extend((text[at] != b':').then_some((string, Hole::Text)));
        } else {
            holes.extend((digits > 0).then_some((at..at + digits, Hole::Number)));
            at += digits.max(1);
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::event::{KeyGuesses, Object};
    use super::*;

    const EVENTS: [&str; 5] = [
        r#"{"ph":"X","cat":"app","name":"a long name, of many bytes","pid":1,"tid":3,"ts":1002.046,"dur":3.7}"#,
        r#"{"name": "", "ph": "B", "ts": -5, "tts": 1e3, "a key of more than sixteen bytes": true, "args": {}}"#,
        r#"{"ph":"X","ts":12,5,"dur":"7","args":{"id":0,"src":"a\"b","dims":[[396,-2.5e7],[]],"x" :null},"s":"t"}"#,
        r#"{"ph":"b","id":"0x1","id2":{"local":"7"},"name":"é\u00e9","name":null,"cat":"c\\","tdur":4}"#,
        r#"{"args":"text","ph":"\u0058","pid":"","tid":""}"#,
    ];

    fn parsed(bytes: &[u8]) -> Option<(Event<'_>, usize)> {
        let mut event = Event::default();
        match event.parse(bytes, 2, &mut KeyGuesses::default()) {
            Ok(Object::Event(length)) => Some((event, length)),
            _ => None,
        }
    }

    fn having_learnt(text: &str) -> Layouts {
        let mut layouts = Layouts { credit: PRICE, ..Layouts::default() };
        layouts.offer(&parsed(text.as_bytes()).unwrap().0, text.as_bytes());
        layouts
    }

    fn padded(text: impl AsRef<[u8]>) -> Vec<u8> {
        [text.as_ref(), &[b' '; size_of::<Window>()]].concat()
    }

    #[test]
    fn other_values_match_and_other_keys_do_not() {
        let mut layouts = having_learnt(r#"{"ph":"X","name":"","ts":1,"args":{"dims":[1,"a"]}}"#);
        let text = padded(r#"{"ph":"X","name":"link","ts":20.5,"args":{"dims":[-300,"}]"]}}"#);
        let (event, length) = layouts.read(&text).unwrap();
        assert_eq!((event.name.bytes, event.ts.bytes, length), (&b"link"[..], &b"20.5"[..], 62));
        assert_eq!(event.args.bytes, br#"{"dims":[-300,"}]"]}"#);
        assert!(layouts.read(&padded(r#"{"ph":"X","name":"","id":1,"args":{"dims":[1,"a"]}}"#)).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 20_000, ..ProptestConfig::default() })]

        #[test]
        fn a_match_is_what_parsing_gives(
            event in prop::sample::select(&EVENTS[..]),
            edits in prop::collection::vec((any::<prop::sample::Index>(), 0..3usize, r#"[-0-9./e"\\,:{}\[\] a]{0,2}|1{20}"#), 0..3),
        ) {
            let mut text = event.as_bytes().to_vec();
            for (at, removed, added) in edits {
                let at = 1 + at.index(text.len() - 1);
                text.splice(at..(at + removed).min(text.len()), added.bytes());
            }
            let text = padded(text);
            if let Some((found, length)) = having_learnt(event).read(&text) {
                let fields = |event: Event<'_>| event.fields().map(|value| (value.kind, value.bytes.to_vec()));
                prop_assert_eq!(Some((fields(found), length)), parsed(&text).map(|(event, length)| (fields(event), length)));
            }
        }
    }
}
