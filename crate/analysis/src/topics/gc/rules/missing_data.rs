//! Does the log record pauses at all?

use tracedrop_report::{Finding, Link};
use tracedrop_trace::GcActivity;

use crate::Context;
use crate::rule::{Rule, Severity};
use crate::topics::gc::scope::Scope;
use crate::topics::gc::{SECTION, SUMMARY, missing_pauses};
use crate::wording::{percent, sum};

pub const NO_PAUSES: Rule = Rule::new("data.no_pauses", Severity::MissingData, no_pauses)
    .fires_when(|| "The log has no line for a pause, which does not mean that there was no pause.".to_owned());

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
