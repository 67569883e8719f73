//! An endpoint's requests by whatever the user groups spans by, such as a tenant or a host.

use itertools::Itertools;
use tracedrop_report::{Column, Table, cells};
use tracedrop_trace::Nanos;

use crate::Context;
use crate::derived::requests::{Group, has_failed};
use crate::grouping::{WITHOUT_ARGUMENT, chosen_argument};
use crate::producers::Role;
use crate::stats::Quantiles;

/// `None` if the user has neither grouped nor filtered the spans.
pub fn table(context: Context<'_>, group: &Group) -> Option<Table> {
    let (trace, options) = (context.trace, &context.analyzer.options);
    let grouping = (!options.keeps_names()).then(|| context.grouping())?;
    let groups = grouping.on(trace.track_of(trace.requests.all[*group.requests.first()?].root()));
    // For each of the user's groups: the lengths of the requests that have it, how many failed, and its time on their paths.
    let mut rows = vec![(Vec::<Nanos>::new(), 0u64, 0i128); grouping.groups.len()];
    // An attribute is seldom on all spans of a request, and the request is without it only if none of them has it.
    let is_by_attribute = chosen_argument(context.query).is_some();
    let lacking = grouping.groups.iter().position(|it| is_by_attribute && &*it.name == WITHOUT_ARGUMENT);
    group.for_each_path(trace, &mut |path| {
        let indexes = path.spans().map(|(id, span, _)| groups.index(id, span)).unique().collect_vec();
        let counts = |&index: &usize| Some(index) != lacking || indexes.len() == 1;
        for index in indexes.iter().copied().filter(counts) {
            rows[index].0.push(group.lengths[path.rank]);
            rows[index].1 += u64::from(has_failed(trace, path.request));
        }
        let times = path.spans().map(|(id, span, time)| (groups.index(id, span), time));
        times.filter(|it| counts(&it.0)).for_each(|(index, time)| rows[index].2 += i128::from(time));
    });
    let columns = vec![
        Column::text("name", options.noun()),
        Column::time("time", "On the path").help("The time of its spans on the critical paths of these requests."),
        Column::count("count", "Requests").help("The requests that have at least one of its spans."),
        Column::time("total", "Total of requests").help("The sum of the durations of those requests."),
        Column::count("failed", "Failed"),
        Column::time("median", "Median request"),
        Column::time("max", "Slowest request"),
    ];
    let rows = grouping.groups.iter().zip(rows).filter(|(group, _)| group.role != Role::LeftOut);
    let rows = rows.filter_map(|(group, (mut lengths, failed, time))| {
        let Quantiles { median, max, .. } = Quantiles::of(&mut lengths)?;
        let total: i128 = lengths.iter().map(|length| i128::from(length.0)).sum();
        Some(cells![&*group.name, time, lengths.len(), total, failed, median.0, max.0])
    });
    let table = Table::new("requests.by_group", "Requests by the chosen grouping", columns)
        .with_rows(rows)
        .ranked_by(if is_by_attribute { "total" } else { "time" });
    Some(table.described("The other tables and the findings ignore the grouping and the filters."))
}
