//! The samples by file, package, thread or label.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::{Choice, Column, Control, Table, Unit, cells};
use tracedrop_trace::{NameId, Ordered};

use crate::blocks::samples::{share, thread_name, weights_by};
use crate::derived::samples::{Picked, Selection, Sums};
use crate::producers::sampled::package;

pub const GROUP_BY: &str = "profile.group_by";
pub const TABLE: &str = "profile.groups";
pub const LABEL: &str = "label:";

const NOT_RECORDED: &str = "(not recorded)";
const MAX_KEYS: usize = 50;

pub fn label_keys<'a>(samples: &Selection<'a>) -> Vec<&'a str> {
    let names = &samples.context.trace.names;
    let keys = samples.stacks.iter().flat_map(|it| &it.tag.labels).map(|label| label.0).unique().take(MAX_KEYS);
    keys.map(|key: NameId| &names[key]).ordered_by_key(|&key| key).collect()
}

pub fn label(samples: &Selection<'_>, picked: &Picked<'_>, key: &str) -> Option<String> {
    let names = &samples.context.trace.names;
    picked.tag.labels.iter().find(|label| &names[label.0] == key).map(|label| names[label.1].to_owned())
}

pub fn control_and_table(samples: &Selection<'_>) -> (Control, Table) {
    let context = samples.context;
    let mut options = vec![Choice::new("package", "Package"), Choice::new("file", "File")];
    if samples.stacks.first().is_some_and(|it| thread_name(context, it).is_some()) {
        options.push(Choice::new("thread", "Thread"));
    }
    options.extend(label_keys(samples).iter().map(|key| Choice::new(format!("{LABEL}{key}"), format!("Label: {key}"))));
    let control = Control::one(GROUP_BY, "Group by", options, context.query);
    let by_tag = |name: &dyn Fn(&Picked<'_>) -> Option<String>| {
        let weights = weights_by(samples, &|picked| name(picked).or_else(|| Some(NOT_RECORDED.to_owned())));
        weights.into_iter().map(|(name, weight)| (name, Sums { self_weight: weight, total: weight })).collect_vec()
    };
    let is_of_code = matches!(control.value(), "package" | "file");
    let groups = match control.value() {
        by if is_of_code => by_code(samples, by == "package"),
        "thread" => by_tag(&|picked| thread_name(context, picked)),
        key => by_tag(&|picked| label(samples, picked, &key[LABEL.len()..])),
    };
    let (unit, whole, by) = (samples.measure.scale().unit, samples.weight(), control.chosen_labels().join(""));
    let columns = vec![
        Column::text("name", &by),
        Column::new("self", if is_of_code { "Self" } else { "Weight" }, unit),
        Column::new("self_share", "Share", Unit::Share),
        Column::new("total", "Total", unit).help("The weight of the stacks that hold any of the group's functions."),
        Column::new("total_share", "Total share", Unit::Share),
    ];
    let rows = groups.into_iter().filter(|(_, it)| it.total != 0).map(|(name, Sums { self_weight, total })| {
        cells![name, samples.cell(self_weight), share(self_weight, whole), samples.cell(total), share(total, whole)]
    });
    let table = Table::new(TABLE, "Groups", columns).with_rows(rows).ranked_by("self");
    (control, Table { rows_in_view: 8, ..table.without(if is_of_code { &[] } else { &["total", "total_share"] }) })
}

fn by_code(samples: &Selection<'_>, is_by_package: bool) -> Vec<(String, Sums)> {
    let (mut names, mut indices) = (Vec::new(), FxHashMap::default());
    let group = |function| {
        let symbol = samples.tree.symbol(samples.context.trace, function);
        let choices = [if is_by_package { package(symbol) } else { symbol.source_file() }, symbol.module];
        let name = choices.into_iter().find(|it| !it.is_empty()).unwrap_or(NOT_RECORDED);
        *indices.entry(name).or_insert_with(|| {
            names.push(name.to_owned());
            names.len() - 1
        })
    };
    let groups = (0..samples.tree.functions.len()).map(group).collect_vec();
    let sums = samples.by_key(names.len(), &|node| Some(groups[node.function as usize]));
    names.into_iter().zip(sums).collect()
}
