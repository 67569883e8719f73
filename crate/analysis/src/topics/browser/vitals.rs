//! Does a page paint late, respond late, or move its content?

use tracedrop_report::{Cell, Column, Finding, Unit};
use tracedrop_trace::Nanos;

use super::long_tasks::link;
use super::page_load::slow_request_sentence;
use crate::Context;
use crate::derived::main_threads::Runtime;
use crate::derived::network::Network;
use crate::rule::{Rule, Severity};
use crate::wording::time;

/// The limits of a good page, as the Core Web Vitals set them.
const MAX_PAINT: Nanos = Nanos(2_500_000_000);
const MAX_INTERACTION: Nanos = Nanos(200_000_000);
const MAX_SHIFT: f64 = 0.1;
/// A shift takes no time, so it follows the findings that do.
const COST_OF_SHIFTS: f64 = 0.05;

pub const SLOW_LOAD: Rule = Rule::new("browser.slow_load", Severity::ByCost, slow_load)
    .fires_when(|| {
        format!("A page's largest contentful paint comes over {} after its navigation, and no other rule warns.", time(MAX_PAINT))
    })
    .advising(&["Put the main content into the HTML, or find the timer or the request that it waits for. The timeline shows what runs just before the paint."])
    .replacing(&["spans.most_time"]);

pub const SLOW_INTERACTION: Rule = Rule::new("browser.slow_interaction", Severity::ByCost, slow_interaction)
    .fires_when(|| format!("A click or a key press takes over {} until the next paint, and no other rule warns.", time(MAX_INTERACTION)))
    .advising(&["Show a response first, and do the rest of the work in later tasks. If the handlers are short, the timeline shows what delays them or the paint."])
    .replacing(&["spans.most_time"]);

pub const LAYOUT_SHIFT: Rule = Rule::new("browser.layout_shift", Severity::ByCost, layout_shift)
    .fires_when(|| format!("A page's cumulative layout shift is over {MAX_SHIFT}."))
    .advising(&["Reserve the space of images, ads and late content, as with width and height or min-height."])
    .replacing(&["spans.most_time"]);

/// The key figures that the trace has.
pub fn figures(context: Context<'_>) -> Vec<(Column, Cell)> {
    let network = Network::of(context);
    let paints = network.load.into_iter().flat_map(|load| {
        let paints = [
            ("first_paint", "First contentful paint", load.first_paint),
            ("largest_paint", "Largest contentful paint", load.largest_paint),
        ];
        paints.into_iter().filter_map(move |(id, title, time)| {
            let column =
                Column::time(id, title).help("The time from the navigation, in the slowest page load of the range.");
            Some((column, (time? - load.start).0.into()))
        })
    });
    let shift = Column::new("layout_shift", "Cumulative layout shift", Unit::Number);
    let help = "The time from a click or a key press until the next paint.";
    let interaction = Column::time("interaction", "Slowest interaction").help(help);
    let interaction = network.interaction.map(|(range, _)| (interaction, range.length().0.into()));
    paints.chain(network.shift.map(|(score, _)| (shift, score.into()))).chain(interaction).collect()
}

/// It has no cost, so any finding on a cause takes its place.
fn slow_load(context: Context<'_>) -> Option<Finding> {
    let length = Some(Network::of(context).load?.range().length()).filter(|&length| length > MAX_PAINT)?;
    let text = format!(
        "The page's content is painted {} after the navigation, and a good page needs at most {}.{}",
        time(length),
        time(MAX_PAINT),
        slow_request_sentence(context).unwrap_or_default()
    );
    let finding = Finding::new("The page shows its content late.", text, link(Runtime::Page, "totals"));
    Some(finding.warning().costing(0.0).with("time", length.0))
}

/// It has no cost either.
fn slow_interaction(context: Context<'_>) -> Option<Finding> {
    let (range, handlers) = Network::of(context).interaction.filter(|it| it.0.length() > MAX_INTERACTION)?;
    let text = format!(
        "The slowest click or key press takes {} until the next paint, and a good page needs at most {}. Its handlers \
         take {}. It comes {} after the start of the trace.",
        time(range.length()),
        time(MAX_INTERACTION),
        time(handlers),
        time(range.start)
    );
    let finding = Finding::new("The page responds late to an input.", text, link(Runtime::Page, "totals"));
    Some(finding.warning().costing(0.0).with("time", range.length().0).with("handlers", handlers.0))
}

fn layout_shift(context: Context<'_>) -> Option<Finding> {
    let (score, start) = Network::of(context).shift.filter(|&(score, _)| score > MAX_SHIFT)?;
    let text = format!(
        "The cumulative layout shift is {score:.3}, and a good page has at most {MAX_SHIFT}. These shifts begin {} after the start of the trace.",
        time(start)
    );
    let finding = Finding::new("The page's content moves while it is on screen.", text, link(Runtime::Page, "totals"));
    Some(finding.warning().costing(COST_OF_SHIFTS).with("score", score))
}
