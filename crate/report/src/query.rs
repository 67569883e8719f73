//! All that the user has chosen, as plain data.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What to report on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null, hashmap_as_object))]
#[serde(default)]
pub struct Query {
    /// The stretch of time to describe. `None` is the whole trace.
    pub range: Option<Range>,
    /// Each control's value, by its id. A control that is not here has its default.
    pub choices: BTreeMap<String, Vec<String>>,
    /// How many pixels wide charts are, which bounds their points.
    pub width: u32,
    /// The lanes of a timeline that the page has scrolled to. A report has none, and shows the first lanes.
    pub window: Option<LaneWindow>,
}

/// Some of a timeline's lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct LaneWindow {
    /// The position of the first lane, among the lanes that are not pinned.
    pub first: usize,
    /// How many lanes there is room for.
    pub count: usize,
}

impl Default for Query {
    fn default() -> Self {
        Query { range: None, choices: BTreeMap::new(), width: 1000, window: None }
    }
}

impl Query {
    /// The values chosen for a control, or `None` if it was left alone.
    #[inline(never)]
    pub fn chosen(&self, control: &str) -> Option<&[String]> {
        self.choices.get(control).map(Vec::as_slice)
    }

    /// The one value chosen for a control.
    pub fn choice(&self, control: &str) -> Option<&str> {
        self.chosen(control)?.first().map(String::as_str)
    }
}

/// A stretch of time, in nanoseconds from the trace's origin. It is written as text, because it can pass 2^53.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Range {
    /// The start of the range.
    #[serde(with = "as_text")]
    #[cfg_attr(test, schemars(with = "String"))]
    #[cfg_attr(feature = "typescript", tsify(type = "string"))]
    pub from_ns: i64,
    /// The end of the range.
    #[serde(with = "as_text")]
    #[cfg_attr(test, schemars(with = "String"))]
    #[cfg_attr(feature = "typescript", tsify(type = "string"))]
    pub to_ns: i64,
}

impl Range {
    /// Both ends, with enough digits to tell them apart, and the length.
    pub fn describe(self) -> String {
        let (from, to) = (self.from_ns as f64, self.to_ns as f64);
        let time = |value| crate::Unit::Ns.format_to_step(value, to, (to - from) / 100.0);
        format!("{} to {} ({})", time(from), time(to), crate::Unit::Ns.format(to - from))
    }
}

/// A table's sorting, filter and scroll position. They change no number, so they are not part of the [`Query`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null))]
#[serde(default)]
pub struct TableQuery {
    /// `None` keeps the table's own order.
    pub sort: Option<Sort>,
    /// Keeps the rows with this in a text cell, in any letter case, or with this id.
    pub filter: String,
    /// In a chart's data, the names of the series to leave out.
    pub hidden: Vec<String>,
    /// The first row of the window.
    pub first_row: usize,
}

/// An order of rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Sort {
    /// The column's id.
    pub column: String,
    /// Whether the largest comes first.
    pub descending: bool,
}

/// A change to what the user sees. What it leaves out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(missing_as_null, hashmap_as_object))]
pub struct Link {
    /// The section to open. Empty to stay in the open section.
    pub section: String,
    /// The id of the block to bring into view.
    pub block: Option<String>,
    /// The text to filter that block's rows by.
    pub filter: Option<String>,
    /// The range to choose.
    pub range: Option<Range>,
    /// Whether to clear the range, which belongs to the run that it was chosen on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub clears_range: bool,
    /// The values to give controls.
    pub choices: BTreeMap<String, Vec<String>>,
}

impl Link {
    /// Leads to a block of a section.
    pub fn to(section: &str, block: &str) -> Link {
        Link { section: section.to_owned(), block: Some(block.to_owned()), ..Link::default() }
    }

    /// Leads to the top of a section.
    pub fn to_section(section: &str) -> Link {
        Link { section: section.to_owned(), ..Link::default() }
    }

    /// Also sets a control.
    pub fn choosing(mut self, control: &str, value: impl Into<String>) -> Link {
        self.choices.insert(control.to_owned(), vec![value.into()]);
        self
    }

    /// Also filters the block's rows.
    pub fn filtered(self, text: impl Into<String>) -> Link {
        Link { filter: Some(text.into()), ..self }
    }
}

mod as_text {
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(value: &i64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(value)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
