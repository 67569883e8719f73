//! How the user looks at spans: grouped by what, which of them, and with or without their producer's table.

use std::borrow::Cow;

use tracedrop_report::Query;
use tracedrop_trace::{Argument, Trace};

use super::{Filter, Grouping, normalized};
use crate::producers::{Producer, Role};
use crate::wording::{process_name, thread_label};

/// The control that groups spans.
pub const GROUP_BY: &str = "spans.group_by";
/// Text or a `/regular expression/` that spans must match.
pub const KEEP: &str = "spans.keep";
/// Text or a `/regular expression/` that spans must not match.
pub const LEAVE_OUT: &str = "spans.leave_out";
pub const VIEW: &str = "spans.view";
/// The group of the spans that lack the argument that the user groups by.
pub const WITHOUT_ARGUMENT: &str = "(without it)";
pub const ARGUMENT: &str = "arg:";

pub const KEYS: [(&str, &str); 7] = [
    ("kind", "Kind"),
    ("name", "Name"),
    ("folded", "Name, numbers folded"),
    ("category", "Category"),
    ("thread", "Thread"),
    ("process", "Process"),
    ("file", "File"),
];

#[derive(Default)]
pub struct GroupingOptions {
    /// Whether the producer of any file is known.
    has_producer: bool,
    pub choices: [String; 4],
    pub filter: Filter,
}

/// The argument that the user groups by. The files must be read with it.
pub fn chosen_argument(query: &Query) -> Option<&str> {
    query.choice(GROUP_BY)?.strip_prefix(ARGUMENT)
}

/// The value of [`GROUP_BY`] for a word. One that is no fixed key is taken for an argument's.
pub fn grouping_named(word: &str) -> String {
    let is_whole = word.starts_with(ARGUMENT) || KEYS.iter().any(|&(key, _)| key == word);
    if is_whole { word.to_owned() } else { format!("{ARGUMENT}{}", word.strip_prefix("args.").unwrap_or(word)) }
}

impl GroupingOptions {
    pub fn new(has_producer: bool) -> GroupingOptions {
        GroupingOptions { has_producer, ..GroupingOptions::default() }
    }

    /// Whether the query's choices were new.
    pub fn follow(&mut self, query: &Query) -> bool {
        let choices = [GROUP_BY, VIEW, KEEP, LEAVE_OUT].map(|id| query.choice(id).unwrap_or_default().to_owned());
        let is_new = choices != self.choices;
        if is_new {
            *self = GroupingOptions {
                filter: Filter::new(&choices[2], &choices[3]),
                choices,
                ..GroupingOptions::new(self.has_producer)
            };
        }
        is_new
    }

    fn is_plain(&self) -> bool {
        self.choices[1] == "plain"
    }

    pub fn has_kinds(&self) -> bool {
        self.has_producer && !self.is_plain()
    }

    pub fn key(&self) -> &str {
        match self.choices[0].as_str() {
            key if key.starts_with(ARGUMENT) || KEYS[1..].iter().any(|&(known, _)| known == key) => key,
            _ if self.has_kinds() => "kind",
            _ => "name",
        }
    }

    /// What a share of work is a share of.
    pub fn whole(&self) -> &'static str {
        if self.filter.is_empty() { "all work" } else { "the work that passes the filter" }
    }

    /// What a group is, as the title of a column.
    pub fn noun(&self) -> &str {
        let key = self.key();
        KEYS.iter().find(|&&(known, _)| known == key).map_or_else(|| &key[ARGUMENT.len()..], |&(_, title)| title)
    }

    /// Whether all spans are shown, under their own names and in the roles that their producer gives them.
    pub fn keeps_names(&self) -> bool {
        matches!(self.key(), "kind" | "name") && self.filter.is_empty() && !self.is_plain()
    }

    /// Whether it changes nothing about the spans by exact name.
    pub fn is_clear(&self) -> bool {
        self.key() == "name" && self.filter.is_empty() && !self.has_kinds()
    }

    /// The grouping that the options ask for, or `None` where that is the producers' own grouping.
    pub fn group(&self, trace: &Trace, producers: &[&Producer]) -> Option<Grouping> {
        let key = self.key();
        if key == "kind" && self.filter.is_empty() {
            return None;
        }
        let by_label = |filter| {
            Grouping::by_label(trace, producers, filter, |producer, name, category| {
                let role = producer.role(name, category);
                let name = match key {
                    "kind" => (producer.subject)(name, category),
                    "name" => name.into(),
                    "folded" => normalized(name).into(),
                    "category" => if category.is_empty() { "(no category)" } else { category }.into(),
                    _ => "".into(),
                };
                (name, if self.is_plain() { role.plain() } else { role })
            })
        };
        let by_track: Vec<String> = match key {
            "kind" | "name" | "folded" | "category" => return Some(by_label(&self.filter)),
            "thread" => trace.tracks.iter().map(|track| thread_label(trace, track)).collect(),
            "process" => trace.tracks.iter().map(|track| process_name(trace, track)).collect(),
            "file" => trace.tracks.iter().map(|track| trace.sources[track.source.index()].name.clone()).collect(),
            _ => Vec::new(),
        };
        let unfiltered = Filter::default();
        let roles = by_label(&unfiltered);
        Some(Grouping::by_span(trace, &self.filter, |track, id, span| {
            let argument = || trace.arguments.text(Argument::CHOSEN, trace.spans.file_offset(id), &trace.names);
            let name = by_track.get(track.index()).map(String::as_str).or_else(argument).unwrap_or(WITHOUT_ARGUMENT);
            let role: Role = roles.on(trace.track(track)).role(id, span);
            Some((Cow::Borrowed(name), role))
        }))
    }
}
