//! Rows of integers, of which each field is stored in as few bytes as the block's values need.
//!
//! This is frame-of-reference coding: a field holds its distance from the block's least value, without the low bits
//! in which all values agree. Any row can still be read on its own.

type Word = [u8; 8];

/// Where the values of one field lie, and how they are coded.
#[derive(Clone, Copy, Debug)]
pub struct Coding {
    least: i64,
    mask: u64,
    first_byte: u32,
    stride: u16,
    shift: u8,
}

/// A block is wide while rows are added or changed. Its fields then take a whole word each, row after row.
#[derive(Clone, Debug, Default)]
pub struct PackedBlock {
    words: Vec<Word>,
    codings: Vec<Coding>,
    rows: usize,
    is_packed: bool,
}

impl Coding {
    #[inline(always)]
    fn read(&self, bytes: &[u8], row: usize) -> i64 {
        let start = self.first_byte as usize + row * usize::from(self.stride);
        // A read that cannot panic is left out where its field is not used.
        let word = bytes.get(start..).and_then(<[u8]>::first_chunk).map_or(0, |&word| u64::from_le_bytes(word));
        self.least.wrapping_add((word & self.mask).wrapping_shl(self.shift.into()) as i64)
    }

    fn fitting(values: impl Iterator<Item = i64>, first: i64, first_byte: u32) -> Coding {
        let (least, most, differing) = values.fold((first, first, 0), |(least, most, differing), value| {
            (least.min(value), most.max(value), differing | value ^ first)
        });
        let shift = differing.trailing_zeros() % 64;
        let bytes = (64 - (most.abs_diff(least) >> shift).leading_zeros()).div_ceil(8);
        Coding {
            least,
            mask: u64::MAX.unbounded_shr(64 - 8 * bytes),
            first_byte,
            stride: bytes as u16,
            shift: shift as u8,
        }
    }
}

impl PackedBlock {
    /// An empty wide block. It takes over the memory of `spare`.
    pub fn wide(fields: usize, spare: PackedBlock) -> PackedBlock {
        let PackedBlock { mut words, .. } = spare;
        words.clear();
        let coding =
            |field| Coding { least: 0, mask: u64::MAX, first_byte: 8 * field, stride: 8 * fields as u16, shift: 0 };
        PackedBlock { words, codings: (0..fields as u32).map(coding).collect(), rows: 0, is_packed: false }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Gives the fields of a row, by their numbers.
    #[inline(always)]
    pub fn row(&self, row: usize) -> impl Fn(usize) -> i64 {
        let (bytes, codings) = (self.words.as_flattened(), &self.codings[..]);
        move |field| codings.get(field).map_or(0, |coding| coding.read(bytes, row))
    }

    /// Adds a row to a wide block.
    #[inline(always)]
    pub fn push<const N: usize>(&mut self, fields: [i64; N]) {
        self.words.extend(fields.iter().map(|field| field.to_le_bytes()));
        self.rows += 1;
    }

    /// Replaces a row, which leaves the block wide.
    #[inline]
    pub fn set<const N: usize>(&mut self, row: usize, fields: [i64; N]) {
        self.widen();
        for (word, field) in self.words[row * N..][..N].iter_mut().zip(fields) {
            *word = field.to_le_bytes();
        }
    }

    /// Adds `amount` to a field of every row.
    pub fn add_to_field(&mut self, field: usize, amount: i64) {
        if self.is_packed {
            self.codings[field].least += amount;
        } else if self.rows > 0 {
            for word in self.words[field..].iter_mut().step_by(self.codings.len()) {
                *word = (i64::from_le_bytes(*word) + amount).to_le_bytes();
            }
        }
    }

    /// Packs the block, and gives its wide form for the memory to be used again.
    #[inline(never)]
    pub fn pack(&mut self) -> PackedBlock {
        if self.is_packed || self.rows == 0 {
            return PackedBlock::default();
        }
        let (fields, mut length) = (self.codings.len(), 0);
        let values = |field: usize| self.words.chunks_exact(fields).map(move |row| i64::from_le_bytes(row[field]));
        let fit = |field| {
            let coding = Coding::fitting(values(field), i64::from_le_bytes(self.words[field]), length as u32);
            length += self.rows * usize::from(coding.stride);
            coding
        };
        let codings: Vec<_> = (0..fields).map(fit).collect();
        // Each value is written and read as a whole word, so the last value needs room behind it.
        let mut words = vec![Word::default(); length.div_ceil(8) + 1];
        for (field, &Coding { least, first_byte, stride, shift, .. }) in codings.iter().enumerate() {
            let (bytes, mut at) = (words.as_flattened_mut(), first_byte as usize);
            for value in values(field).take_while(|_| stride > 0) {
                bytes[at..][..8].copy_from_slice(&(value.wrapping_sub(least) as u64 >> shift).to_le_bytes());
                at += usize::from(stride);
            }
        }
        std::mem::replace(self, PackedBlock { words, codings, rows: self.rows, is_packed: true })
    }

    /// Gives every field a whole word again.
    #[inline]
    pub fn widen(&mut self) {
        if self.is_packed {
            self.unpack();
        }
    }

    #[inline(never)]
    fn unpack(&mut self) {
        let mut wide = PackedBlock { rows: self.rows, ..PackedBlock::wide(self.codings.len(), PackedBlock::default()) };
        wide.words.reserve_exact(self.rows * self.codings.len());
        for row in 0..self.rows {
            wide.words.extend(self.codings.iter().map(|it| it.read(self.words.as_flattened(), row).to_le_bytes()));
        }
        *self = wide;
    }

    #[cfg(test)]
    pub fn bytes(&self) -> usize {
        8 * self.words.len()
    }
}
