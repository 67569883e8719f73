//! The fields of a protobuf message, borrowed from its bytes.

use super::binary::Bytes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field<'a> {
    pub number: u64,
    /// A varint, or the bits of a fixed-size value.
    pub value: u64,
    /// The content of a field that has a length.
    pub bytes: Option<&'a [u8]>,
}

/// The fields end early at one that is cut or malformed, and then `is_whole` says so.
#[derive(Clone)]
pub struct Fields<'a>(Bytes<'a>);

pub fn fields(message: &[u8]) -> Fields<'_> {
    Fields(Bytes(message))
}

/// The tag of a field that is a varint.
pub const fn varint_tag(number: u64) -> u64 {
    8 * number
}

/// The tag of a field that has a length.
pub const fn counted_tag(number: u64) -> u64 {
    8 * number + 2
}

/// A field's tag and the varint after it, which is the field's value or its length.
#[inline(always)]
pub fn tag_and_varint(rest: &mut Bytes<'_>) -> Option<(u64, u64)> {
    match *rest.0 {
        [tag, value, ref after @ ..] if (tag | value) < 0x80 => {
            rest.0 = after;
            Some((tag.into(), value.into()))
        }
        _ => Some((rest.varint()?, rest.varint()?)),
    }
}

impl<'a> Fields<'a> {
    pub fn is_whole(&self) -> bool {
        self.0.0.is_empty()
    }

    /// The bytes of the fields that are still to come.
    pub fn rest(&self) -> &'a [u8] {
        self.0.0
    }

    /// The last field with this number wins, as protobuf has it.
    pub fn get(self, number: u64) -> Option<Field<'a>> {
        self.filter(|field| field.number == number).last()
    }

    pub fn value(self, number: u64) -> Option<u64> {
        self.get(number).map(|field| field.value)
    }

    /// Empty if it is absent.
    pub fn bytes(self, number: u64) -> &'a [u8] {
        self.get(number).map_or(&[], Field::text)
    }

    pub fn all(self, number: u64) -> impl Iterator<Item = Field<'a>> {
        self.filter(move |field| field.number == number)
    }

    /// A repeated varint, packed or not.
    pub fn values(self, number: u64) -> impl Iterator<Item = u64> {
        self.all(number).flat_map(Field::values)
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Field<'a>> {
        let mut rest = self.0;
        let tag = rest.varint().filter(|&tag| tag >= 8)?;
        let (value, bytes) = match tag % 8 {
            0 => (rest.varint()?, None),
            2 => (0, Some(rest.counted()?.0)),
            // Without a fourth case, the two usual ones need no jump through a table.
            kind if kind % 4 == 1 => (if kind == 1 { rest.u64()? } else { rest.u32()?.into() }, None),
            _ => return None,
        };
        self.0 = rest;
        Some(Field { number: tag / 8, value, bytes })
    }
}

impl<'a> Field<'a> {
    #[inline]
    pub fn text(self) -> &'a [u8] {
        self.bytes.unwrap_or_default()
    }

    #[inline]
    pub fn fields(self) -> Fields<'a> {
        fields(self.text())
    }

    /// Whether it is a message whose fields all parse.
    pub fn is_whole(self) -> bool {
        let mut all = self.fields();
        all.by_ref().for_each(drop);
        self.bytes.is_some() && all.is_whole()
    }

    /// A repeated double, packed or not.
    pub fn doubles(self) -> impl Iterator<Item = f64> {
        let packed = self.text().as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
        packed.chain(self.bytes.is_none().then_some(self.value)).map(f64::from_bits)
    }

    /// A process's or a thread's id in a message, or 0.
    pub fn id(self, number: u64) -> i64 {
        self.fields().value(number).unwrap_or(0) as i64
    }

    #[inline]
    pub fn values(self) -> impl Iterator<Item = u64> {
        let mut packed = Bytes(self.text());
        self.bytes.is_none().then_some(self.value).into_iter().chain(std::iter::from_fn(move || packed.varint()))
    }
}

/// Messages of these field numbers. Most fields have the wire type that `is_counted` gives them.
#[cfg(test)]
pub fn any_message(
    numbers: impl proptest::strategy::Strategy<Value = u64>,
    is_counted: fn(u64) -> bool,
) -> impl proptest::strategy::Strategy<Value = Vec<u8>> {
    use proptest::prelude::*;
    let varint = |value: u64| {
        let last = (value | 1).ilog2() / 7;
        (0..=last).map(|at| (value >> (7 * at)) as u8 & 0x7f | u8::from(at < last) << 7).collect::<Vec<_>>()
    };
    let (other_type, value) = (prop::option::weighted(0.1, 0..8u64), prop_oneof![0..4u64, any::<u64>()]);
    let field = (numbers, other_type, value).prop_map(move |(number, other_type, value)| {
        let wire_type = other_type.unwrap_or(if is_counted(number) { 2 } else { 0 });
        let body = if wire_type == 2 { vec![2, 0x08, value as u8] } else { varint(value) };
        [varint(8 * number + wire_type), body].concat()
    });
    (prop::collection::vec(field, 0..6), prop::bool::weighted(0.1)).prop_map(|(fields, is_cut)| {
        let bytes = fields.concat();
        bytes[..bytes.len().saturating_sub(is_cut.into())].to_vec()
    })
}
