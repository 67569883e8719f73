//! Carries what a helper has parsed of a line to the owner, as plain bytes. Text travels as its place in the line.

use tracedrop_trace::{Heap, Nanos, OptionalI64};

/// Room for the values of one line. A position is one byte, and a word fits behind any, so no access needs a check.
pub type Window = [u8; 256 + 8];

/// The most bytes of a line whose parts can be sent.
pub const MAX_LINE_BYTES: usize = u16::MAX as usize;

/// A value that can be sent. All text in it must be a part of the line.
pub trait Wire<'a>: Sized {
    fn put(&self, writer: &mut Writer<'_>);

    fn take(reader: &mut Reader<'a>) -> Self;
}

pub struct Writer<'a> {
    pub window: &'a mut Window,
    pub at: u8,
    pub line: &'a [u8],
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub window: &'a Window,
    pub at: u8,
    pub line: &'a [u8],
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Wire<'_> for $type {
            #[inline(always)]
            fn put(&self, writer: &mut Writer<'_>) {
                writer.window[writer.at.into()..][..size_of::<Self>()].copy_from_slice(&self.to_le_bytes());
                writer.at += size_of::<Self>() as u8;
            }

            #[inline(always)]
            fn take(reader: &mut Reader<'_>) -> Self {
                let bytes = reader.window[reader.at.into()..].first_chunk().copied().unwrap_or_default();
                reader.at += size_of::<Self>() as u8;
                Self::from_le_bytes(bytes)
            }
        }
    )*};
}
numbers!(u8, u16, i16, u32, i64, f64);

/// Sends each type as another.
macro_rules! converted {
    ($($type:ty as $sent:ty: $put:expr, $take:expr;)*) => {$(
        impl Wire<'_> for $type {
            #[inline(always)]
            fn put(&self, writer: &mut Writer<'_>) {
                <$sent>::put(&$put(*self), writer);
            }

            #[inline(always)]
            fn take(reader: &mut Reader<'_>) -> Self {
                $take(<$sent>::take(reader))
            }
        }
    )*};
}
converted! {
    bool as u8: u8::from, |byte| byte != 0;
    // These are counts within a line.
    usize as u16: |count| count as u16, usize::from;
    Nanos as i64: |time: Nanos| time.0, Nanos;
    OptionalI64 as i64: |amount: OptionalI64| amount.get().unwrap_or(-1), OptionalI64::from;
}

impl<'a> Wire<'a> for &'a [u8] {
    #[inline(always)]
    fn put(&self, writer: &mut Writer<'_>) {
        let start = self.as_ptr().addr().wrapping_sub(writer.line.as_ptr().addr());
        debug_assert!(self.is_empty() || start + self.len() <= writer.line.len(), "the text is a part of the line");
        (start, self.len()).put(writer);
    }

    #[inline(always)]
    fn take(reader: &mut Reader<'a>) -> Self {
        let (start, length): (usize, usize) = Wire::take(reader);
        reader.line.get(start..start + length).unwrap_or_default()
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for Option<T> {
    #[inline(always)]
    fn put(&self, writer: &mut Writer<'_>) {
        self.is_some().put(writer);
        if let Some(value) = self {
            value.put(writer);
        }
    }

    #[inline(always)]
    fn take(reader: &mut Reader<'a>) -> Self {
        if bool::take(reader) { Some(T::take(reader)) } else { None }
    }
}

impl<'a, A: Wire<'a>, B: Wire<'a>> Wire<'a> for (A, B) {
    #[inline(always)]
    fn put(&self, writer: &mut Writer<'_>) {
        self.0.put(writer);
        self.1.put(writer);
    }

    #[inline(always)]
    fn take(reader: &mut Reader<'a>) -> Self {
        (A::take(reader), B::take(reader))
    }
}

impl<const N: usize> Wire<'_> for [i64; N] {
    #[inline(always)]
    fn put(&self, writer: &mut Writer<'_>) {
        self.iter().for_each(|value| value.put(writer));
    }

    #[inline(always)]
    fn take(reader: &mut Reader<'_>) -> Self {
        std::array::from_fn(|_| i64::take(reader))
    }
}

/// Implements [`Wire`] for a struct by its fields, or for an enum by its numbered variants.
macro_rules! wire {
    (struct $type:ty { $($field:ident),* }) => {
        impl<'a> $crate::parse::wire::Wire<'a> for $type {
            #[inline(always)]
            fn put(&self, writer: &mut $crate::parse::wire::Writer<'_>) {
                $(self.$field.put(writer);)*
            }

            #[inline(always)]
            fn take(reader: &mut $crate::parse::wire::Reader<'a>) -> Self {
                Self { $($field: $crate::parse::wire::Wire::take(reader)),* }
            }
        }
    };
    (enum $type:ty { $($tag:literal: $variant:ident $(($($part:ident),*))? $({$($field:ident),*})?),* }) => {
        impl<'a> $crate::parse::wire::Wire<'a> for $type {
            #[inline(always)]
            fn put(&self, writer: &mut $crate::parse::wire::Writer<'_>) {
                match self {$(
                    Self::$variant $(($($part),*))? $({$($field),*})? => {
                        u8::put(&$tag, writer);
                        $($($part.put(writer);)*)? $($($field.put(writer);)*)?
                    }
                )*}
            }

            #[inline(always)]
            fn take(reader: &mut $crate::parse::wire::Reader<'a>) -> Self {
                match u8::take(reader) {
                    $($tag => {
                        $($(let $part = $crate::parse::wire::Wire::take(reader);)*)?
                        $($(let $field = $crate::parse::wire::Wire::take(reader);)*)?
                        Self::$variant $(($($part),*))? $({$($field),*})?
                    })*
                    _ => unreachable!("a helper sends only these variants"),
                }
            }
        }
    };
}
pub(crate) use wire;

wire!(struct Heap { before, after, capacity });
