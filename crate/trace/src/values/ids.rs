//! Typed row numbers, so that one table's index cannot be used on another.

macro_rules! id {
    ($(#[$doc:meta] $name:ident,)*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The id of the row at `index`.
            #[inline]
            pub fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("memory runs out long before a table has 2^32 rows"))
            }

            /// The row's position in its table.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

id! {
    /// A counter series.
    CounterId,
    /// A name together with a category.
    LabelId,
    /// An interned string. The default is the empty string.
    NameId,
    /// A file.
    SourceId,
    /// A finished span.
    SpanId,
    /// A thread, a process, or a file's async spans.
    TrackId,
}

/// What a descriptor stood for. It counts from 1, so that an optional one takes no more room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(std::num::NonZeroU32);

impl FileId {
    /// The id of the row at `index`.
    pub fn new(index: usize) -> FileId {
        FileId(std::num::NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// The row's position in its table.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}
