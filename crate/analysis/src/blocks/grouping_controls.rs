//! The controls with which the user groups and filters spans.

use itertools::Itertools;
use tracedrop_report::{Block, Choice, Control};
use tracedrop_trace::Ordered;

use crate::Context;
use crate::grouping::{ARGUMENT, GROUP_BY, KEEP, KEYS, LEAVE_OUT, VIEW, chosen_argument};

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
    controls.chain(options.filter.error.iter().map(Block::warning)).collect()
}

/// Tells a section without those controls that a filter is in force.
pub fn reminder(context: Context<'_>) -> Option<Block> {
    let [_, _, keep, leave_out] = &context.analyzer.options.choices;
    let parts = [("keeps", keep), ("leaves out", leave_out)].into_iter().filter(|(_, text)| !text.is_empty());
    let text = parts.map(|(verb, text)| format!("{verb} “{text}”")).join(" and ");
    let clear = tracedrop_report::Link::default().choosing(KEEP, "").choosing(LEAVE_OUT, "");
    (!text.is_empty()).then(|| Block::action(format!("Clear the filter, which {text}"), clear))
}
