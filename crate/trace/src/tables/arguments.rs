//! The few event arguments that are kept, as one sparse column per key.

use crate::schema::IdMap;
use crate::{FileOffset, NameId, Names, for_each_in_batches, partition_near};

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
    /// The key of the JavaScript that a span runs or that forces it: `function (url:line)`, or a script's URL.
    pub const CODE: &str = "(code)";
    /// The key of the type of event that a span dispatches, such as `click`.
    pub const DOM_EVENT: &str = "(DOM event)";
    /// The key of the id that the events of a page's network request share. The paints of a page have its document's id.
    pub const REQUEST: &str = "(request)";
    /// The key of the URL of a request that does not block rendering.
    pub const URL: &str = "(URL)";
    /// The key of the URL of a request that the page must wait for before it renders.
    pub const BLOCKING_URL: &str = "(blocking URL)";
    /// The key of the milliseconds from a request to the headers of its answer, as the network measured them.
    pub const FIRST_BYTE: &str = "(first byte)";
    /// The key that marks an answer which a service worker gave.
    pub const SERVICE_WORKER: &str = "(service worker)";
    /// The key of the milliseconds that the handlers of a click or a key press take, on the span until its paint.
    pub const HANDLERS: &str = "(handlers)";
    /// The key of the score of a page's layout shift that no input has caused.
    pub const SHIFT: &str = "(layout shift)";
    /// The key of the thread on which one of Node's async spans begins. Only worker threads are noted.
    pub const WORKER: &str = "(worker)";
    /// The key of the nanoseconds for which Node's main thread ran JavaScript just before an async span began.
    pub const WORK_BEFORE: &str = "(work before)";
}

/// Arguments by key and by the file offset of their event.
#[derive(Debug, Default)]
pub struct Arguments {
    columns: Vec<(&'static str, Vec<(FileOffset, Argument)>)>,
}

impl Arguments {
    /// Keeps a value of the event at `file_offset`.
    #[inline]
    pub fn add(&mut self, key: &'static str, file_offset: FileOffset, value: Argument) {
        self.rows_of(key).push((file_offset, value));
    }

    #[inline]
    fn rows_of(&mut self, key: &'static str) -> &mut Vec<(FileOffset, Argument)> {
        // Comparing the addresses first spares WebAssembly its slow `memcmp`.
        let is_same = |known: &str| std::ptr::eq(known, key) || known == key;
        let index = self.columns.iter().position(|(known, _)| is_same(known)).unwrap_or_else(|| {
            self.columns.push((key, Vec::new()));
            self.columns.len() - 1
        });
        &mut self.columns[index].1
    }

    /// Whether any event has a value of `key`.
    pub fn has(&self, key: &str) -> bool {
        self.columns.iter().any(|(known, _)| *known == key)
    }

    /// The value of `key` on the event at `file_offset`.
    pub fn get(&self, key: &str, file_offset: FileOffset) -> Option<Argument> {
        let (_, rows) = self.columns.iter().find(|(known, _)| *known == key)?;
        let &(found, value) = rows[..rows.partition_point(|&(known, _)| known <= file_offset)].last()?;
        (found == file_offset).then_some(value)
    }

    /// The value of `key` on the event at `file_offset`, if it is a number.
    pub fn number(&self, key: &str, file_offset: FileOffset) -> Option<f64> {
        match self.get(key, file_offset)? {
            Argument::Number(number) => Some(number),
            Argument::Text(_) | Argument::Json(_) => None,
        }
    }

    /// The value of `key` on the event at `file_offset`, if it is a whole number.
    pub fn integer(&self, key: &str, file_offset: FileOffset) -> Option<i64> {
        self.number(key, file_offset).map(|number| number as i64)
    }

    /// Gives what [`Arguments::integer`] gives, quickly for events that lie near each other in their file.
    pub(crate) fn integers(&self, key: &str) -> impl FnMut(FileOffset) -> Option<i64> {
        let rows = self.columns.iter().find(|(known, _)| *known == key).map_or(&[][..], |(_, rows)| rows);
        let mut hint = 0;
        move |file_offset| match *rows[..partition_near(rows, &mut hint, |row| row.0 <= file_offset)].last()? {
            (found, Argument::Number(number)) if found == file_offset => Some(number as i64),
            _ => None,
        }
    }

    /// The value of `key` on the event at `file_offset`, if it is a string.
    pub fn text<'a>(&self, key: &str, file_offset: FileOffset, names: &'a Names) -> Option<&'a str> {
        match self.get(key, file_offset)? {
            Argument::Text(text) => Some(&names[text]),
            Argument::Number(_) | Argument::Json(_) => None,
        }
    }

    pub(crate) fn merge(&mut self, other: Arguments, ids: &IdMap) {
        for (key, mut rows) in other.columns {
            for_each_in_batches(rows.iter_mut().take_while(|_| !ids.is_identity), |(_, value)| {
                if let Argument::Text(text) | Argument::Json(text) = value {
                    *text = ids.name(*text);
                }
            });
            let known = self.rows_of(key);
            if known.is_empty() { *known = rows } else { known.append(&mut rows) }
        }
    }

    /// Gives each end's arguments to its begin, and sorts for [`Arguments::get`]. Of two values the end's wins.
    /// `begin_by_end` is sorted.
    #[inline(never)]
    pub(crate) fn finish(&mut self, begin_by_end: &[(FileOffset, FileOffset)]) {
        for (_, rows) in &mut self.columns {
            let begin_of = |file_offset| {
                begin_by_end.binary_search_by_key(&file_offset, |&(end, _)| end).ok().map(|at| begin_by_end[at].1)
            };
            if !begin_by_end.is_empty() {
                let moved: Vec<_> =
                    rows.iter().filter_map(|&(file_offset, value)| Some((begin_of(file_offset)?, value))).collect();
                rows.extend(moved);
            }
            rows.sort_by_key(|&(file_offset, _)| file_offset);
        }
    }
}
