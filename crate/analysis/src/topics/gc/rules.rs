//! What the pauses come to, in sentences.

use std::cmp::Reverse;

use tracedrop_report::{Finding, Link, Tone, counted};
use tracedrop_trace::{GcActivity, GcPhase, Nanos};

use super::scope::{RUN, Scope, run_description};
use super::{ANALYSIS, SUMMARY, log_times, missing_pauses, one_pause, tables};
use crate::Context;
use crate::derived::gc_totals::{self, GcTotals};
use crate::wording::{percent, precise_time, quoted, sum, time};

const ALARMING_SHARE: f64 = 0.1;

/// Two shares that differ by less than this are not worth telling apart.
const NOTABLE_DIFFERENCE: f64 = 0.02;

pub fn findings(context: Context<'_>) -> Vec<Finding> {
    let scope = Scope::of_findings(context);
    let totals = scope.totals();
    let missing = missing_pauses(&scope, &totals).map(|text| finding(text, 1.0, Tone::Warning));
    let all = [
        missing,
        if scope.overlaps { time_paused_side_by_side(&scope, &totals) } else { time_paused(&scope, &totals) },
        worst_pause(&scope, &totals),
        off_cpu(&totals),
        stalls(&scope, &totals),
    ];
    all.into_iter().flatten().collect()
}

fn finding(text: String, weight: f64, tone: Tone) -> Finding {
    Finding { text, weight, tone, link: Link::to(ANALYSIS.id, SUMMARY) }
}

fn time_paused(scope: &Scope<'_>, totals: &GcTotals) -> Option<Finding> {
    totals.quantiles?;
    let amount = format!("{} in {}", sum(totals.paused), counted(totals.count as u64, "pause"));
    let program = match (scope.which_run(), scope.runs.len()) {
        (Some(which), _) => format!("{which} ({})", run_description(scope.context.trace, scope.runs[0])),
        (None, 1) => "the program".to_owned(),
        (None, count) => format!("the program's {count} runs"),
    };
    let Some(share) = totals.share else {
        return Some(finding(format!("GC stops {program} for {amount}."), 0.99, Tone::Plain));
    };
    let between = totals.share_between.filter(|between| between - share >= NOTABLE_DIFFERENCE);
    let between = between.map(|between| format!(" From the first pause to the last it is {}.", percent(between)));
    let whole = if scope.context.range == scope.context.trace.range() { "recording" } else { "range" };
    let text =
        format!("GC stops {program} for {} of the {whole}: {amount}.{}", percent(share), between.unwrap_or_default());
    Some(finding(text, 0.99, if share >= ALARMING_SHARE { Tone::Warning } else { Tone::Plain }))
}

/// Processes that run at the same time have no share in common, so this names the one that paused most.
fn time_paused_side_by_side(scope: &Scope<'_>, totals: &GcTotals) -> Option<Finding> {
    let most = scope.runs.iter().copied().min_by_key(|&run| Reverse(gc_totals::time_paused(scope.run(run))))?;
    let alone = Scope::of_run(scope.context, most);
    let all = format!(
        "All {} runs together pause for {} in {}.",
        scope.runs.len(),
        sum(totals.paused),
        counted(totals.count as u64, "pause")
    );
    let Some(own) = time_paused(&alone, &alone.totals()) else {
        return totals.quantiles.map(|_| finding(all, 0.99, Tone::Plain));
    };
    let tone = if totals.share >= Some(ALARMING_SHARE) { Tone::Warning } else { own.tone };
    Some(Finding { text: format!("{} {all}", own.text), tone, ..own })
}

fn worst_pause(scope: &Scope<'_>, totals: &GcTotals) -> Option<Finding> {
    let pause = scope.event_at(totals.worst?)?;
    let cpu = pause.event.cpu.get().map(|cpu| format!(", with {} of CPU", time(Nanos(cpu))));
    let phases = one_pause::outermost(scope, &one_pause::phases_of(scope, pause));
    let phase = phases
        .into_iter()
        .max_by_key(|phase| phase.elapsed())
        .map(|phase| format!(" {} takes {}.", quoted(GcPhase::name_in(scope.text(phase.path))), time(phase.elapsed())));
    let (title, length) = (one_pause::title(scope, pause), precise_time(pause.event.duration));
    let when = log_times::phrase(scope.run(pause.run), pause.event).map(|when| format!(", {when}")).unwrap_or_default();
    let text =
        format!("The worst pause is {title}: {length}{}{when}.{}", cpu.unwrap_or_default(), phase.unwrap_or_default());
    let (link, control) = one_pause::link();
    let link = if scope.overlaps { link.choosing(RUN, (pause.run + 1).to_string()) } else { link };
    Some(Finding { link: link.choosing(control, one_pause::key(scope, pause)), ..finding(text, 0.98, Tone::Plain) })
}

fn off_cpu(totals: &GcTotals) -> Option<Finding> {
    let cpu = totals.cpu.filter(|cpu| cpu.is_mostly_off_cpu())?;
    let text = format!(
        "Pauses are mostly spent off the CPU: {} of them used {} of CPU time. Look for a busy machine, a CPU limit or swapping.",
        sum(cpu.elapsed),
        sum(cpu.on_cpu),
    );
    Some(finding(text, 0.97, Tone::Warning))
}

fn stalls(scope: &Scope<'_>, totals: &GcTotals) -> Option<Finding> {
    let stalls = totals.has_stalls.then(|| scope.events(GcActivity::Stall))?;
    let (longest, total) =
        (one_pause::longest(stalls.clone())?, stalls.clone().map(|it| i128::from(it.time_inside().0)).sum());
    let text = format!(
        "Threads wait for the collector outside its pauses: {} in {}, the longest {}.",
        sum(total),
        counted(stalls.count() as u64, "stall"),
        time(longest.event.duration),
    );
    let link = Link::to(ANALYSIS.id, tables::STALLS);
    (total > totals.paused).then_some(Finding { text, weight: 0.995, tone: Tone::Warning, link })
}
