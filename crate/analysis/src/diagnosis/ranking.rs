//! Picks the verdict, and the few findings that are worth reading after it.

use tracedrop_report::{Finding, Tone};
use tracedrop_trace::Order;

use crate::Context;
use crate::rule::{Rule, Severity};
use crate::topic::Topic;

pub const MAX_AFTER_VERDICT: usize = 3;
/// A finding after the verdict must explain this share of the trace.
pub const MIN_COST: f64 = 0.05;
/// Problems lists the other kinds of loss.
const MAX_ON_DATA: usize = 2;

const INCOMPLETE: &str = " These figures cover only the data that was read.";
const INCOMPLETE_ALL_CLEAR: &str = "No problem shows in the part that was read.";

/// A finding with where it comes from.
pub struct Ranked {
    pub topic: &'static Topic,
    pub rule: &'static Rule,
    pub finding: Finding,
}

impl Ranked {
    pub fn is_on_data(&self) -> bool {
        self.rule.severity <= Severity::MissingData
    }

    fn is_warning(&self) -> bool {
        self.finding.tone == Tone::Warning
    }

    fn replaces(&self, other: &Ranked) -> bool {
        self.rule.replaces.contains(&other.rule.id) && (self.is_warning() || !other.is_warning())
    }

    fn has_subject_of(&self, other: &Ranked) -> bool {
        self.finding.figures.get("name").is_some_and(|name| other.finding.figures.get("name") == Some(name))
    }
}

/// The findings on data, then the verdict, then the others.
pub fn ranked(context: Context<'_>) -> Vec<Ranked> {
    let ask = |(topic, rule): (&'static Topic, &'static Rule)| {
        rule.findings(context).into_iter().map(move |finding| Ranked { topic, rule, finding })
    };
    let rules = context.analyzer.topics().flat_map(|topic| topic.rules.iter().map(move |rule| (topic, rule)));
    let rules: Vec<_> = rules.collect();
    let first_of = |severity| {
        let answers =
            rules.iter().filter(|(_, rule)| rule.severity == severity).map(|&it| (it.1, Vec::from_iter(ask(it))));
        let mut answers = answers.filter(|(rule, findings)| !(findings.is_empty() && (rule.may_yield)(context)));
        answers.next().map_or(Vec::new(), |(_, findings)| findings)
    };
    let usual = rules.iter().filter(|(_, rule)| !matches!(rule.severity, Severity::AllClear | Severity::LastResort));
    let mut all: Vec<_> = usual.copied().flat_map(ask).collect();
    let overruled = Vec::from_iter(all.iter().filter(|it| it.rule.overrules).flat_map(|it| it.rule.replaces));
    all.retain(|it| !overruled.contains(&&it.rule.id));
    // Only the most specific topic can call a trace healthy: the others have not checked what matters in it.
    if !all.iter().any(|it| it.is_warning() && !it.is_on_data()) {
        all.extend(first_of(Severity::AllClear));
    }
    if all.iter().all(|it| it.rule.severity == Severity::LostData) {
        all.extend(first_of(Severity::LastResort));
    }
    let mut chosen = choose(all);
    if chosen.first().is_some_and(|first| first.rule.severity == Severity::LostData) {
        chosen.iter_mut().filter(|it| !it.is_on_data()).for_each(mark_incomplete);
    }
    chosen
}

fn choose(mut all: Vec<Ranked>) -> Vec<Ranked> {
    let key = |it: &Ranked| (it.rule.severity, !it.is_warning());
    all.order_by(|a, b| key(a).cmp(&key(b)).then(b.finding.weight.total_cmp(&a.finding.weight)));
    // A cause takes the rank of its effect, since it explains what the effect costs.
    let mut at = 0;
    while at < all.len() {
        if let Some(cause) = (at + 1..all.len()).find(|&later| all[later].replaces(&all[at])) {
            let weight = all[at].finding.weight;
            all[at] = all.remove(cause);
            all[at].finding.weight = weight;
        } else {
            at += 1;
        }
    }
    let mut chosen: Vec<Ranked> = Vec::new();
    for mut next in all {
        let alike = chosen.iter().filter(|it| it.is_on_data() == next.is_on_data()).count();
        let is_wanted = match next.rule.severity {
            _ if chosen.iter().any(|it| it.replaces(&next) || it.has_subject_of(&next)) => false,
            Severity::LostData | Severity::MissingData => alike < MAX_ON_DATA,
            Severity::ByCost if alike > 0 && next.finding.weight < MIN_COST => false,
            _ => alike <= MAX_AFTER_VERDICT,
        };
        let weight = match next.rule.severity {
            Severity::LostData | Severity::MissingData => 2.0,
            Severity::Failure | Severity::AllClear => 1.0,
            Severity::ByCost | Severity::LastResort => next.finding.weight.min(1.0),
        };
        // The report promises findings in order of their weight.
        next.finding.weight = chosen.last().map_or(weight, |last| weight.min(last.finding.weight));
        if is_wanted {
            chosen.push(next);
        }
    }
    chosen
}

fn mark_incomplete(ranked: &mut Ranked) {
    ranked.finding.text += INCOMPLETE;
    if ranked.rule.severity == Severity::AllClear {
        ranked.finding.title = INCOMPLETE_ALL_CLEAR.to_owned();
    }
}
