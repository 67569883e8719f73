//! What is said of a trace that no rule can judge.

use tracedrop_report::{Finding, Link, counted};

use crate::Context;
use crate::derived::ASYNC;
use crate::producers::PY_SPY;
use crate::rule::{Rule, Severity};
use crate::wording::{quoted, sum};

pub const UNJUDGED: Rule = Rule::new("spans.unjudged", Severity::LastResort, |context| Some(unjudged(context)))
    .fires_when(|| {
        "No other rule gives a verdict, as in a trace that has only async spans or counters. The finding names the async \
         spans with the largest total, if there are any."
            .to_owned()
    });

pub const SAMPLED: Rule = Rule::new("data.sampled_spans", Severity::MissingData, sampled)
    .fires_when(|| "The trace is py-spy's Chrome JSON.".to_owned())
    .advising(&["Record with py-spy record -f speedscope, which keeps the samples."])
    .replacing(&["spans.most_time"]);

fn sampled(context: Context<'_>) -> Option<Finding> {
    let text = "py-spy keeps a span open until it next samples the span's thread, and it does not sample an idle thread. So a \
                span's time may be a wait that began after the span had ended.";
    let link = Link::to_section(super::SECTION.id);
    context
        .analyzer
        .has(&PY_SPY)
        .then(|| Finding::new("These spans do not tell work from waiting.", text.to_owned(), link).warning())
}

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
