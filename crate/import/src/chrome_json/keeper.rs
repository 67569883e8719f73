//! Keeps the few arguments that were asked for, and notes which others there are.

use tracedrop_trace::{Argument, Fragment, LabelId, NameId, Place};

use super::arguments;
use super::event::Event;
use crate::Options;
use crate::json::Kind;

/// Keys are noted from the first event of each label, and from one in this many others.
const SAMPLE_INTERVAL: u64 = 1021;
const MOST_SAMPLED_LABELS: usize = 10_000;
const MOST_KEYS: usize = 200;
const LONGEST_KEY: usize = 200;

pub struct Keeper {
    /// Each key with the category that it is kept for.
    wanted: Vec<(NameId, &'static str)>,
    chosen: Option<String>,
    sampled_labels: usize,
    until_sample: u64,
}

impl Keeper {
    pub fn new(options: &Options, fragment: &mut Fragment) -> Keeper {
        let wanted = options.wanted.iter().map(|wanted| (fragment.names.intern(wanted.category), wanted.key)).collect();
        Keeper { wanted, chosen: options.argument.clone(), sampled_labels: 0, until_sample: SAMPLE_INTERVAL }
    }

    /// Whether any was kept.
    #[inline]
    pub fn keep(&mut self, event: &Event<'_>, label: LabelId, place: Place, fragment: &mut Fragment) -> bool {
        if event.args.is_absent() {
            return false;
        }
        self.until_sample -= 1;
        if self.until_sample == 0 || (self.sampled_labels..MOST_SAMPLED_LABELS).contains(&label.index()) {
            self.sample(event, label, fragment);
        }
        let chosen = self.chosen.as_ref().and_then(|path| arguments::find(event.args, path.as_bytes()));
        if let Some(value) = chosen {
            fragment.arguments.add(Argument::CHOSEN, place, Argument::Text(fragment.names.intern_bytes(&value.text())));
        }
        self.keep_wanted(event, label, place, fragment) || chosen.is_some()
    }

    #[cold]
    fn sample(&mut self, event: &Event<'_>, label: LabelId, fragment: &mut Fragment) {
        (self.until_sample, self.sampled_labels) = (SAMPLE_INTERVAL, self.sampled_labels.max(label.index() + 1));
        let keys = &mut fragment.source.argument_keys;
        arguments::for_each(event.args, &mut |key, _| {
            if keys.len() < MOST_KEYS && key.len() <= LONGEST_KEY {
                keys.insert(key);
            }
        });
    }

    #[inline]
    fn keep_wanted(&self, event: &Event<'_>, label: LabelId, place: Place, fragment: &mut Fragment) -> bool {
        let category = fragment.labels[label].category;
        // An end often omits the category that its begin has.
        let any_category = event.cat.is_absent() && event.ph.bytes == b"E";
        let mut wanted = self.wanted.iter().filter(|&&(known, _)| known == category || any_category).peekable();
        if wanted.peek().is_none() {
            return false;
        }
        let mut kept = false;
        for (key, value) in event.args.members().filter(|(_, value)| !value.is_absent()) {
            let Some(&(_, key)) = wanted.clone().find(|(_, known)| *known.as_bytes() == *key) else { continue };
            let argument = match value.number().filter(|_| value.kind == Kind::Word) {
                Some(number) => Argument::Number(number),
                None if value.is_string() => Argument::Text(fragment.names.intern_bytes(&value.text())),
                None => Argument::Json(fragment.names.intern_bytes(value.bytes)),
            };
            fragment.arguments.add(key, place, argument);
            kept = true;
        }
        kept
    }
}
