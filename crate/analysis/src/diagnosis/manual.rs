//! The manual's page of rules. A test of the engine holds `docs/rules.md` to it.
//!
//! A unit test would need every topic, so the whole crate would be compiled twice.

use std::fmt::Write;

use itertools::Itertools;

use super::ranking::{MAX_AFTER_VERDICT, MIN_COST};
use crate::rule::{Rule, Severity};
use crate::topics::TOPICS;
use crate::wording::percent;

fn rules() -> impl Iterator<Item = &'static Rule> {
    TOPICS.iter().flat_map(|topic| topic.rules)
}

/// The page, as Markdown.
pub fn page() -> Result<String, std::fmt::Error> {
    let mut page = format!(
        "# Rules

<!-- Written from the rules by `WRITE_RULES=1 cargo test --test engine manual`. -->

A rule looks for one cause in the chosen range of a trace. Its finding has a title, the evidence, a next step and a link
to the figures. The Summary shows the findings in this order:

1. Findings about lost or missing data. Their ids start with `data.`.
2. Failures, such as a program that ran out of memory.
3. Other warnings, by cost. The cost is the share of the wall clock, the CPU or the memory that the finding explains.
4. The all-clear of the trace's own topic, if nothing warns. It says what was checked.
5. Plain findings, by cost.

The first finding after those about data is the verdict. At most {MAX_AFTER_VERDICT} findings follow the verdict, and each must cost at
least {}. A finding is left out if it has the same subject as an earlier one, or if another finding names its cause.
",
        percent(MIN_COST)
    );
    for topic in TOPICS.iter().filter(|topic| !topic.rules.is_empty()) {
        writeln!(page, "\n## {}", topic.sections[0].title)?;
        for rule in topic.rules {
            let rank = match rule.severity {
                Severity::Failure => " This is a failure.",
                Severity::AllClear => " This is the all-clear.",
                _ => "",
            };
            writeln!(page, "\n### `{}`\n\n{}{rank}", rule.id, markdown(&(rule.condition)()))?;
            if !rule.replaces.is_empty() {
                writeln!(page, "\nIt replaces {}.", rule.replaces.iter().map(|id| format!("`{id}`")).join(", "))?;
            }
            match rule.advice {
                [] => {}
                [only] => writeln!(page, "\n**What to do:** {}", markdown(only))?,
                cases => {
                    writeln!(page, "\n**What to do** is one of these, according to the trace:\n")?;
                    cases.iter().try_for_each(|advice| writeln!(page, "- {}", markdown(advice)))?;
                }
            }
        }
    }
    Ok(page)
}

/// Advice is plain text, and flags such as `-Xlog:gc*` hold markup.
fn markdown(text: &str) -> String {
    text.replace('*', "\\*").replace('<', "\\<")
}

/// What is wrong with the rules' ids and conditions, one sentence per fault.
pub fn faults() -> Vec<String> {
    let mut faults =
        rules().map(|rule| rule.id).duplicates().map(|id| format!("Two rules have the id {id}.")).collect_vec();
    for rule @ Rule { id, .. } in rules() {
        if !(rule.condition)().ends_with('.') {
            faults.push(format!("{id} needs a condition in whole sentences."));
        }
        if id.starts_with("data.") != (rule.severity <= Severity::MissingData) {
            faults.push(format!("{id} must start with `data.` exactly if it is about lost or missing data."));
        }
        let unknown = rule.replaces.iter().filter(|replaced| rules().all(|other| other.id != **replaced));
        faults.extend(unknown.map(|replaced| format!("{id} replaces {replaced}, which is no rule.")));
    }
    faults
}
