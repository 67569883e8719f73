//! The rules about garbage collection, for every runtime. Each rule judges one run at a time.

mod failures;
mod go_cpu;
mod memory;
mod missing_data;
mod off_heap;
mod pauses;
mod subject;
mod triggers;
mod waits;

use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::Gauge;

use super::scope::{RUN, Scope, run_description};
use super::{SECTION, SUMMARY, joins, one_pause};
use crate::Context;
use crate::derived::GcTotals;
use crate::derived::gc_profile::Trigger;
use crate::derived::gc_profile::growth::MIN_BYTES;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, sum};
pub use subject::LEAST_COST;
use subject::{Subject, bytes, duration, pause_sentence};

pub const RULES: &[Rule] = &[
    missing_data::NO_PAUSES,
    memory::LEAK,
    memory::HEAP_FULL,
    memory::OUT_OF_MEMORY,
    off_heap::EXHAUSTED,
    off_heap::GROWTH,
    triggers::EXPLICIT,
    triggers::LARGE_OBJECTS,
    triggers::METASPACE,
    failures::FAILURE,
    waits::STALLS,
    waits::SAFEPOINTS,
    go_cpu::MEMORY_LIMIT,
    go_cpu::CPU_SHARE,
    pauses::TIME_PAUSED,
    joins::rules::STOLEN_TIME,
    joins::rules::SLOW_HEAP,
    pauses::WORST_PAUSE,
    waits::OFF_CPU,
    Rule::new("gc.healthy", Severity::AllClear, healthy)
        .fires_when(|| "The log records pauses, and no other rule warns.".to_owned())
        .showing(|context, _| {
            Some(Scope::of_findings(context)).filter(is_rising).and_then(|scope| super::charts::heap(&scope))
        }),
];

fn is_rising(scope: &Scope<'_>) -> bool {
    scope.runs.len() == 1 && scope.profile(&scope.totals()).kept_rise().is_some()
}

/// Whether the heap matters more than the pauses.
pub fn is_short_of_memory(scope: &Scope<'_>) -> bool {
    let [run] = scope.runs[..] else { return false };
    let subject = Subject { scope: Scope::of_run(scope.context, run), totals: scope.totals() };
    let profile = subject.profile();
    profile.leak.is_some()
        || profile.is_out_of_memory
        || memory::heap_full(&subject).or(go_cpu::memory_limit(&subject)).is_some()
}

fn healthy(context: Context<'_>) -> Option<Finding> {
    let scope = Scope::of_findings(context);
    let (totals, mut link) = (scope.totals(), Link::to(SECTION.id, SUMMARY));
    if !totals.logs_pauses {
        return None;
    }
    let worst = one_pause::worst_sentence(&scope, &totals);
    let text = if let [run] = scope.runs[..] {
        let which =
            scope.which_run().map(|it| format!("This is about {it} ({}). ", run_description(context.trace, run)));
        let stalls = scope.profile(&totals).stalls.recorded();
        let stalls =
            stalls.map(|it| format!(" Threads also stall for {} in all.", duration(it.sum))).unwrap_or_default();
        let lacks_pacing =
            scope.run(run).name == "Shenandoah" && scope.profile(&totals).gauge(Gauge::Pacing).count == 0;
        let stalls = stalls
            + if lacks_pacing {
                " The log does not show Shenandoah's pacing, which can stall threads. -Xlog:gc* records it."
            } else {
                ""
            };
        let (pauses, memory) = (pause_sentence(&scope, &totals), on_memory(&scope, &totals));
        format!("{}{pauses}{worst}{stalls}{memory}", which.unwrap_or_default())
    } else {
        link = link.choosing(RUN, "all");
        let is_mixed_up = scope.runs.iter().any(|&run| scope.run(run).is_mixed_up);
        let leak = if is_mixed_up { "" } else { "shows a leak or " };
        format!(
            "The {} runs together have {} of {} in all.{worst} No run {leak}pauses too much.",
            scope.runs.len(),
            counted(totals.count as u64, "pause"),
            sum(totals.paused)
        )
    };
    let title = match totals.share {
        _ if is_rising(&scope) => "The heap is still growing, but the log is too short to show a leak.",
        Some(share) if share < pauses::RAISED_SHARE => "Garbage collection is healthy.",
        Some(0.5..) if !scope.context.is_whole() => "The program is paused for most of this range.",
        Some(_) if totals.count < pauses::MIN_PAUSES && !scope.context.is_whole() => {
            "The range has too few pauses to judge."
        }
        Some(_) if totals.count < pauses::MIN_PAUSES => "The log has too few pauses to judge.",
        _ => "Garbage collection shows no clear problem.",
    };
    let longest = totals.quantiles.map(|it| it.max.0);
    let finding = Finding::new(title, text, link).with("total", totals.paused).with("count", totals.count);
    Some(finding.with("share", totals.share).with("longest", longest))
}

/// What the log does and does not show about the live heap.
fn on_memory(scope: &Scope<'_>, totals: &GcTotals) -> String {
    let profile = scope.profile(totals);
    let cpu = profile.gauge(Gauge::CpuPerProcessor).recorded().filter(|_| scope.length() > 0.0);
    let cpu = cpu.map(|cpu| format!(" The collector takes {} of the CPU.", percent(cpu.sum / scope.length())));
    let heap = match profile.floors[..] {
        _ if !scope.has_times() => " The log has no times, so it cannot show the share paused or a leak.".to_owned(),
        _ if scope.run(scope.runs[0]).is_mixed_up => String::new(),
        [.., last] if let Some(rise) = profile.kept_rise() => format!(
            " The heap after collections grows steadily from {} to {}. The last collection of the old generation leaves {}. \
             Record for longer to see whether the heap levels off.",
            bytes(rise.from.bytes.round()),
            bytes(rise.to.bytes),
            bytes(last.bytes)
        ),
        [] if !scope.context.is_whole() => {
            " The range has no collection of the old generation, so it cannot show a leak.".to_owned()
        }
        [] => " No collection of the old generation is logged, so a rising heap would not show a leak.".to_owned(),
        [first, _, _, .., last] => {
            // What the program builds as it starts is no growth.
            let early = profile.floors.iter().take_while(|it| it.time <= first.time + (last.time - first.time) / 6.0);
            let started = early.fold(0.0, |most, it| it.bytes.max(most));
            // Go logs whole MiB, so a small heap is logged as zero.
            let most = if profile.floors_hold_garbage { "no more than " } else { "" };
            let size =
                if last.bytes > 0.0 { format!("at {most}{}", bytes(last.bytes)) } else { "under 1 MiB".to_owned() };
            let trend = match last.bytes - started {
                ..MIN_BYTES => "It does not grow by much, so there is no sign of a leak",
                _ => "It has grown, but not steadily enough or for long enough to show a leak",
            };
            format!(" The live heap ends {size}. {trend}.")
        }
        _ => " The old generation was not collected often enough to rule out a leak.".to_owned(),
    };
    let lacks_young =
        scope.run(scope.runs[0]).runtime.title == "Node" && profile.group(Trigger::Young).collections == 0;
    let young = match lacks_young {
        true => {
            " The log has no young collection. If --trace-gc-ignore-scavenger hid them, the time paused is too low."
        }
        false => "",
    };
    cpu.unwrap_or_default() + &heap + young
}
