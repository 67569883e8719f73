//! Keeps or leaves out spans by text, or by a regular expression between slashes. Letter case never matters.

use regex_lite::{Regex, RegexBuilder};

#[derive(Default)]
pub struct Filter {
    keep: Option<Regex>,
    leave_out: Option<Regex>,
    /// Why an expression is not in force.
    pub error: Option<String>,
}

/// Whether a name matches what is to be kept, and what is to be left out.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Matches([bool; 2]);

impl Filter {
    pub fn new(keep: &str, leave_out: &str) -> Filter {
        let mut error = None;
        let mut compile = |text: &str| {
            let expression = text.strip_prefix('/').and_then(|rest| rest.strip_suffix('/').or(rest.strip_suffix("/i")));
            let pattern = expression.map_or_else(|| regex_lite::escape(text), str::to_owned);
            let built = (!text.is_empty()).then(|| RegexBuilder::new(&pattern).case_insensitive(true).build())?;
            built.inspect_err(|cause| error = Some(format!("{text} is not a regular expression: {cause}."))).ok()
        };
        Filter { keep: compile(keep), leave_out: compile(leave_out), error }
    }

    pub fn is_empty(&self) -> bool {
        self.keep.is_none() && self.leave_out.is_none()
    }

    pub fn matches(&self, name: &str) -> Matches {
        Matches([&self.keep, &self.leave_out].map(|pattern| pattern.as_ref().is_some_and(|it| it.is_match(name))))
    }

    /// A span goes by its own name, whose matches are given, and by that of its group.
    pub fn lets_pass(&self, Matches(own): Matches, group: &str) -> bool {
        let Matches(group) = self.matches(group);
        (self.keep.is_none() || own[0] || group[0]) && !own[1] && !group[1]
    }
}

/// Why a text cannot serve to keep or leave out spans.
pub fn filter_error(text: &str) -> Option<String> {
    Filter::new(text, "").error
}
