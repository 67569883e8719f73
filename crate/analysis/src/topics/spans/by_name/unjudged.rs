//! What is said of a trace that no rule can judge.

use tracedrop_report::{Finding, Link, counted};

use crate::Context;
use crate::derived::ASYNC;
use crate::rule::{Rule, Severity};
use crate::wording::{quoted, sum};

pub const UNJUDGED: Rule = Rule::new("spans.unjudged", Severity::LastResort, |context| Some(unjudged(context)))
    .fires_when(|| {
        "No other rule gives a verdict, as in a trace that has only async spans or counters. The finding names the async \
         spans with the largest total, if there are any."
            .to_owned()
    });

fn unjudged(context: Context<'_>) -> Finding {
    let rows = ASYNC.sums(context);
    match rows.top(|it| it.total) {
        Some((_, group, stats)) => {
            let (name, spans) = (quoted(&group.name), counted(stats.count as u64, "span"));
            let text = format!(
                "{name} is open for {} in {spans}. An async span may be work or a wait, so no rule judges it.",
                sum(stats.total)
            );
            Finding::new(format!("{name} is open longest."), text, ASYNC.link(group))
                .with("name", &*group.name)
                .with("total", stats.total)
        }
        None => {
            let text = "No rule found enough to measure in this range. This does not mean that the program is healthy.";
            Finding::new(
                "There is too little here for a diagnosis.",
                text.to_owned(),
                Link::to_section(super::SECTION.id),
            )
        }
    }
}
