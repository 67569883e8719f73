//! Choices that the user can change. Each is bound, by its id, to an entry of the query's `choices`.

use serde::{Deserialize, Serialize};

use crate::Query;

/// A choice, with its options and its present value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Control {
    /// The control's key in the query, which `--set` takes.
    pub id: String,
    /// The control's label.
    pub title: String,
    /// What kind of value the control takes.
    pub control: ControlKind,
    /// What can be chosen, as far as it is listed.
    pub options: Vec<Choice>,
    /// How many more options there are. A search, under the key `<id>.search`, reaches them.
    pub unlisted: usize,
    /// The values in force.
    pub chosen: Vec<String>,
    /// What it means to choose or type nothing.
    pub placeholder: String,
}

/// What kind of value a control takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum ControlKind {
    /// Exactly one option.
    One,
    /// Any number of options.
    Several,
    /// A number that is typed.
    Number,
    /// Text that is typed.
    Text,
}

/// One option of a control.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Choice {
    /// What the query holds when this option is chosen.
    pub value: String,
    /// The option's label.
    pub label: String,
    /// A figure that helps to choose. May be empty.
    pub hint: String,
    /// The label of the option's branch, if the options form a tree. Empty otherwise.
    pub group: String,
}

/// A list longer than this is no help, and would make the report grow with the trace.
const MAX_OPTIONS: usize = 200;

impl Choice {
    /// An option without a hint.
    pub fn new(value: impl Into<String>, label: impl Into<String>) -> Choice {
        Choice { value: value.into(), label: label.into(), hint: String::new(), group: String::new() }
    }
}

impl Control {
    /// A choice of one. The first option holds unless the query names another.
    pub fn one(id: &str, title: &str, options: Vec<Choice>, query: &Query) -> Control {
        let chosen = options.iter().find(|option| Some(option.value.as_str()) == query.choice(id)).or(options.first());
        let chosen = chosen.map(|option| option.value.clone()).into_iter().collect();
        let (id, title) = (id.to_owned(), title.to_owned());
        Control { id, title, control: ControlKind::One, options, unlisted: 0, chosen, placeholder: String::new() }
    }

    /// Text to type.
    pub fn text(id: &str, title: &str, placeholder: &str, query: &Query) -> Control {
        let chosen = query.choice(id).map(str::to_owned).into_iter().collect();
        let placeholder = placeholder.to_owned();
        Control { control: ControlKind::Text, chosen, placeholder, ..Control::one(id, title, Vec::new(), query) }
    }

    /// A number to type. Other text counts as no choice.
    pub fn number(id: &str, title: &str, placeholder: &str, query: &Query) -> Control {
        let mut control = Control { control: ControlKind::Number, ..Control::text(id, title, placeholder, query) };
        let plain = |text: &String| text.trim().trim_end_matches('%').trim().replace(',', ".");
        control.chosen = control.chosen.iter().map(plain).filter(|text| text.parse::<f64>().is_ok()).collect();
        control
    }

    /// A choice of several. It lists the chosen options, and the first of those that match the query's search.
    pub fn several(
        id: &str,
        title: &str,
        options: impl Iterator<Item = Choice>,
        chosen: &[String],
        query: &Query,
    ) -> Control {
        let search = query.choice(&format!("{id}.search")).unwrap_or_default().to_lowercase();
        let (mut listed, mut unlisted) = (Vec::new(), 0);
        for option in options {
            let matches = search.is_empty()
                || [&option.label, &option.group].iter().any(|text| text.to_lowercase().contains(&search));
            if chosen.contains(&option.value) || (matches && listed.len() < MAX_OPTIONS) {
                listed.push(option);
            } else if matches {
                unlisted += 1;
            }
        }
        // A chosen value that the range has none of stays listed, so that it can be unchosen.
        let missing: Vec<_> =
            chosen.iter().filter(|&value| listed.iter().all(|option| option.value != *value)).collect();
        listed.extend(missing.into_iter().map(|value| Choice::new(value, value)));
        let (id, title, chosen, placeholder) = (id.to_owned(), title.to_owned(), chosen.to_vec(), "All".to_owned());
        Control { id, title, control: ControlKind::Several, options: listed, unlisted, chosen, placeholder }
    }

    /// What the user reads for each value in force.
    pub fn chosen_labels(&self) -> impl Iterator<Item = &str> {
        self.chosen.iter().map(|value| {
            self.options.iter().find(|option| option.value == *value).map_or(value.as_str(), |option| &option.label)
        })
    }

    /// The title and the chosen values, for a saved report. `None` if nothing is chosen.
    pub fn in_words(&self) -> Option<String> {
        let labels = self.chosen_labels().collect::<Vec<_>>().join(", ");
        (!labels.is_empty()).then(|| format!("{}: {labels}", self.title))
    }

    /// The value of a choice of one.
    pub fn value(&self) -> &str {
        self.chosen.first().map_or("", String::as_str)
    }
}
