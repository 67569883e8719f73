//! How a table describes the file that it is exported as. The names of files and columns are a public interface.

use std::io;

use crate::{Nanos, SourceId, Trace, Track, TrackKind};

/// One exported table, whose rows are taken from an `Input`.
pub struct Export<Input = Trace> {
    /// The file's name, without its extension.
    pub name: &'static str,
    /// The leading columns, which say where a row came from, and then the table's own columns.
    pub columns: [Columns; 2],
    /// Writes every row.
    pub write_rows: fn(&Input, &mut dyn RowWriter) -> io::Result<()>,
}

/// The name and type of each column.
pub type Columns = &'static [(&'static str, ColumnType)];

/// Takes the rows of one exported table.
pub trait RowWriter {
    /// Takes a value for each leading column, and a value for each of the table's own columns.
    fn row(&mut self, leading: &[Value<'_>], own: &[Value<'_>]) -> io::Result<()>;
}

/// What a column holds beside nulls. Integers are all signed, since Spark reads unsigned ones as decimals.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum ColumnType {
    Int,
    Float,
    Bool,
    Text,
}

/// One cell of a row. An empty string converts to null.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Value<'a> {
    Null,
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(&'a str),
}

/// Lists columns, as in `columns!(name: Text, time_ns: Int)`.
#[macro_export]
macro_rules! columns {
    ($($name:ident: $type:ident),*) => { &[$((stringify!($name), $crate::ColumnType::$type)),*] };
}

/// Converts each expression to a [`Value`].
#[macro_export]
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$($crate::Value::from($value)),*] };
}

/// The leading column of rows that belong to a file.
pub const SOURCE_COLUMNS: Columns = columns!(source: Text);
/// The leading columns of rows that lie on a track.
pub const TRACK_COLUMNS: Columns = columns!(source: Text, pid: Text, process: Text, tid: Text, thread: Text);

impl Trace {
    /// The values of [`SOURCE_COLUMNS`].
    pub(crate) fn source_values(&self, source: SourceId) -> [Value<'_>; 1] {
        values![&*self.sources[source.index()].name]
    }

    /// The values of [`TRACK_COLUMNS`] for a row from the file `source`.
    pub fn track_values(&self, track: &Track, source: SourceId) -> [Value<'_>; 5] {
        let [process, thread] = [track.process_name, track.name.filter(|_| track.key.kind == TrackKind::Thread)];
        let [pid, process, tid, thread] =
            [Some(track.key.pid), process, Some(track.key.tid), thread].map(|name| name.map(|name| &self.names[name]));
        values![self.source_values(source)[0], pid, process, tid, thread]
    }
}

macro_rules! conversions {
    ($($type:ty: $value:ident => $made:expr,)*) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from($value: $type) -> Self {
                $made
            }
        }
    )*};
}

conversions! {
    &'a str: text => if text.is_empty() { Value::Null } else { Value::Text(text) },
    bool: value => Value::Bool(value),
    f64: value => Value::Float(value),
    i64: value => Value::Int(value),
    i32: value => Value::Int(value.into()),
    i16: value => Value::Int(value.into()),
    u16: value => Value::Int(value.into()),
    u32: value => Value::Int(value.into()),
    u64: value => i64::try_from(value).map_or(Value::Null, Value::Int),
    usize: value => (value as u64).into(),
    Nanos: time => Value::Int(time.0),
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}
