//! Rows of integers, of which each field is stored in as few bytes as the block's values need.
//!
//! A field keeps only the run of bits in which the block's values differ. Any row can still be read on its own.

/// A field starts within this many bytes of its row's start.
const MAX_ROW_BYTES: usize = 128;

/// A row and what follows it. Each field is read and written as a whole word, so this spares a check per field.
type Window = [u8; MAX_ROW_BYTES + 8];

/// Where a field lies in each row, and how it is coded.
#[derive(Clone, Copy, Debug)]
struct Coding {
    /// The bits that all values share.
    base: i64,
    mask: u64,
    shift: u32,
    first_byte: u32,
}

/// A block is wide while rows are added or changed. Each of its fields then takes a whole word.
#[derive(Clone, Debug)]
pub struct PackedBlock<const N: usize> {
    /// Holds a whole [`Window`] from each row's start.
    bytes: Vec<u8>,
    codings: [Coding; N],
    row_bytes: usize,
    rows: usize,
    is_packed: bool,
}

/// The fields of one row.
#[derive(Clone, Copy)]
pub struct Fields<'a, const N: usize> {
    window: &'a Window,
    codings: &'a [Coding; N],
}

impl<const N: usize> Fields<'_, N> {
    /// The field at a position. This cannot panic, so it is left out where the field is not used.
    #[inline(always)]
    pub fn get(self, field: usize) -> i64 {
        let Coding { base, mask, shift, first_byte } = self.codings[field];
        let word = self.window[first_byte as usize % MAX_ROW_BYTES..].first_chunk().unwrap_or(&[0; 8]);
        base.wrapping_add((u64::from_le_bytes(*word) & mask).wrapping_shl(shift) as i64)
    }
}

impl<const N: usize> PackedBlock<N> {
    /// An empty wide block, which uses the memory of `bytes`.
    pub fn wide(bytes: Vec<u8>) -> Self {
        const { assert!(8 * N <= MAX_ROW_BYTES) };
        let codings = std::array::from_fn(|field| Coding { base: 0, mask: !0, shift: 0, first_byte: 8 * field as u32 });
        PackedBlock { bytes, codings, row_bytes: 8 * N, rows: 0, is_packed: false }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Fields<'_, N> {
        let window = self.bytes[row * self.row_bytes..].first_chunk().expect("a window follows each row");
        Fields { window, codings: &self.codings }
    }

    /// Makes the block wide, with room for this many rows in all.
    #[inline(never)]
    pub fn widen(&mut self, rows: usize) {
        let size = 8 * N * rows + size_of::<Window>();
        if self.is_packed {
            let packed = std::mem::replace(self, PackedBlock::wide(vec![0; size]));
            (0..packed.rows).for_each(|row| self.push(std::array::from_fn(|field| packed.row(row).get(field))));
        } else if self.bytes.len() < size {
            self.bytes.reserve_exact(size - self.bytes.len());
            self.bytes.resize(size, 0);
        }
    }

    /// Adds a row to a wide block that has room for it.
    #[inline(always)]
    pub fn push(&mut self, fields: [i64; N]) {
        self.rows += 1;
        self.write(self.rows - 1, fields);
    }

    /// Replaces a row, which leaves the block wide.
    #[inline(always)]
    pub fn set(&mut self, row: usize, fields: [i64; N]) {
        if self.is_packed {
            self.widen(self.rows);
        }
        self.write(row, fields);
    }

    #[inline(always)]
    fn write(&mut self, row: usize, fields: [i64; N]) {
        for (word, field) in self.bytes.as_chunks_mut().0[N * row..][..N].iter_mut().zip(fields) {
            *word = field.to_le_bytes();
        }
    }

    /// Adds `amount` to a field of every row.
    pub fn add_to_field(&mut self, field: usize, amount: i64) {
        if self.is_packed {
            self.codings[field].base = self.codings[field].base.wrapping_add(amount);
        } else {
            for word in self.bytes.as_chunks_mut().0.iter_mut().skip(field).step_by(N).take(self.rows) {
                *word = (i64::from_le_bytes(*word) + amount).to_le_bytes();
            }
        }
    }

    /// Packs the block, and gives the memory of its wide form to be used again.
    #[inline(never)]
    pub fn pack(&mut self) -> Vec<u8> {
        if self.is_packed || self.rows == 0 {
            return Vec::new();
        }
        let rows = &self.bytes.as_chunks::<8>().0.as_chunks::<N>().0[..self.rows];
        let (first, mut differing) = (rows[0].map(u64::from_le_bytes), [0; N]);
        for row in rows {
            for field in 0..N {
                differing[field] |= u64::from_le_bytes(row[field]) ^ first[field];
            }
        }
        let mut row_bytes = 0;
        let codings: [Coding; N] = std::array::from_fn(|field| {
            let shift = differing[field].trailing_zeros() % 64;
            let length = (64 - (differing[field] >> shift).leading_zeros()).div_ceil(8);
            let (mask, first_byte) = (u64::MAX.unbounded_shr(64 - 8 * length), row_bytes as u32);
            row_bytes += length as usize;
            Coding { base: (first[field] & !(mask << shift)) as i64, mask, shift, first_byte }
        });
        let mut bytes = vec![0; self.rows * row_bytes + size_of::<Window>()];
        for (number, row) in rows.iter().enumerate() {
            let window: &mut Window = bytes[number * row_bytes..].first_chunk_mut().expect("a window follows each row");
            // Each word runs into the fields behind it, which are written later.
            for (&word, Coding { shift, first_byte, .. }) in row.iter().zip(&codings) {
                let bits = u64::from_le_bytes(word).wrapping_shr(*shift).to_le_bytes();
                window[*first_byte as usize % MAX_ROW_BYTES..][..8].copy_from_slice(&bits);
            }
        }
        std::mem::replace(self, PackedBlock { bytes, codings, row_bytes, rows: self.rows, is_packed: true }).bytes
    }

    #[cfg(test)]
    pub fn row_bytes(&self) -> usize {
        self.row_bytes
    }
}
