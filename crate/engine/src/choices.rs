//! The user's choices: in words, and as far as a link may hold them.

use std::collections::BTreeMap;

use tracedrop_analysis::{GROUP_BY, KEEP, LEAVE_OUT};
use tracedrop_report::view::Chip;
use tracedrop_report::{Query, shortened};

/// The controls whose choice changes the findings or several sections, each with its title.
const NAMED: [(&str, &str); 14] = [
    (KEEP, "Keep"),
    (LEAVE_OUT, "Leave out"),
    (GROUP_BY, "Group by"),
    ("spans.view", "View"),
    ("gc.run", "GC run"),
    ("mpi.log", "MPI log"),
    ("mpi.rank", "Rank"),
    ("mpi.states", "States"),
    ("profile.measure", "Measure"),
    ("profile.thread", "Sampled threads"),
    ("requests.group", "Endpoint"),
    ("build.number", "Build"),
    ("completions.of", "Completions of"),
    ("timeline.threads", "Threads on the timeline"),
];

/// The controls whose options are tracedrop's own words.
const WORDED: &str = "spans.group_by spans.view detail.table flame.direction flame.source flame.frames completions.of \
    throughput.split timeline.highlight joins.kind profile.group_by io.architecture gc.mode compare.baseline \
    compare.table runs.reading runs.purpose";
/// The controls whose values are numbers and ids, among the words of [`AROUND_NUMBERS`].
const NUMBERED: &str = "detail.span timeline.span timeline.area timeline.threads timeline.collapsed timeline.pinned \
    flame.focus compare.focus path.of gc.run gc.pause joins.gc joins.least_percent joins.max_heaps joins.worst_rows \
    joins.stolen_rows mpi.log mpi.rank build.number request.number bigslice.invocation cumulative.threads io.series";
const AROUND_NUMBERS: &str = "all async at down g i read span thread u up write";
/// The measures of profiles that tracedrop, Go and perf name. Any other name may be private.
const USUAL_MEASURES: &str = "alloc alloc_objects alloc_space alloc_tlab branch-misses bytes cache-misses contention \
    contentions context-switches cpu cpu-clock cpu_time cycles delay file_force file_read file_write gc_pause goroutine \
    inuse_objects inuse_space instructions lock_park managed monitor_enter monitor_wait native page-faults park pinned \
    samples sleep socket_read socket_write task-clock time wall";

/// Whether a choice of this control has an effect outside the section that shows the control.
pub fn is_shared(control: &str) -> bool {
    NAMED.iter().any(|&(named, _)| named == control)
}

/// The choices that must be named wherever their figures go.
pub fn chips(query: &Query) -> Vec<Chip> {
    let chip = |&(control, title): &(&str, &str)| {
        let values: Vec<_> = query.chosen(control)?.iter().map(String::as_str).filter(|it| !it.is_empty()).collect();
        let text = values.join(", ");
        let text = if control == GROUP_BY { text.strip_prefix("arg:").unwrap_or(&text) } else { &text };
        (!text.is_empty())
            .then(|| Chip { control: control.to_owned(), text: format!("{title}: {}", shortened(text, 200)) })
    };
    NAMED.iter().filter_map(chip).collect()
}

pub fn in_words(query: &Query) -> Vec<String> {
    chips(query).into_iter().map(|chip| chip.text).collect()
}

/// The choices without text from the trace. A control that is not listed here stays out of links.
pub fn for_link(query: &Query) -> BTreeMap<String, Vec<String>> {
    let lists = |list: &str, word: &str| list.split_whitespace().any(|known| known == word);
    let is_safe = |control: &str, value: &str| {
        let mut words = value.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
        let is_numbered = lists(NUMBERED, control) && words.all(|word| lists(AROUND_NUMBERS, word));
        // A trace may give a thread any text as its id, such as a host's address.
        let is_numbered = is_numbered && value.split('/').all(|part| part.matches('.').count() < 2);
        let is_worded = (lists(WORDED, control) && !value.starts_with("arg:"))
            || (control == "profile.measure" && lists(USUAL_MEASURES, value));
        !value.is_empty() && (is_numbered || is_worded)
    };
    let safe = query.choices.iter().filter(|(control, values)| values.iter().all(|value| is_safe(control, value)));
    safe.filter(|(_, values)| !values.is_empty()).map(|(control, values)| (control.clone(), values.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_holds_a_measure_only_if_its_name_is_a_usual_one() {
        for (measure, is_held) in [("alloc_space", true), ("monitor_enter", true), ("acme_orders", false)] {
            let choices = BTreeMap::from([("profile.measure".to_owned(), vec![measure.to_owned()])]);
            assert_eq!(for_link(&Query { choices: choices.clone(), ..Query::default() }) == choices, is_held);
        }
    }
}
