//! Runs steps over a window of a stream file.

use super::compiler::{Count, Layout, Slot, Step};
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

fn bit(slot: Slot) -> u64 {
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

    /// The steps that most events consist of are taken in line, without a call.
    #[inline(always)]
    pub fn run(&mut self, steps: &[Step]) -> Result<(), Stop> {
        for step in steps {
            match *step {
                Step::Choose { selector, ref options, is_optional } => {
                    for step in self.chosen(selector, options, is_optional)? {
                        self.take(step)?;
                    }
                }
                _ => self.take(step)?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn take(&mut self, step: &Step) -> Result<(), Stop> {
        match *step {
            Step::Skip { alignment, bits } => self.advance(alignment, bits).map(drop),
            Step::Integer { alignment, layout, slot } => {
                let start = self.advance(alignment, layout.bits.into())?;
                self.integer(start, layout).map(|value| self.keep(slot, value, layout.bits))
            }
            _ => self.take_rare(step),
        }
    }

    #[inline(always)]
    fn chosen<'a>(
        &self,
        selector: Slot,
        options: &'a [(Ranges, Vec<Step>)],
        is_optional: bool,
    ) -> Result<&'a [Step], Stop> {
        let value = self.slots[selector];
        let holds = |&(low, high): &(u64, u64)| value.wrapping_sub(low) <= high.wrapping_sub(low);
        match options.iter().find(|(ranges, _)| ranges.iter().any(holds)) {
            Some((_, body)) => Ok(body),
            None if is_optional => Ok(&[]),
            None => Err(Stop::Damaged("a variant's tag chooses no option")),
        }
    }

    #[inline(never)]
    fn take_rare(&mut self, step: &Step) -> Result<(), Stop> {
        match *step {
            Step::Skip { .. } | Step::Integer { .. } | Step::Choose { .. } => self.run(std::slice::from_ref(step))?,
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
            // A short timestamp holds the clock's lowest bits, which have wrapped if they are less than before.
            let mask = u64::MAX >> (64 - bits);
            self.clock = self.clock.wrapping_add(value.wrapping_sub(self.clock) & mask);
        }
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
