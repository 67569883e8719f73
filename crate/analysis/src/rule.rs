//! A rule looks for one cause in a trace.

use tracedrop_report::{Chart, Finding, Table};

use crate::Context;

/// Looks for one cause in a trace.
pub struct Rule {
    /// The `rule` of its findings.
    pub id: &'static str,
    pub severity: Severity,
    check: Check,
    /// The next steps. A finding gets the first, unless its rule picks another, such as that for one runtime.
    pub advice: &'static [&'static str],
    /// The ids of the rules whose findings would only repeat this rule's finding, or state its effect.
    pub replaces: &'static [&'static str],
    /// Whether even a plain finding of this rule replaces their warnings, because it shows that those would mislead.
    pub overrules: bool,
    /// Whether the next topic's all-clear is asked if this all-clear has nothing to say.
    pub may_yield: fn(Context<'_>) -> bool,
    /// The chart that shows a finding of this rule in the Summary.
    pub chart: fn(Context<'_>, &Finding) -> Option<Chart>,
    /// The Summary's key figures for a finding of this rule, where the topic's own are about something else.
    pub figures: fn(Context<'_>, &Finding) -> Option<Table>,
    /// The rule's condition for the manual. The page leaves it out to stay small.
    #[cfg(not(target_family = "wasm"))]
    pub condition: fn() -> String,
}

/// How a rule's findings rank. The variants come in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Data was recorded and then lost, which may be the cause of every other finding.
    LostData,
    /// Data that a topic needs was not recorded. The ids of these rules and of those on lost data start with `data.`.
    MissingData,
    /// The program failed, or is on its way to failing, however little time that took.
    Failure,
    /// Calls the trace healthy, and says what was checked. It is asked only if no other rule warns.
    AllClear,
    /// Warnings come before plain findings, and both rank by their [cost](Finding::costing).
    ByCost,
    /// Says why there is no diagnosis. It is asked only if no other rule gives a verdict or says that data is missing.
    LastResort,
}

enum Check {
    Once(fn(Context<'_>) -> Option<Finding>),
    Many(fn(Context<'_>) -> Vec<Finding>),
}

impl Rule {
    pub const fn new(id: &'static str, severity: Severity, check: fn(Context<'_>) -> Option<Finding>) -> Rule {
        Rule::with_check(id, severity, Check::Once(check))
    }

    /// A rule that may fire several times.
    pub const fn many(id: &'static str, severity: Severity, check: fn(Context<'_>) -> Vec<Finding>) -> Rule {
        Rule::with_check(id, severity, Check::Many(check))
    }

    const fn with_check(id: &'static str, severity: Severity, check: Check) -> Rule {
        Rule {
            id,
            severity,
            check,
            advice: &[],
            replaces: &[],
            overrules: false,
            may_yield: |_| false,
            chart: |_, _| None,
            figures: |_, _| None,
            #[cfg(not(target_family = "wasm"))]
            condition: String::new,
        }
    }

    /// Says in whole sentences when the rule fires. Format the rule's own constants into them.
    #[cfg_attr(target_family = "wasm", expect(unused_variables))]
    pub const fn fires_when(self, condition: fn() -> String) -> Rule {
        Rule {
            #[cfg(not(target_family = "wasm"))]
            condition,
            ..self
        }
    }

    pub const fn advising(self, advice: &'static [&'static str]) -> Rule {
        Rule { advice, ..self }
    }

    pub const fn replacing(self, replaces: &'static [&'static str]) -> Rule {
        Rule { replaces, ..self }
    }

    pub const fn overruling(self, replaces: &'static [&'static str]) -> Rule {
        Rule { replaces, overrules: true, ..self }
    }

    pub const fn yielding(self) -> Rule {
        self.yielding_if(|_| true)
    }

    pub const fn yielding_if(self, may_yield: fn(Context<'_>) -> bool) -> Rule {
        Rule { may_yield, ..self }
    }

    pub const fn showing(self, chart: fn(Context<'_>, &Finding) -> Option<Chart>) -> Rule {
        Rule { chart, ..self }
    }

    pub const fn with_figures(self, figures: fn(Context<'_>, &Finding) -> Option<Table>) -> Rule {
        Rule { figures, ..self }
    }

    pub fn findings(&self, context: Context<'_>) -> Vec<Finding> {
        let mut findings = match self.check {
            Check::Once(check) => check(context).into_iter().collect(),
            Check::Many(check) => check(context),
        };
        for finding in &mut findings {
            finding.rule = self.id.to_owned();
            match &finding.advice {
                Some(advice) => debug_assert!(self.advice.contains(&advice.as_str()), "{} must list {advice}", self.id),
                None => finding.advice = self.advice.first().map(|&advice| advice.to_owned()),
            }
        }
        findings
    }
}
