//! Does a one-off start-up dwarf the steady state?

use tracedrop_report::Finding;

use super::Program;
use super::program::{calls, lasting};
use crate::Context;
use crate::derived::call_sites::{Site, median_duration};
use crate::producers::has_word;
use crate::rule::{Rule, Severity};
use crate::wording::percent;

const MIN_TOTAL: f64 = 250e6;
const MIN_SHARE: f64 = 0.6;
const MIN_STEADY_CALLS: usize = 10;
const START_UP_WORDS: &str =
    "init initialize initialise setup startup start boot warm warmup load import compile connect build";

pub const START_UP: Rule = Rule::new("spans.start_up", Severity::ByCost, start_up)
    .fires_when(|| {
        format!(
            "Imports, or one call with a word such as init or load in its name, take {} and {} of the range. Then \
             {MIN_STEADY_CALLS} or more calls of another function follow.",
            lasting(MIN_TOTAL),
            percent(MIN_SHARE)
        )
    })
    .advising(&[
        "Do this work lazily, cache its result, or keep the process running. Choose a later range to see the steady \
         state.",
    ])
    .replacing(&["threads.low_parallelism", "spans.untraced"]);

fn start_up(context: Context<'_>) -> Option<Finding> {
    let (program, spans) = (&Program::of(context)?, &context.trace.spans);
    let steady_after = |site: &Site| {
        let end = spans.get(site.longest.1).end();
        let is_steady = |it: &&Site| {
            it.count >= MIN_STEADY_CALLS
                && !it.sample.is_empty()
                && it.sample.iter().all(|&call| spans.get(call).start >= end)
        };
        program.all().iter().filter(|it| !program.is_library(it)).find(is_steady)
    };
    let is_set_up = |site: &&Site| {
        program.is_import(site)
            || site.count == 1 && !program.is_library(site) && has_word(program.name(site.callee), START_UP_WORDS)
    };
    let mut sites = program.large(MIN_SHARE).into_iter().filter(is_set_up).filter(|site| site.total >= MIN_TOTAL);
    let (site, steady) = sites.find_map(|site| Some((site, steady_after(site)?)))?;
    let inside =
        program.inside(site.longest.1).filter(|inside| inside.hottest().is_some_and(|it| it.callee != site.callee));
    let inside = inside.map(|inside| inside.mostly("the start-up"));
    let inside = inside.or_else(|| program.about_longest(site).map(|about| format!(" The slowest is {about}.")));
    let share = program.share(site.total).min(1.0);
    let text = format!(
        "A one-off start-up in {} takes {}, {} of {}.{} In the steady state, the {} of {} take a median of {}.",
        program.callee(site),
        lasting(site.total),
        percent(share),
        program.whole(),
        inside.unwrap_or_default(),
        calls(steady.count),
        program.callee(steady),
        lasting(median_duration(context, &steady.sample)),
    );
    let finding = program.finding(site, "Start-up takes most of the time.".to_owned(), text);
    Some(finding.warning().costing(share).with("total", site.total as i128))
}
