//! The controls with which the user groups and filters spans.

use itertools::Itertools;
use tracedrop_report::{Block, Choice, Control};
use tracedrop_trace::Ordered;

use crate::Context;
use crate::grouping::{ARGUMENT, Filter, GROUP_BY, KEEP, KEYS, LEAVE_OUT, VIEW, chosen_argument};

/// The controls, for every section that follows them.
pub fn controls(context: Context<'_>) -> Vec<Block> {
    let (options, query, sources) = (&context.analyzer.options, context.query, &context.trace.sources);
    let (producer, key) = (context.analyzer.producer(), options.key());
    let fixed = KEYS
        .iter()
        .filter(|&&(key, _)| key != "kind" || options.has_kinds())
        .map(|&(key, title)| Choice::new(key, title));
    let offered = sources.iter().flat_map(|source| &source.argument_keys).map(String::as_str);
    let keys = offered.chain(chosen_argument(query)).ordered_by_key(|key| (key.to_lowercase(), *key)).dedup();
    let choices = fixed.chain(keys.map(|key| Choice::new(format!("{ARGUMENT}{key}"), format!("Argument: {key}"))));
    let group_by =
        Control { chosen: vec![key.to_owned()], ..Control::one(GROUP_BY, "Group by", choices.collect(), query) };
    let views = |title| vec![Choice::new("producer", title), Choice::new("plain", "Plain")];
    let view = producer.map(|title| Control::one(VIEW, "View", views(title), query));
    let [keep, leave_out] = [(KEEP, "Keep"), (LEAVE_OUT, "Leave out")]
        .map(|(id, title)| Control::text(id, title, "text or /regex/", query));
    let controls = [group_by, keep, leave_out].into_iter().chain(view).map(Block::from);
    let is_unmatched = |text: &&String| {
        let (filter, trace) = (Filter::new(text, ""), context.trace);
        !trace.labels.all().iter().any(|label| filter.lets_pass(Default::default(), &trace.names[label.name]))
    };
    let odd = options.choices[2..].iter().filter(|text| !hint(text).is_empty()).filter(is_unmatched);
    let hints = odd.map(|text| Block::warning(format!("No name holds “{text}”.{}", hint(text))));
    controls.chain(options.filter.error.iter().map(Block::warning)).chain(hints).collect()
}

/// A sentence on why a text may match nothing, after a space. It is empty if the text looks as it was meant.
pub fn hint(text: &str) -> String {
    if text.trim() != text {
        " The text starts or ends with a space, which must match too.".to_owned()
    } else if !text.starts_with('/') && text.contains(['|', '^', '$', '*', '\\']) {
        format!(" For a regular expression, put the text between slashes: /{text}/.")
    } else {
        String::new()
    }
}
