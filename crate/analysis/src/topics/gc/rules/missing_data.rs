//! Does the log lack lines that every figure needs?

use tracedrop_report::{Finding, Link, counted, grouped};
use tracedrop_trace::GcActivity;

use super::subject::{Subject, gravest, warning};
use crate::Context;
use crate::rule::{Rule, Severity};
use crate::topics::gc::scope::Scope;
use crate::topics::gc::{SECTION, SUMMARY, missing_pauses};
use crate::wording::{percent, sum};

/// A concurrent cycle takes a number and may log no pause, so up to half of the numbers can be missing.
const MAX_LOGGED_SHARE: f64 = 1.0 / 3.0;
const MIN_NUMBERS: u32 = 20;

pub const NO_PAUSES: Rule = Rule::new("data.no_pauses", Severity::MissingData, no_pauses)
    .fires_when(|| "The log has no line for a pause, which does not mean that there was no pause.".to_owned());

pub const FILTERED: Rule = Rule::new("data.filtered_log", Severity::MissingData, |context| gravest(context, filtered))
    .fires_when(|| {
        format!(
            "The numbers of a run's collections span at least {MIN_NUMBERS}, and the log has under {} of these collections.",
            percent(MAX_LOGGED_SHARE)
        )
    })
    .advising(&["Open the whole log, and not only the lines that a filter such as grep has kept."])
    .replacing(&["gc.healthy"]);

fn no_pauses(context: Context<'_>) -> Option<Finding> {
    let scope = Scope::of_findings(context);
    let mut text = missing_pauses(&scope, &scope.totals())?;
    let stopped: i128 = scope.events(GcActivity::Safepoint).map(|it| i128::from(it.time_inside().0)).sum();
    if stopped > 0 {
        text += &format!(" Safepoints, which hold the pauses, stop the program for {}", sum(stopped));
        text += &if scope.length() > 0.0 {
            format!(", {} of the time.", percent(stopped as f64 / scope.length()))
        } else {
            ".".to_owned()
        };
    }
    Some(Finding::new("The log does not record pauses.", text, Link::to(SECTION.id, SUMMARY)).warning())
}

fn filtered(subject: &Subject<'_>) -> Option<Finding> {
    let (run, (logged, numbers)) = (subject.run(), subject.profile().numbers);
    let (first, last) = numbers.filter(|_| run.gaps.is_empty() && !run.is_mixed_up && run.boundary.is_some())?;
    let spanned = (last - first).saturating_add(1);
    (spanned >= MIN_NUMBERS && f64::from(logged) < MAX_LOGGED_SHARE * f64::from(spanned)).then_some(())?;
    let text = format!(
        "From GC {first} to GC {last}, the log has only {} of {}. So the time paused and the allocation rate are too low.",
        grouped(logged.into()),
        counted(spanned.into(), "collection")
    );
    Some(
        warning("The log lacks most of its collections.", text, SUMMARY, 1.0)
            .with("logged", logged)
            .with("count", spanned),
    )
}
