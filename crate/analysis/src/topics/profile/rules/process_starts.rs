//! Does the CPU time go to starting and ending processes? No function of any one program shows that.

use tracedrop_report::{Finding, Link, grouped};

use super::super::sentences::{whole, whole_percent};
use super::super::{SECTION, groups};
use super::{MIN_OTHER_SAMPLES, sampled_time};
use crate::Context;
use crate::blocks::samples::weights_by;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted};

const MIN_SHARE: f64 = 0.4;
const MIN_PROCESSES: usize = 20;
const KERNEL_FUNCTIONS: [&str; 5] = ["kernel_clone", "_do_fork", "do_execveat_common", "__do_execve_file", "do_exit"];

pub const RULE: Rule = Rule::new("profile.process_starts", Severity::ByCost, process_starts)
    .fires_when(|| {
        format!(
            "At least {} of the busy samples, and at least {MIN_OTHER_SAMPLES}, are in the dynamic loader or in the kernel's fork, exec \
             or exit. Those samples come from at least {MIN_PROCESSES} processes or threads.",
            percent(MIN_SHARE)
        )
    })
    .advising(&["Start fewer processes: give one process many inputs, or use a built-in of the shell or a library call."])
    .replacing(&["profile.lost_callers", "profile.no_names", "profile.hot_spot"]);

fn process_starts(context: Context<'_>) -> Option<Finding> {
    context.trace.sources.iter().any(|source| source.format == "perf-script").then_some(())?;
    let busy = sampled_time(context)?.busy();
    let inside = busy.tree.nodes_under(&|function| {
        let symbol = busy.tree.symbol(context.trace, function);
        symbol.module.contains("/ld-") || symbol.name.split('.').next().is_some_and(|it| KERNEL_FUNCTIONS.contains(&it))
    });
    let starts = busy.only(&|it| inside[it.node as usize]);
    let (share, processes) = (ratio(starts.weight(), busy.weight()), starts.thread_count());
    (share >= MIN_SHARE && processes >= MIN_PROCESSES && starts.count()? >= MIN_OTHER_SAMPLES).then_some(())?;
    let (name, weight) =
        weights_by(&starts, &|it| Some(context.trace.names[it.tag.thread].to_owned())).into_iter().next()?;
    let text = format!(
        "Creating processes, loading their libraries and ending them takes {} of {}. The samples catch {} processes at this, and there \
         may be many more. {} has {} of that time.",
        whole_percent(share),
        whole(&busy, ""),
        grouped(processes as i64),
        quoted(&name),
        whole_percent(ratio(weight, starts.weight()))
    );
    let link = Link::to(SECTION.id, groups::TABLE).choosing(groups::GROUP_BY, "thread");
    let finding = Finding::new("The time goes to starting many short processes.", text, link).warning();
    Some(finding.costing(share).with("share", share).with("name", name).with("processes", processes))
}
