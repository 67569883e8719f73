//! The raw values of tables.

use std::cmp::Ordering;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Unit, grouped};

/// A raw value, in the unit of its column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Cell {
    /// The value was not recorded.
    Null,
    /// A whole number.
    Integer(i64),
    /// A finite number.
    Float(f64),
    /// Text, which may come from a trace.
    Text(Arc<str>),
}

/// A row from values of any types that make a [`Cell`].
#[macro_export]
macro_rules! cells {
    ($($value:expr),* $(,)?) => { vec![$($crate::Cell::from($value)),*] };
}

impl Cell {
    /// A chart's coordinate. A whole number becomes an integer, so that CSV keeps every digit.
    pub(crate) fn plotted(value: f64) -> Cell {
        if value.fract() == 0.0 && value.abs() < 1e18 { Cell::Integer(value as i64) } else { value.into() }
    }

    /// The value, if it is a number.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Cell::Integer(value) => Some(value as f64),
            Cell::Float(value) => Some(value),
            Cell::Null | Cell::Text(_) => None,
        }
    }

    /// The value as text, rounded for reading.
    pub fn format(&self, unit: Unit) -> String {
        match (self, unit) {
            (Cell::Null, _) => "not recorded".to_owned(),
            (Cell::Text(text), _) => text.to_string(),
            (Cell::Integer(value), Unit::Id | Unit::Text) => value.to_string(),
            (Cell::Integer(value), Unit::Count) => grouped(*value),
            (Cell::Integer(value), _) => unit.format(*value as f64),
            (Cell::Float(value), _) => unit.format(*value),
        }
    }

    /// The value as text, with every digit.
    pub fn exact(&self, unit: Unit) -> String {
        match (self, unit) {
            (Cell::Integer(value), Unit::Ns) => format!("{} ns", grouped(*value)),
            (Cell::Integer(value), Unit::Bytes) => format!("{} bytes", grouped(*value)),
            (Cell::Integer(value), Unit::Number) => value.to_string(),
            (Cell::Float(value), Unit::Number) => value.to_string(),
            _ => self.format(unit),
        }
    }

    /// A total order: unrecorded values, then numbers, then text by its bytes.
    pub fn compare(&self, other: &Cell) -> Ordering {
        match (self, other) {
            (Cell::Integer(a), Cell::Integer(b)) => a.cmp(b),
            (Cell::Text(a), Cell::Text(b)) => a.cmp(b),
            (Cell::Text(_), _) => Ordering::Greater,
            (_, Cell::Text(_)) => Ordering::Less,
            _ => self.number().partial_cmp(&other.number()).unwrap_or(Ordering::Equal),
        }
    }
}

macro_rules! cell_from {
    ($($value:ident: $type:ty => $cell:expr,)*) => {
        $(impl From<$type> for Cell {
            fn from($value: $type) -> Cell {
                $cell
            }
        })*
    };
}

cell_from! {
    value: i64 => Cell::Integer(value),
    // A sum that no integer cell holds becomes a float rather than a wrong number.
    value: i128 => i64::try_from(value).map_or(Cell::Float(value as f64), Cell::Integer),
    value: u64 => i128::from(value).into(),
    value: u32 => Cell::Integer(value.into()),
    value: usize => (value as u64).into(),
    value: f64 => if value.is_finite() { Cell::Float(value) } else { Cell::Null },
    text: &str => Cell::Text(text.into()),
    text: String => Cell::Text(text.into()),
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Cell {
        value.map_or(Cell::Null, Into::into)
    }
}
