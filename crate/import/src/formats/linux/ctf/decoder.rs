//! Runs steps over a window of a stream file.

use super::compiler::{Count, Layout, Slot, Step};
use super::fixed_layout::{FixedLayout, Program, Window};
use super::metadata::Ranges;
use super::wanted_fields::Field;

/// Why decoding stopped.
pub enum Stop {
    /// The window ends too soon.
    Short,
    Damaged(&'static str),
}

const PAST_THE_PACKET: Stop = Stop::Damaged("an event runs past the end of its packet");

/// Positions count bits from the start of the file.
#[derive(Default)]
pub struct Decoder {
    pub window: Vec<u8>,
    /// Where in the file the window starts, in bytes.
    pub window_start: u64,
    pub position: u64,
    pub packet_start: u64,
    pub content_end: u64,
    pub clock: u64,
    /// A number, or for bytes where they are in the window and how many.
    pub slots: Vec<u64>,
    /// A bit for each [`Field`] that is a number, and for each that is bytes.
    pub numbers: u64,
    pub texts: u64,
}

pub fn bit(slot: Slot) -> u64 {
    1 << slot.min(63)
}

impl Decoder {
    #[inline]
    pub fn number(&self, field: Field) -> Option<u64> {
        (self.numbers & bit(field as Slot) != 0).then(|| self.slots[field as Slot])
    }

    #[inline]
    pub fn bytes(&self, field: Field) -> &[u8] {
        let (start, length) = (self.slots[field as Slot] >> 32, self.slots[field as Slot] as u32);
        if self.texts & bit(field as Slot) == 0 { &[] } else { &self.window[start as usize..][..length as usize] }
    }

    /// Up to the first zero. Junk may follow that.
    #[inline]
    pub fn text(&self, field: Field) -> &[u8] {
        let bytes = self.bytes(field);
        &bytes[..bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len())]
    }

    #[inline(always)]
    pub fn run_program(&mut self, Program { steps, fixed }: &Program) -> Result<(), Stop> {
        let done = if self.read_fixed(fixed).is_some() { fixed.step_count } else { 0 };
        if done < steps.len() { self.run(&steps[done..]) } else { Ok(()) }
    }

    /// `None` if the layout does not hold here.
    #[inline(always)]
    fn read_fixed(&mut self, fixed: &FixedLayout) -> Option<()> {
        let (start, end) = ((self.position / 8 - self.window_start).min(u32::MAX.into()), self.position + fixed.bits);
        let is_aligned = (self.position - self.packet_start) & (fixed.alignment - 1) == 0;
        let window: &Window =
            self.window.get(start as usize..)?.first_chunk().filter(|_| is_aligned && end <= self.content_end)?;
        if fixed.guard.as_ref().is_some_and(|(selector, range)| !is_within(selector.read(window), *range)) {
            return None;
        }
        let slots = &mut self.slots[..];
        fixed.integers.iter().for_each(|integer| slots[integer.slot] = integer.read(window));
        for &(slot, first_byte, length) in &fixed.byte_fields {
            slots[slot] = (start + u64::from(first_byte)) << 32 | u64::from(length);
        }
        self.numbers = self.numbers & !fixed.texts | fixed.numbers;
        self.texts = self.texts & !fixed.numbers | fixed.texts;
        self.position = end;
        if let Some(bits) = fixed.timestamp_bits {
            self.set_clock(self.slots[Field::Timestamp as Slot], bits);
        }
        Some(())
    }

    #[inline(never)]
    pub fn run(&mut self, steps: &[Step]) -> Result<(), Stop> {
        steps.iter().try_for_each(|step| self.take(step))
    }

    #[inline(always)]
    fn chosen<'a>(
        &self,
        selector: Slot,
        options: &'a [(Ranges, Vec<Step>)],
        is_optional: bool,
    ) -> Result<&'a [Step], Stop> {
        let holds = |&range| is_within(self.slots[selector], range);
        match options.iter().find(|(ranges, _)| ranges.iter().any(holds)) {
            Some((_, body)) => Ok(body),
            None if is_optional => Ok(&[]),
            None => Err(Stop::Damaged("a variant's tag chooses no option")),
        }
    }

    #[inline(always)]
    fn take(&mut self, step: &Step) -> Result<(), Stop> {
        match *step {
            Step::Skip { alignment, bits } => drop(self.advance(alignment, bits)?),
            Step::Integer { alignment, layout, slot } => {
                let start = self.advance(alignment, layout.bits.into())?;
                self.keep(slot, self.integer(start, layout)?, layout.bits);
            }
            Step::Choose { selector, ref options, is_optional } => {
                self.run(self.chosen(selector, options, is_optional)?)?
            }
            Step::VariableInteger { is_signed, slot } => self.variable_integer(is_signed, slot)?,
            Step::String { unit, slot } => self.string(unit, slot)?,
            Step::Elements { count, stride, bits, slot } => {
                let length =
                    self.count(count).checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(bits));
                let start = self.advance(1, length)?;
                if let Some(slot) = slot.filter(|_| start % 8 == 0 && length < 1 << 24) {
                    self.keep_bytes(slot, start, length / 8)?;
                }
            }
            Step::Repeat { count, ref body } => {
                for _ in 0..self.count(count) {
                    let before = self.position;
                    self.run(body)?;
                    if self.position == before {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// Moves past a value, and gives its start.
    #[inline(always)]
    fn advance(&mut self, alignment: u64, bits: u64) -> Result<u64, Stop> {
        let start = self.position + (self.packet_start.wrapping_sub(self.position) & (alignment - 1));
        self.position = start.saturating_add(bits);
        if self.position > self.content_end { Err(PAST_THE_PACKET) } else { Ok(start) }
    }

    #[inline(always)]
    fn from(&self, position: u64) -> &[u8] {
        &self.window[(position / 8 - self.window_start).min(self.window.len() as u64) as usize..]
    }

    fn count(&self, count: Count) -> u64 {
        match count {
            Count::Fixed(count) => count,
            Count::In(slot) => self.slots[slot],
        }
    }

    #[inline(always)]
    fn integer(&self, start: u64, Layout { bits, is_signed, is_big_endian }: Layout) -> Result<u64, Stop> {
        let (bytes, shift) = (self.from(start), (start % 8) as u32);
        // The value comes to lie in the highest bits.
        let high = match bytes.first_chunk().filter(|_| shift + bits <= 64) {
            Some(&word) if is_big_endian => u64::from_be_bytes(word) << shift,
            Some(&word) => u64::from_le_bytes(word) << (64 - shift - bits),
            None => straddling(bytes, shift, bits, is_big_endian).ok_or(Stop::Short)?,
        };
        Ok(if is_signed { (high as i64 >> (64 - bits)) as u64 } else { high >> (64 - bits) })
    }

    #[inline(always)]
    fn keep(&mut self, slot: Slot, value: u64, bits: u32) {
        (self.slots[slot], self.numbers, self.texts) = (value, self.numbers | bit(slot), self.texts & !bit(slot));
        if slot == Field::Timestamp as Slot {
            self.set_clock(value, bits);
        }
    }

    /// A short timestamp holds the clock's lowest bits, which have wrapped if they are less than before.
    #[inline(always)]
    fn set_clock(&mut self, timestamp: u64, bits: u32) {
        self.clock = self.clock.wrapping_add(timestamp.wrapping_sub(self.clock) & u64::MAX >> (64 - bits));
    }

    fn keep_bytes(&mut self, slot: Slot, start: u64, length: u64) -> Result<(), Stop> {
        let rest = self.from(start).len();
        if (rest as u64) < length {
            return Err(Stop::Short);
        }
        self.slots[slot] = ((self.window.len() - rest) as u64) << 32 | length;
        (self.numbers, self.texts) = (self.numbers & !bit(slot), self.texts | bit(slot));
        Ok(())
    }

    fn variable_integer(&mut self, is_signed: bool, slot: Slot) -> Result<(), Stop> {
        let (mut value, mut bits) = (0, 0);
        loop {
            let start = self.advance(8, 8)?;
            let byte = *self.from(start).first().ok_or(Stop::Short)?;
            value |= u64::from(byte & 0x7f).unbounded_shl(bits);
            bits = (bits + 7).min(64);
            if byte < 0x80 {
                let sign = if is_signed && byte & 0x40 != 0 { u64::MAX.unbounded_shl(bits) } else { 0 };
                self.keep(slot, value | sign, bits);
                return Ok(());
            }
        }
    }

    fn string(&mut self, unit: usize, slot: Option<Slot>) -> Result<(), Stop> {
        let start = self.advance(8, 0)?;
        let (bytes, left) = (self.from(start), (self.content_end - start) / 8);
        let bytes = &bytes[..left.min(bytes.len() as u64) as usize];
        let length = match unit {
            1 => memchr::memchr(0, bytes),
            _ => bytes.chunks_exact(unit).position(|unit| unit.iter().all(|&byte| byte == 0)).map(|at| at * unit),
        };
        let length = length.ok_or(if bytes.len() as u64 == left { PAST_THE_PACKET } else { Stop::Short })?;
        self.advance(8, (length + unit) as u64 * 8)?;
        slot.map_or(Ok(()), |slot| self.keep_bytes(slot, start, length as u64))
    }
}

#[inline(always)]
fn is_within(value: u64, (low, high): (u64, u64)) -> bool {
    value.wrapping_sub(low) <= high.wrapping_sub(low)
}

/// A value at the window's end, or one that lies in nine bytes.
#[cold]
fn straddling(bytes: &[u8], shift: u32, bits: u32, is_big_endian: bool) -> Option<u64> {
    let (bytes, mut wide) = (bytes.get(..(shift + bits).div_ceil(8) as usize)?, [0; 16]);
    wide[..bytes.len()].copy_from_slice(bytes);
    let high = if is_big_endian {
        u128::from_be_bytes(wide) << shift
    } else {
        u128::from_le_bytes(wide) << (128 - shift - bits)
    };
    Some((high >> 64) as u64)
}
