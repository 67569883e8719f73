//! Takes a `TrackEvent` apart.

use crate::parse::binary::Bytes;
use crate::parse::protobuf::{Field, counted_tag, tag_and_varint, varint_tag};

#[derive(Debug, Default, PartialEq)]
pub struct Event<'a> {
    pub kind: u64,
    pub track: Option<u64>,
    pub name: Option<Field<'a>>,
    pub category: Option<Field<'a>>,
    pub has_more_categories: bool,
    pub value: f64,
    pub extra_value: Option<Field<'a>>,
    /// Whether there is more than one integer for the first default track.
    pub has_other_extras: bool,
    pub has_annotations: bool,
    pub has_flows: bool,
    pub old_time: Option<Field<'a>>,
    pub legacy: Option<Field<'a>>,
}

impl<'a> Event<'a> {
    /// An event with interned names and no flows, as nearly all events are. Its other fields are constants, so the code
    /// that takes such an event is compiled without their cases.
    #[inline(always)]
    pub fn usual(bytes: &'a [u8]) -> Option<Event<'a>> {
        const KIND: u64 = varint_tag(9);
        const TRACK: u64 = varint_tag(11);
        const NAME: u64 = varint_tag(10);
        const CATEGORY: u64 = varint_tag(3);
        const EXTRA_VALUE: u64 = varint_tag(12);
        const ANNOTATION: u64 = counted_tag(4);
        const TASK_ORIGIN: u64 = counted_tag(5);
        let (mut rest, mut kind, mut has_annotations) = (Bytes(bytes), 0, false);
        let mut has_more_categories = false;
        let (mut track, mut name, mut category, mut extra_value) = (None, None, None, None);
        while !rest.0.is_empty() {
            match tag_and_varint(&mut rest)? {
                (KIND, value) => kind = value,
                (TRACK, value) => track = Some(value),
                (NAME, value) => name = Some(value),
                (CATEGORY, value) => has_more_categories |= category.replace(value).is_some(),
                (EXTRA_VALUE, value) if extra_value.is_none() => extra_value = Some(value),
                (ANNOTATION | TASK_ORIGIN, length) => has_annotations = rest.take(length).map(|_| true)?,
                (tag, length) if is_typed_argument(tag) => drop(rest.take(length)?),
                _ => return None,
            }
        }
        let field = |number, value: Option<u64>| value.map(|value| Field { number, value, bytes: None });
        let (name, category, extra_value) = (field(10, name), field(3, category), field(12, extra_value));
        Some(Event {
            kind,
            track,
            name,
            category,
            has_more_categories,
            extra_value,
            has_annotations,
            ..Event::default()
        })
    }

    #[inline(always)]
    pub fn parse(message: Field<'a>) -> Option<Event<'a>> {
        let (mut event, mut all) = (Event::default(), message.fields());
        for field in all.by_ref() {
            match field.number {
                9 => event.kind = field.value,
                11 => event.track = Some(field.value),
                10 | 23 => event.name = Some(field),
                3 | 22 => {
                    event.has_more_categories |=
                        event.category.replace(field).is_some() || (field.number == 3 && field.bytes.is_some())
                }
                30 => event.value = field.value as i64 as f64,
                44 => event.value = f64::from_bits(field.value),
                12 => event.has_other_extras |= event.extra_value.replace(field).is_some() || field.bytes.is_some(),
                31 | 46 => event.has_other_extras = true,
                4 | 5 => event.has_annotations = true,
                1 | 16 => event.old_time = Some(field),
                6 => event.legacy = Some(field),
                36 | 42 | 47 | 48 => event.has_flows = true,
                // The other fields are call stacks and typed arguments, which change no time or count.
                _ => {}
            }
        }
        all.is_whole().then_some(event)
    }
}

fn is_typed_argument(tag: u64) -> bool {
    tag == counted_tag(tag / 8) && matches!(tag / 8, 24..=29 | 32..=35 | 38..=41 | 43 | 49..)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::parse::protobuf::any_message;

    #[test]
    fn a_begin_with_an_interned_name_and_a_typed_argument_is_usual() {
        let event = Event::usual(&[0x48, 1, 0x50, 7, 0xc2, 0x3e, 1, 0]).unwrap();
        assert_eq!((event.kind, event.name.map(|name| name.value), event.has_annotations), (1, Some(7), false));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 4000, ..ProptestConfig::default() })]

        #[test]
        fn a_usual_event_reads_as_any_other_does(
            bytes in any_message(
                prop_oneof![2 => prop::sample::select(&[3, 4, 5, 9, 10, 11, 12][..]), 1 => 0..60u64],
                |number| !matches!(number, 3 | 9..=12),
            ),
        ) {
            if let Some(usual) = Event::usual(&bytes) {
                prop_assert_eq!(Some(usual), Event::parse(Field { number: 11, value: 0, bytes: Some(&bytes) }));
            }
        }
    }
}
