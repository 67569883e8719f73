//! Does the program read one large file again and again?

use std::path::Path;

use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::CallKind;

use super::storms::MIN_COST;
use super::tables::REPEATS;
use super::waits::MIN_SECONDS;
use super::{SECTION, place};
use crate::Context;
use crate::derived::{CallTotals, Cause, WallClock};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, sum, thread_label};

const MIN_OPENS: u64 = 20;

pub const RULE: Rule = Rule::new("calls.rereads", Severity::ByCost, rereads)
    .fires_when(|| {
        format!(
            "One thread opens one file at least {MIN_OPENS} times, and the reads of that file hold {} of the wall clock and at least {MIN_SECONDS} s.",
            percent(MIN_COST)
        )
    })
    .advising(&["If the thread reads the same bytes each time, read the file once and keep the result."])
    .replacing(replaced!["calls.slow_call", "calls.repeated_lookups"]);

fn rereads(context: Context<'_>) -> Option<Finding> {
    let (trace, totals, clock) = (context.trace, CallTotals::of(context), WallClock::of(context));
    let mut reads =
        clock.parts.iter().take_while(|part| clock.share(part.time) >= MIN_COST).filter(|part| {
            part.cause == Cause::SlowCall && part.calls.is_some_and(|calls| calls.kind == CallKind::Read)
        });
    let (part, opens) = reads.find_map(|part| {
        // A read names its file by the whole path, and an open names it as the program gave it.
        let is_file = |path: &str| Path::new(&trace.names[part.target()]).ends_with(path.trim_start_matches("./"));
        let own = totals.repeats.iter().filter(|it| it.thread == part.thread && is_file(&trace.names[it.path]));
        Some((part, own.map(|it| it.opens).max().filter(|&opens| opens >= MIN_OPENS)?))
    })?;
    let share = clock.share(part.time);
    let text = format!(
        "{} opens the same{}, {}. The reads of that file take {}, which is {} of the wall clock.",
        thread_label(trace, trace.track(part.thread)),
        place(trace, "file,", part.target()),
        counted(opens, "time"),
        sum(part.time),
        percent(share)
    );
    let finding = Finding::new("The same file is read over and over.", text, Link::to(SECTION.id, REPEATS));
    let finding = finding.warning().costing(share).with("path", &trace.names[part.target()]).with("count", opens);
    (trace.io[clock.log].has_times && part.time as f64 >= MIN_SECONDS * 1e9).then_some(finding)
}
