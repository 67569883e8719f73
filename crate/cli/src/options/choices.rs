//! The options that set the page's controls.

use std::collections::BTreeSet;

use tracedrop_engine::{GROUP_BY, KEEP, LEAVE_OUT, chosen_argument, grouping_named};
use tracedrop_report::{Control, Query, Report};
use tracedrop_trace::ARCHITECTURES;

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct Choices {
    /// Group spans by kind, name, folded, category, thread, process, file, or an argument's key such as data.url
    #[arg(long, value_name = "KEY", value_parser = |word: &str| Ok::<_, String>(grouping_named(word)))]
    pub group_by: Option<String>,
    /// Keep only the spans whose name or group has this text, or matches this /regular expression/
    #[arg(long, value_name = "TEXT", value_parser = parse_filter)]
    keep: Option<String>,
    /// Leave such spans out
    #[arg(long, value_name = "TEXT", value_parser = parse_filter)]
    leave_out: Option<String>,
    /// Set one of the page's controls; may be repeated
    #[arg(long, value_name = "CONTROL=VALUE", value_parser = parse_setting)]
    set: Vec<(String, String)>,
}

fn parse_filter(text: &str) -> Result<String, String> {
    tracedrop_engine::filter_error(text).map_or_else(|| Ok(text.to_owned()), Err)
}

fn parse_setting(text: &str) -> Result<(String, String), &'static str> {
    let (control, value) = text.split_once('=').ok_or("expected a control's id, =, and a value")?;
    Ok((control.to_owned(), value.to_owned()))
}

impl Choices {
    pub fn query(&self) -> Query {
        let named = [(GROUP_BY, &self.group_by), (KEEP, &self.keep), (LEAVE_OUT, &self.leave_out)];
        let named = named.into_iter().filter_map(|(control, value)| Some((control.to_owned(), value.clone()?)));
        let mut query = Query::default();
        for (control, value) in named.chain(self.set.clone()) {
            query.choices.entry(control).or_default().push(value);
        }
        query
    }

    /// Whether the spans are grouped or filtered, so that their table is the one that is wanted.
    pub fn is_grouped_or_filtered(&self) -> bool {
        self.group_by.is_some() || self.keep.is_some() || self.leave_out.is_some()
    }

    /// Whether the report shows every control that is set.
    pub fn are_shown_in(&self, report: &Report) -> bool {
        self.settings().all(|(id, _)| report.controls().any(|control| control.id == *id))
    }

    /// A detail and a comparison's row are opened by links, and have no controls.
    fn settings(&self) -> impl Iterator<Item = &(String, String)> {
        let is_linked =
            |id: &str| id.starts_with("detail.") || ["compare.table", "compare.row", "timeline.area"].contains(&id);
        self.set.iter().filter(move |(id, _)| !is_linked(id))
    }

    /// Refuses choices that took no effect. `others` are the controls of the sections that the report leaves out.
    /// `keys` has the arguments of each input that lacks the chosen argument.
    pub fn check(&self, report: &Report, others: &[Control], keys: &[Option<BTreeSet<String>>]) -> Result<(), Failure> {
        // The only spans of a JFR file are its GC pauses.
        if (report.source.is_profile || report.source.format == "jfr") && self.is_grouped_or_filtered() {
            let text = "--keep, --leave-out and --group-by apply to spans, and not to the samples of a profile.";
            return Err(Failure::Usage(text.to_owned()));
        }
        if let Some(key) = chosen_argument(&self.query()).filter(|_| keys.iter().all(Option::is_some)) {
            let keys: BTreeSet<_> = keys.iter().flatten().flatten().map(String::as_str).collect();
            return Err(Failure::no_such("argument", key, keys.into_iter()));
        }
        let controls = report.controls().chain(others);
        for (id, value) in self.settings() {
            let Some(control) = controls.clone().find(|control| control.id == *id) else {
                // The architecture names the calls in every section, but only one section shows its control.
                if id == "io.architecture" && ARCHITECTURES.contains(&value.as_str()) {
                    continue;
                }
                let known: BTreeSet<_> = controls.map(|control| control.id.as_str()).collect();
                return Err(Failure::no_such("control", id, known.into_iter()));
            };
            if !control.chosen.contains(value) {
                let known = control.options.iter().map(|option| option.value.as_str());
                return Err(Failure::no_such("choice", value, known));
            }
        }
        Ok(())
    }
}
