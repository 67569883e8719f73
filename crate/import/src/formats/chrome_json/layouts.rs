//! Reads an event that is laid out as a recent one was, with the result that parsing it would give.

use std::ops::Range;

use tracedrop_trace::Nanos;
use wide::u8x16;

use super::event::{Event, Field, Fields};
use super::id_cache::Padded;
use super::microseconds;
use crate::parse::json::pattern::{Anchor, Hole, MAX_PATTERN_BYTES, Pattern, Starts, Window};
use crate::parse::json::{Cursor, Kind, Value, separator_length};

/// In a Chromium trace, this many layouts cover over 99% of the events.
const MAX_LAYOUTS: usize = 128;
/// Events are told apart by this many bits of a hash of their first bytes.
const OPENING_BITS: u32 = 12;
/// A layout remembers this many successors. Trying more would cost as much as parsing the event.
const MAX_TRIES: usize = 8;
/// Once there is no room, one in this many unknown layouts is learnt, since most of them are rare.
const OFFERS_PER_REPLACEMENT: usize = 16;
/// Learning a layout costs about as much as matching this many bytes saves.
const LEARNING_BYTES: u64 = 8 << 10;
/// So deep that the limit on nesting could matter.
const MAX_BRACKETS: usize = 100;

pub struct Layouts {
    known: Vec<Layout>,
    /// The one that matched last.
    current: usize,
    /// How many unknown layouts were offered since there is no room.
    surplus: usize,
    /// The offset up to which the file's bytes have paid for learning. One whose events all differ then loses little.
    spent: u64,
    starts: Starts,
    /// For each [`opening`], the layout that matched such an event last. It is tried where the order foretells nothing.
    by_opening: Box<[u8; 1 << OPENING_BITS]>,
}

struct Layout {
    pattern: Pattern,
    phase: Option<u8>,
    /// The layouts that followed this one, the latest first. A producer repeats its sequences of events.
    successors: [u8; MAX_TRIES],
    /// Whether the same layout followed it the last two times.
    is_predictable: bool,
    /// Whether it has matched since it was last spared from replacement.
    is_in_use: bool,
    /// The kind, the start and the end of each [`Field`].
    fields: [(Kind, Anchor, Anchor); Field::COUNT],
}

/// An event that a layout matched. Its fields are found only when they are asked for.
pub struct Match<'a, 'b> {
    window: &'a Window,
    layout: &'b Layout,
    starts: &'b Starts,
}

impl Default for Layouts {
    fn default() -> Layouts {
        Layouts { known: Vec::new(), current: 0, surplus: 0, spent: 0, starts: [0; _], by_opening: Box::new([0; _]) }
    }
}

impl Layouts {
    /// The event that starts `bytes`, and its length with the separator after it.
    #[inline(always)]
    pub fn read<'a>(&mut self, bytes: &'a [u8]) -> Option<(Match<'a, '_>, usize)> {
        let window: &Window = bytes.first_chunk()?;
        let Layout { successors: [likely, ..], is_predictable, .. } = *self.known.get(self.current)?;
        let expected = if is_predictable { self.try_layout(likely.into(), window) } else { None };
        let length = expected.or_else(|| self.try_others(window))?;
        Some((Match { window, layout: &self.known[self.current], starts: &self.starts }, length))
    }

    #[inline(always)]
    fn try_layout(&mut self, index: usize, window: &Window) -> Option<usize> {
        let layout = self.known.get_mut(index)?;
        let length = layout.pattern.length_in(window, &mut self.starts)?;
        (layout.is_in_use, self.current) = (true, index);
        Some(length)
    }

    #[inline(never)]
    fn try_others(&mut self, window: &Window) -> Option<usize> {
        let (before, opening) = (self.current, opening(window));
        let mut others = [self.by_opening[opening]].into_iter().chain(self.known[before].successors);
        let length = others.find_map(|index| self.try_layout(index.into(), window))?;
        self.note_match(before, opening);
        Some(length)
    }

    /// Takes an event of this length that no layout matched. It starts `bytes`, which lie at `offset`.
    #[inline]
    pub fn offer(&mut self, event: &Event<'_>, bytes: &[u8], length: usize, offset: u64) {
        let is_due = offset >= self.spent + LEARNING_BYTES && event.has_phase();
        let Some(window) = bytes.first_chunk().filter(|_| is_due) else { return };
        self.spent = self.spent.max(offset.saturating_sub(LEARNING_BYTES * MAX_LAYOUTS as u64)) + LEARNING_BYTES;
        let text = &bytes[..length + separator_length(&bytes[length..bytes.len().min(length + MAX_PATTERN_BYTES)])];
        self.find_or_learn(event, text, window);
    }

    /// The event's layout may be known, and only not be among those that were tried.
    #[cold]
    fn find_or_learn(&mut self, event: &Event<'_>, text: &[u8], window: &Window) -> Option<()> {
        let before = self.current;
        if (0..self.known.len()).all(|index| self.try_layout(index, window).is_none()) {
            let index = self.free_place()?;
            let mut layout = Layout::new(event, text)?;
            if let Some(known) = self.known.get(before) {
                layout.successors = known.successors;
            }
            layout.note_successor(index);
            match self.known.get_mut(index) {
                Some(known) => *known = layout,
                None => self.known.push(layout),
            }
            self.current = index;
        }
        self.note_match(before, opening(window));
        Some(())
    }

    #[inline(always)]
    fn note_match(&mut self, before: usize, opening: usize) {
        self.by_opening[opening] = self.current as u8;
        self.known[before].note_successor(self.current);
    }

    /// The clock algorithm: a layout that has matched since its last turn is spared once.
    fn free_place(&mut self) -> Option<usize> {
        if self.known.len() < MAX_LAYOUTS {
            return Some(self.known.len());
        }
        self.surplus += 1;
        let index = self.surplus / OFFERS_PER_REPLACEMENT % MAX_LAYOUTS;
        let is_turn = self.surplus.is_multiple_of(OFFERS_PER_REPLACEMENT);
        (is_turn && !std::mem::take(&mut self.known[index].is_in_use)).then_some(index)
    }
}

impl Match<'_, '_> {
    #[inline(always)]
    fn find(&self, field: Field) -> (Kind, Range<usize>) {
        let (kind, start, end) = self.layout.fields[field as usize];
        (kind, start.position(self.starts)..end.position(self.starts))
    }
}

impl<'a> Fields<'a> for Match<'a, '_> {
    #[inline(always)]
    fn get(&self, field: Field) -> Value<'a> {
        let (kind, range) = self.find(field);
        Value { kind, bytes: self.window.get(range).unwrap_or_default() }
    }

    #[inline(always)]
    fn padded(&self, field: Field) -> Padded<'a> {
        let (kind, Range { start, end }) = self.find(field);
        Padded { kind, length: end - start, onward: &self.window[start % MAX_PATTERN_BYTES..] }
    }

    #[inline(always)]
    fn has(&self, field: Field) -> bool {
        self.layout.fields[field as usize].0 != Kind::Absent
    }

    #[inline(always)]
    fn phase(&self) -> Option<u8> {
        self.layout.phase
    }

    #[inline(always)]
    fn microseconds(&self, field: Field) -> Option<Nanos> {
        self.has(field).then_some(())?;
        microseconds::within(self.window, self.find(field).1)
    }
}

impl Layout {
    /// Puts `index` first. If it was not among the successors, the last of them makes room.
    #[inline]
    fn note_successor(&mut self, index: usize) {
        let mut moved = index as u8;
        self.is_predictable = self.successors[0] == moved;
        for successor in &mut self.successors {
            moved = std::mem::replace(successor, moved);
            if moved == index as u8 {
                break;
            }
        }
    }

    #[cold]
    fn new(event: &Event<'_>, text: &[u8]) -> Option<Layout> {
        if text.len() > size_of::<Window>() || memchr::memchr2_iter(b'{', b'[', text).count() > MAX_BRACKETS {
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
            (if is_hole { Kind::StringWithEscapes } else { value.kind }, start, pattern.anchor(range.end))
        };
        let (fields, successors) = (event.values.map(field), [u8::MAX; _]);
        Some(Layout { fields, phase: event.phase(), successors, is_predictable: false, is_in_use: true, pattern })
    }
}

/// A hash of an event's first 64 bytes, in which all digits are alike. In a Chromium trace, it foretells the layout of
/// 96% of the events, where the layout before foretells 62%.
#[inline(always)]
fn opening(window: &Window) -> usize {
    let parts = window.as_chunks().0[..4].iter().map(|&bytes| u8x16::from_array(bytes).max(u8x16::splat(b'9')));
    let [low, high]: [u64; 2] = wide::bytemuck::cast(parts.fold(u8x16::ZERO, |sum, part| (sum + sum + sum) ^ part));
    ((low ^ high.rotate_left(4)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - OPENING_BITS)) as usize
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
        let list = text[at..].iter().take_while(|&&byte| byte == b',' || Hole::is_in_number(byte)).count();
        if list > 0 && text[at + list] == b']' {
            holes.push((at..at + list, Hole::Numbers));
            at += list;
        } else if text[at] == b'"' {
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
        r#"{"ph":"X","cat":"app","name":"a long name, of more bytes than are checked at once","pid":1,"tid":3,"ts":1002.046,"dur":3.7}"#,
        r#"{"name": "", "ph": "B", "ts": -5, "tts": 1e3, "a key of more bytes than are checked at once": true, "args": {}}"#,
        r#"{"ph":"X","ts":12,5,"dur":"7","args":{"id":0,"s\"rc":"a\\b","dims":[[396,-2.5e7],[],[1,2],["a",3]],"x" :null},"s":"t"}"#,
        r#"{"ph":"b","id":"0x1","id2":{"local":"7"},"name":"é\u00e9","name":null,"cat":"\\c","tdur":4}"#,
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
        let mut layouts = Layouts::default();
        let bytes = padded(text);
        layouts.offer(&parsed(&bytes).unwrap().0, &bytes, text.len(), LEARNING_BYTES);
        layouts
    }

    fn padded(text: impl AsRef<[u8]>) -> Vec<u8> {
        [text.as_ref(), &[b'{'; size_of::<Window>()]].concat()
    }

    fn meaning<'a>(event: &impl Fields<'a>) -> String {
        use Field::*;
        let of = |field| {
            let (value, Padded { length, onward, .. }) = (event.get(field), event.padded(field));
            let kind = (value.is_absent(), value.is_string());
            (kind, value.text().to_vec(), onward[..length].to_vec(), event.microseconds(field))
        };
        format!("{:?}", (event.phase(), [Ph, Name, Cat, Pid, Tid, Ts, Dur, Tts, Tdur, Id, Id2, Scope, S, Args].map(of)))
    }

    #[test]
    fn every_example_matches_itself_with_its_separator() {
        for event in EVENTS {
            let (mut layouts, text) = (Layouts::default(), padded(format!("{event},\n")));
            layouts.offer(&parsed(&text).unwrap().0, &text, event.len(), LEARNING_BYTES);
            assert_eq!(layouts.read(&text).map(|(_, length)| length), Some(event.len() + 2), "{event}");
        }
    }

    #[test]
    fn more_layouts_than_are_tried_match_once_their_order_is_learnt() {
        let events = Vec::from_iter((0..MAX_LAYOUTS).map(|n| format!(r#"{{"ph":"X","args":{{"key{n}":1}}}}"#)));
        let (mut layouts, mut misses) = (Layouts::default(), [0; 3]);
        for (number, event) in events.iter().cycle().take(3 * MAX_LAYOUTS).enumerate() {
            let text = padded(event);
            if layouts.read(&text).is_none() {
                misses[number / MAX_LAYOUTS] += 1;
                layouts.offer(&parsed(&text).unwrap().0, &text, event.len(), (number as u64 + 1) * LEARNING_BYTES);
            }
        }
        // The second round learns that the first layout follows the last.
        assert_eq!(misses, [MAX_LAYOUTS, 1, 0]);
    }

    #[test]
    fn layouts_that_open_differently_match_in_any_order() {
        let event = |key: usize| format!(r#"{{"args":{{"{}":1}},"ph":"X"}}"#, "k".repeat(key + 1));
        let (mut layouts, count) = (Layouts::default(), 3 * MAX_TRIES);
        for key in 0..count {
            let text = padded(event(key));
            layouts.offer(&parsed(&text).unwrap().0, &text, event(key).len(), (key as u64 + 1) * LEARNING_BYTES);
        }
        assert!((0..count).rev().all(|key| layouts.read(&padded(event(key))).is_some()));
    }

    #[test]
    fn other_values_match_and_other_keys_do_not() {
        let mut layouts = having_learnt(r#"{"ph":"X","name":"","ts":1,"args":{"dims":[1,"a"]}}"#);
        let text = padded(r#"{"ph":"X","name":"link","ts":20.5,"args":{"dims":[-300,"}]"]}}"#);
        let (event, length) = layouts.read(&text).unwrap();
        assert_eq!(
            (event.get(Field::Name).bytes, event.microseconds(Field::Ts), length),
            (&b"link"[..], Some(Nanos(20_500)), 62)
        );
        assert_eq!(event.get(Field::Args).bytes, br#"{"dims":[-300,"}]"]}"#);
        assert!(having_learnt(r#"{"ph":"X","args":[1]}"#).read(&padded(r#"{"ph":"X","args":[1,2,3]}"#)).is_some());
        assert!(layouts.read(&padded(r#"{"ph":"X","name":"","id":1,"args":{"dims":[1,"a"]}}"#)).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 20_000, ..ProptestConfig::default() })]

        #[test]
        fn a_match_is_what_parsing_gives(
            event in prop::sample::select(&EVENTS[..]),
            has_guesses: bool,
            edits in prop::collection::vec((any::<prop::sample::Index>(), 0..3usize, r#"[-0-9./e"\\,:{}\[\] a]{0,2}|1{20}"#), 0..3),
        ) {
            let mut text = event.as_bytes().to_vec();
            for (at, removed, added) in edits {
                let at = 1 + at.index(text.len() - 1);
                text.splice(at..(at + removed).min(text.len()), added.bytes());
            }
            let text = padded(text);
            let mut layouts = having_learnt(event);
            prop_assert!(!has_guesses || layouts.read(&padded(event)).is_some());
            if let Some((found, length)) = layouts.read(&text) {
                prop_assert_eq!(Some((meaning(&found), length)), parsed(&text).map(|(event, length)| (meaning(&event), length)));
            }
        }
    }
}
