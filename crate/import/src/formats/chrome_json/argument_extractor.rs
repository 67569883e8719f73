//! Keeps the few arguments that were asked for, and notes which others there are.

use itertools::Itertools;
use tracedrop_trace::{Argument, FileOffset, Fragment, LabelId, NameId};

use super::script_events::{CodeWriter, ScriptEvent};
use crate::Options;
use crate::parse::argument_keys::KeySampler;
use crate::parse::json::{Kind, Value, paths};
use crate::parse::scan::starts;

#[derive(Default)]
pub struct ArgumentExtractor {
    /// The keys that are kept for each category.
    wanted: Vec<(NameId, Vec<&'static str>)>,
    all_wanted: Vec<&'static str>,
    chosen: Option<String>,
    keys: KeySampler,
    /// For each label that has had arguments, whether any of them is wanted.
    labels: Vec<Option<bool>>,
    /// For the same labels, what their events say about a script, and their category's position in `wanted`.
    uses: Vec<(Option<ScriptEvent>, Option<usize>)>,
    code_writer: CodeWriter,
}

/// The event that arguments are of.
#[derive(Clone, Copy)]
pub struct Owner {
    pub label: LabelId,
    pub file_offset: FileOffset,
    /// An end often omits the category that its begin has.
    pub any_category: bool,
}

impl ArgumentExtractor {
    pub fn new(options: &Options, fragment: &mut Fragment) -> ArgumentExtractor {
        let keys = |category| options.wanted.iter().filter(move |it| it.category == category).map(|it| it.key);
        let categories = options.wanted.iter().map(|wanted| wanted.category).unique();
        let wanted = categories.map(|category| (fragment.names.intern(category), keys(category).collect())).collect();
        let all_wanted = options.wanted.iter().map(|wanted| wanted.key).collect();
        ArgumentExtractor { wanted, all_wanted, chosen: options.argument.clone(), ..ArgumentExtractor::default() }
    }

    /// Whether [`ArgumentExtractor::keep`] would do anything.
    #[inline]
    pub fn is_interested(&self, arguments: Value<'_>, owner: Owner) -> bool {
        let is_unwanted = self.labels.get(owner.label.index()) == Some(&Some(false));
        !arguments.is_absent() && (!is_unwanted || owner.any_category || KeySampler::is_due(owner.file_offset))
    }

    /// Notes that the label has had arguments.
    pub fn meet(&mut self, label: LabelId, fragment: &Fragment) {
        self.labels.resize(self.labels.len().max(label.index() + 1), None);
        if self.labels[label.index()].is_none() {
            let (category, script_event) = (fragment.labels[label].category, ScriptEvent::of(label, fragment));
            let wanted = self.wanted.iter().position(|wanted| wanted.0 == category);
            self.labels[label.index()] = Some(self.chosen.is_some() || wanted.is_some() || script_event.is_some());
            self.uses.resize(self.labels.len(), (None, None));
            self.uses[label.index()] = (script_event, wanted);
        }
    }

    /// Whether the arguments of a label that has been met are a whole CPU profile.
    #[inline]
    pub fn holds_profile(&self, label: LabelId) -> bool {
        matches!(self.uses[label.index()].0, Some(ScriptEvent::Profile))
    }

    /// Whether any argument was kept.
    #[inline]
    pub fn keep(&mut self, arguments: Value<'_>, owner: Owner, fragment: &mut Fragment) -> bool {
        self.is_interested(arguments, owner) && self.look_into(arguments, owner, fragment)
    }

    #[inline(never)]
    fn look_into(&mut self, arguments: Value<'_>, owner: Owner, fragment: &mut Fragment) -> bool {
        self.meet(owner.label, fragment);
        if self.keys.takes(owner.label, owner.file_offset) {
            paths::for_each(arguments, &mut |key, _| KeySampler::note(key, fragment));
        }
        let chosen = self.chosen.as_ref().and_then(|path| paths::find(arguments, path.as_bytes()));
        if let Some(value) = chosen {
            let text = Argument::Text(fragment.names.intern_bytes(&value.text()));
            fragment.arguments.add(Argument::CHOSEN, owner.file_offset, text);
        }
        let script_event = self.uses[owner.label.index()].0;
        let code = script_event.and_then(|event| event.keep(arguments, owner, &mut self.code_writer, fragment));
        self.keep_wanted(arguments, owner, fragment) || chosen.is_some() || code.is_some()
    }

    #[inline]
    fn keep_wanted(&self, arguments: Value<'_>, owner: Owner, fragment: &mut Fragment) -> bool {
        let wanted = match self.uses[owner.label.index()].1 {
            _ if owner.any_category => &self.all_wanted,
            Some(position) => &self.wanted[position].1,
            None => return false,
        };
        let mut kept = 0;
        for (key, value) in arguments.members().filter(|(_, value)| !value.is_absent()) {
            let Some(key) = wanted.iter().find(|known| known.len() == key.len() && starts(&key, known)) else {
                continue;
            };
            let argument = match value.number().filter(|_| value.kind == Kind::Word) {
                Some(number) => Argument::Number(number),
                None if value.is_string() => Argument::Text(fragment.names.intern_bytes(&value.text())),
                None => Argument::Json(fragment.names.intern_bytes(value.bytes)),
            };
            fragment.arguments.add(key, owner.file_offset, argument);
            kept += 1;
            if kept == wanted.len() {
                break;
            }
        }
        kept > 0
    }
}
