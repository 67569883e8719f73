//! The steps whose fields lie at fixed places. Most events consist of such fields, and are then read with one check of
//! their size, where the steps would align and check each field.

use super::compiler::{Count, Layout, Slot, Step};
use super::decoder::bit;
use super::wanted_fields::Field;

/// A field starts at a byte that a `u8` can count, and a word fits behind any such byte.
pub type Window = [u8; 256 + 8];

/// Steps, with a quicker way through the first of them.
pub struct Program {
    pub steps: Vec<Step>,
    pub fixed: FixedLayout,
}

#[derive(Clone, Default)]
pub struct FixedLayout {
    /// How many steps it stands for.
    pub step_count: usize,
    /// It holds only where it starts at a multiple of this many bits.
    pub alignment: u64,
    pub bits: u64,
    pub integers: Vec<FixedInteger>,
    /// The slot, the first byte and the length of each field that is kept as bytes.
    pub byte_fields: Vec<(Slot, u8, u8)>,
    /// A bit for each slot that gets a number, and for each slot that gets bytes.
    pub numbers: u64,
    pub texts: u64,
    pub timestamp_bits: Option<u32>,
    /// It takes the first option of a variant, and so holds only if the variant's selector is in this range.
    pub guard: Option<(FixedInteger, (u64, u64))>,
}

#[derive(Clone, Copy)]
pub struct FixedInteger {
    pub slot: Slot,
    first_byte: u8,
    /// The shifts that drop the bits above the value, and then the bits below it.
    up: u8,
    down: u8,
    /// It clears the sign's copies from an unsigned value.
    mask: u64,
}

impl FixedInteger {
    #[inline(always)]
    pub fn read(&self, window: &Window) -> u64 {
        let word = i64::from_le_bytes(*window[self.first_byte.into()..].first_chunk().unwrap_or(&[0; 8]));
        word.wrapping_shl(self.up.into()).wrapping_shr(self.down.into()) as u64 & self.mask
    }
}

impl From<Vec<Step>> for Program {
    fn from(steps: Vec<Step>) -> Program {
        let mut fixed = FixedLayout { alignment: 8, ..FixedLayout::default() };
        for step in &steps {
            let mut longer = FixedLayout { step_count: fixed.step_count + 1, ..fixed.clone() };
            if longer.add(step).is_none() {
                break;
            }
            fixed = longer;
        }
        Program { steps, fixed }
    }
}

impl FixedLayout {
    /// `None` if the step's field has no fixed place within a [`Window`].
    fn add(&mut self, step: &Step) -> Option<()> {
        match *step {
            Step::Skip { alignment, bits } => drop(self.advance(alignment, bits)?),
            Step::Integer { alignment, slot, layout: Layout { bits, is_signed, is_big_endian: false } } => {
                let start = self.advance(alignment, bits.into())?;
                let up = 64u32.checked_sub(bits + start as u32 % 8)? as u8;
                let (first_byte, down) = ((start / 8) as u8, (64 - bits) as u8);
                let mask = if is_signed { u64::MAX } else { u64::MAX >> down };
                self.numbers |= self.claim(slot)?;
                self.integers.push(FixedInteger { slot, first_byte, up, down, mask });
                self.timestamp_bits = self.timestamp_bits.or((slot == Field::Timestamp as Slot).then_some(bits));
            }
            Step::Elements { count: Count::Fixed(count @ 1..256), stride: 8, bits: 8, slot: Some(slot) } => {
                let start = self.advance(1, 8 * count).filter(|start| start % 8 == 0)?;
                self.texts |= self.claim(slot)?;
                self.byte_fields.push((slot, (start / 8) as u8, count as u8));
            }
            Step::Choose { selector, ref options, .. } if self.guard.is_none() => {
                let (ranges, body) = options.first()?;
                self.guard = Some((*self.integers.iter().find(|integer| integer.slot == selector)?, *ranges.first()?));
                body.iter().try_for_each(|step| self.add(step))?;
            }
            _ => return None,
        }
        Some(())
    }

    /// Moves past a field, and gives its start.
    fn advance(&mut self, alignment: u64, bits: u64) -> Option<u64> {
        let start = self.bits.checked_next_multiple_of(alignment)?;
        (self.alignment, self.bits) = (self.alignment.max(alignment), start.checked_add(bits)?);
        (self.bits < 256 * 8).then_some(start)
    }

    /// A slot is written at most once, so the order of the writes is free.
    fn claim(&self, slot: Slot) -> Option<u64> {
        Some(bit(slot)).filter(|bit| (self.numbers | self.texts) & bit == 0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::decoder::Decoder;
    use super::*;

    /// The slots of the timestamp, of the fields beside it, and of one that has no bit of its own.
    const SLOTS: [Slot; 6] = [7, 8, 9, 10, 63, 64];

    #[derive(Clone, Debug)]
    enum Part {
        Skip(u64, u64),
        Integer(u64, u32, bool, bool, Slot),
        Bytes(u64, Slot),
        Variant(Slot, u64, Vec<Part>),
    }

    fn part() -> impl Strategy<Value = Part> {
        let (alignment, slot) = (|| prop::sample::select(&[1, 1, 8, 8, 32][..]), || prop::sample::select(&SLOTS[..]));
        let bits = prop_oneof![1..=64u32, Just(32), Just(64)];
        let plain = prop_oneof![
            1 => (alignment(), 0..900u64).prop_map(|(alignment, bits)| Part::Skip(alignment, bits)),
            4 => (alignment(), bits, any::<bool>(), prop::bool::weighted(0.1), slot())
                .prop_map(|(alignment, bits, is_signed, is_big, slot)| Part::Integer(alignment, bits, is_signed, is_big, slot)),
            1 => (0..20u64, slot()).prop_map(|(count, slot)| Part::Bytes(count, slot)),
        ];
        let variant = (slot(), prop_oneof![0..4u64, any::<u64>()], vec(plain.clone(), 0..3));
        prop_oneof![4 => plain, 1 => variant.prop_map(|(slot, high, body)| Part::Variant(slot, high, body))]
    }

    fn step(part: &Part) -> Step {
        match *part {
            Part::Skip(alignment, bits) => Step::Skip { alignment, bits },
            Part::Integer(alignment, bits, is_signed, is_big_endian, slot) => {
                Step::Integer { alignment, layout: Layout { bits, is_signed, is_big_endian }, slot }
            }
            Part::Bytes(count, slot) => {
                Step::Elements { count: Count::Fixed(count), stride: 8, bits: 8, slot: Some(slot) }
            }
            Part::Variant(selector, high, ref body) => {
                let other = (vec![(0, u64::MAX)], vec![Step::Skip { alignment: 8, bits: 24 }]);
                Step::Choose {
                    selector,
                    options: vec![(vec![(0, high)], body.iter().map(step).collect()), other],
                    is_optional: false,
                }
            }
        }
    }

    #[test]
    fn the_compact_header_of_lttng_is_fixed() {
        let [id, timestamp] = [(5, Field::EventClass), (27, Field::Timestamp)]
            .map(|(bits, field)| Part::Integer(1, bits, false, false, field as Slot));
        let program =
            Program::from(vec![step(&id), step(&Part::Variant(Field::EventClass as Slot, 30, vec![timestamp]))]);
        let mut window = [0; size_of::<Window>()];
        window[..4].copy_from_slice(&(1000u32 << 5 | 7).to_le_bytes());
        let values: Vec<_> = program.fixed.integers.iter().map(|integer| integer.read(&window)).collect();
        assert_eq!((program.fixed.step_count, program.fixed.bits, values), (2, 32, vec![7, 1000]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn gives_what_the_steps_give(
            parts in vec(part(), 0..6),
            window in vec(any::<u8>(), 200..500),
            position in prop_oneof![0..64u64, Just(32)],
            content_end in prop_oneof![64..400u64, Just(8000)],
        ) {
            let program = Program::from(parts.iter().map(step).collect::<Vec<_>>());
            let decode = |run: &dyn Fn(&mut Decoder) -> bool| {
                let (window, slots) = (window.clone(), vec![0; 65]);
                let mut decoder = Decoder { window, slots, position, content_end, clock: 1 << 40, ..Decoder::default() };
                let is_read = run(&mut decoder);
                let Decoder { position, clock, numbers, texts, slots, .. } = decoder;
                (position, is_read.then_some((clock, numbers, texts, slots)))
            };
            prop_assert_eq!(decode(&|it| it.run_program(&program).is_ok()), decode(&|it| it.run(&program.steps).is_ok()));
        }
    }
}
