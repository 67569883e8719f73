//! The few event arguments that are kept, as one sparse column a key.

use crate::{NameId, Names, Place};

/// An argument that an importer should keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WantedArgument {
    /// Only on events of this category, which spares all others the search. Empty means events without one.
    pub category: &'static str,
    /// The argument's key.
    pub key: &'static str,
}

/// An argument's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    /// A number.
    Number(f64),
    /// A string.
    Text(NameId),
    /// Anything else, as JSON text.
    Json(NameId),
}

impl Argument {
    /// The key under which the argument that the user groups by is kept, always as text.
    pub const CHOSEN: &str = "";
}

/// Arguments by key and by the place of their event.
#[derive(Debug, Default)]
pub struct Arguments {
    columns: Vec<(String, Vec<(Place, Argument)>)>,
}

impl Arguments {
    /// Keeps a value of the event at `place`.
    pub fn add(&mut self, key: &str, place: Place, value: Argument) {
        let index = self.columns.iter().position(|(known, _)| known == key).unwrap_or_else(|| {
            self.columns.push((key.to_owned(), Vec::new()));
            self.columns.len() - 1
        });
        self.columns[index].1.push((place, value));
    }

    /// Whether any event has a value of `key`.
    pub fn has(&self, key: &str) -> bool {
        self.columns.iter().any(|(known, _)| known == key)
    }

    /// The value of `key` on the event at `place`.
    pub fn get(&self, key: &str, place: Place) -> Option<Argument> {
        let (_, rows) = self.columns.iter().find(|(known, _)| known == key)?;
        let &(found, value) = rows[..rows.partition_point(|&(known, _)| known <= place)].last()?;
        (found == place).then_some(value)
    }

    /// The value of `key` on the event at `place`, if it is a string.
    pub fn text<'a>(&self, key: &str, place: Place, names: &'a Names) -> Option<&'a str> {
        match self.get(key, place)? {
            Argument::Text(text) => Some(&names[text]),
            Argument::Number(_) | Argument::Json(_) => None,
        }
    }

    pub(crate) fn merge(&mut self, other: Arguments, rename: impl Fn(NameId) -> NameId) {
        for (key, rows) in other.columns {
            for (place, value) in rows {
                let value = match value {
                    Argument::Number(_) => value,
                    Argument::Text(text) => Argument::Text(rename(text)),
                    Argument::Json(text) => Argument::Json(rename(text)),
                };
                self.add(&key, place, value);
            }
        }
    }

    /// Gives each end's arguments to its begin, and sorts for [`Arguments::get`]. Of two values the end's wins.
    pub(crate) fn finish(&mut self, mut begin_by_end: Vec<(Place, Place)>) {
        begin_by_end.sort_unstable();
        for (_, rows) in &mut self.columns {
            let begin_of =
                |place| begin_by_end.binary_search_by_key(&place, |&(end, _)| end).ok().map(|at| begin_by_end[at].1);
            let moved: Vec<_> = rows.iter().filter_map(|&(place, value)| Some((begin_of(place)?, value))).collect();
            rows.extend(moved);
            rows.sort_by_key(|&(place, _)| place);
        }
    }
}
