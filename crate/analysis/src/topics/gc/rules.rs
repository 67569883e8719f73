//! The rules about garbage collection, for every runtime.

use std::cmp::Reverse;

use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{GcActivity, GcEvent, GcPhase, Nanos};

use super::scope::{RUN, Scope, run_description};
use super::{SECTION, SUMMARY, joins, log_times, missing_pauses, one_pause, tables};
use crate::derived::GcTotals;
use crate::derived::gc_totals::{self};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, precise_time, quoted, sum, time};

const ALARMING_SHARE: f64 = 0.1;

/// Two shares that differ by less than this are not worth telling apart.
const NOTABLE_DIFFERENCE: f64 = 0.02;

/// A rule about the runs that findings cover.
macro_rules! of_runs {
    ($check:ident) => {
        |context| {
            let scope = Scope::of_findings(context);
            $check(&scope, &scope.totals())
        }
    };
}

pub const RULES: &[Rule] = &[
    Rule::new("data.no_pauses", Severity::MissingData, of_runs!(no_pauses)),
    Rule::new("gc.stalls", Severity::Failure, of_runs!(stalls)),
    Rule::new("gc.time_paused", Severity::ByCost, of_runs!(time_paused)),
    Rule::new("gc.worst_pause", Severity::ByCost, of_runs!(worst_pause)),
    Rule::new("joins.longest_phase", Severity::ByCost, joins::rules::longest_phase),
    Rule::new("joins.stolen_time", Severity::ByCost, joins::rules::stolen_time),
    Rule::new("gc.off_cpu", Severity::ByCost, of_runs!(off_cpu)),
];

fn finding(text: String) -> Finding {
    Finding::new("", text, Link::to(SECTION.id, SUMMARY))
}

fn no_pauses(scope: &Scope<'_>, totals: &GcTotals) -> Option<Finding> {
    Some(finding(missing_pauses(scope, totals)?).warning())
}

fn time_paused(scope: &Scope<'_>, totals: &GcTotals) -> Option<Finding> {
    totals.quantiles?;
    if !scope.overlaps {
        return share_paused(scope, totals);
    }
    // Processes that run at the same time have no share in common, so the one that paused most is named.
    let most = scope.runs.iter().copied().min_by_key(|&run| Reverse(gc_totals::time_paused(scope.run(run))))?;
    let all = format!("All {} runs together pause for {}.", scope.runs.len(), amount(totals));
    let alone = Scope::of_run(scope.context, most);
    let finding = match share_paused(&alone, &alone.totals()) {
        Some(own) => {
            Finding { text: format!("{} {all}", own.text), ..own }.warning_if(totals.share >= Some(ALARMING_SHARE))
        }
        None => finding(all),
    };
    Some(finding.with("run", most + 1).with("total_of_all_runs", totals.paused))
}

fn amount(totals: &GcTotals) -> String {
    format!("{} in {}", sum(totals.paused), counted(totals.count as u64, "pause"))
}

fn share_paused(scope: &Scope<'_>, totals: &GcTotals) -> Option<Finding> {
    totals.quantiles?;
    let program = match (scope.which_run(), scope.runs.len()) {
        (Some(which), _) => format!("{which} ({})", run_description(scope.context.trace, scope.runs[0])),
        (None, 1) => "the program".to_owned(),
        (None, count) => format!("the program's {count} runs"),
    };
    let whole = if scope.context.is_whole() { "recording" } else { "range" };
    let share = totals.share.map(|share| format!("{} of the {whole}: ", percent(share))).unwrap_or_default();
    let mut text = format!("GC stops {program} for {share}{}.", amount(totals));
    if let Some((share, between)) = totals.share.zip(totals.share_between)
        && between - share >= NOTABLE_DIFFERENCE
    {
        text += &format!(" From the first pause to the last it is {}.", percent(between));
    }
    let finding = finding(text).warning_if(totals.share >= Some(ALARMING_SHARE));
    Some(finding.with("total", totals.paused).with("count", totals.count).with("share", totals.share))
}

fn worst_pause(scope: &Scope<'_>, totals: &GcTotals) -> Option<Finding> {
    let pause = scope.event_at(totals.worst?)?;
    let GcEvent { number, duration, cpu, .. } = *pause.event;
    let mut text = format!("The worst pause is {}: {}", one_pause::title(scope, pause), precise_time(duration));
    text.extend(cpu.get().map(|cpu| format!(", with {} of CPU", time(Nanos(cpu)))));
    text.extend(log_times::phrase(scope.run(pause.run), pause.event).map(|when| format!(", {when}")));
    text += ".";
    let phases = one_pause::outermost(scope, &one_pause::phases_of(scope, pause));
    if let Some(phase) = phases.into_iter().max_by_key(|phase| phase.elapsed()) {
        text += &format!(" {} takes {}.", quoted(GcPhase::name_in(scope.text(phase.path))), time(phase.elapsed()));
    }
    let (link, control) = one_pause::link();
    let link = if scope.overlaps { link.choosing(RUN, (pause.run + 1).to_string()) } else { link };
    let finding = Finding::new("", text, link.choosing(control, one_pause::key(scope, pause)));
    Some(finding.with("run", pause.run + 1).with("number", number).with("pause", duration.0).with("cpu", cpu.get()))
}

fn off_cpu(_: &Scope<'_>, totals: &GcTotals) -> Option<Finding> {
    let cpu = totals.cpu.filter(|cpu| cpu.is_mostly_off_cpu())?;
    let used = format!("{} of them used {} of CPU time", sum(cpu.elapsed), sum(cpu.on_cpu));
    let text =
        format!("Pauses are mostly spent off the CPU: {used}. Look for a busy machine, a CPU limit or swapping.");
    Some(finding(text).warning().with("elapsed", cpu.elapsed).with("cpu", cpu.on_cpu))
}

fn stalls(scope: &Scope<'_>, totals: &GcTotals) -> Option<Finding> {
    let stalls = totals.has_stalls.then(|| scope.events(GcActivity::Stall))?;
    let (longest, total) =
        (one_pause::longest(stalls.clone())?, stalls.clone().map(|it| i128::from(it.time_inside().0)).sum());
    let amount = format!("{} in {}", sum(total), counted(stalls.count() as u64, "stall"));
    let text = format!(
        "Threads wait for the collector outside its pauses: {amount}, the longest {}.",
        time(longest.event.duration)
    );
    (total > totals.paused)
        .then(|| Finding::new("", text, Link::to(SECTION.id, tables::STALLS)).warning().with("total", total))
}
