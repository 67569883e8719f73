//! Does a JVM spend its time in many short reads, writes or syncs? Each is too short for an event, but they have native samples.

use tracedrop_report::{Finding, counted};

use super::super::hot_spot::hot_spots;
use super::super::sentences::whole_percent;
use super::{MIN_OTHER_SAMPLES, MIN_WARNING_SHARE, chart, figures, on_function};
use crate::Context;
use crate::blocks::samples::sampling_period;
use crate::derived::samples::Selection;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted};

const MIN_SHARE: f64 = 0.2;
/// Each kind of call, with parts of the names of the JDK's methods that make it.
const CALLS: [(&str, &[&str]); 3] = [
    ("syncs to disk", &[".force0", "FileDescriptor.sync"]),
    (
        "writes to files",
        &["FileOutputStream.write", "RandomAccessFile.write", "FileDispatcherImpl.write", "FileDispatcherImpl.pwrite"],
    ),
    ("reads of single bytes", &["FileInputStream.read0", "RandomAccessFile.read0"]),
];
const ADVICE: [&str; 3] = [
    "Sync once per batch, not once per record.",
    "If the writes are small, put a BufferedOutputStream in front, and do not flush after each record.",
    "Put a BufferedInputStream in front, or read into an array.",
];

pub const RULE: Rule = Rule::new("profile.file_calls", Severity::ByCost, file_calls)
    .fires_when(|| format!(
        "One function of a JVM has at least {MIN_OTHER_SAMPLES} native samples in writes to files, in syncs or in reads of single bytes, and they stand for {} of the \
         recording. From {} on this is a warning.",
        percent(MIN_SHARE), percent(MIN_WARNING_SHARE)
    ))
    .advising(&ADVICE)
    .showing(chart)
    .with_figures(figures);

pub fn file_calls(context: Context<'_>) -> Option<Finding> {
    let all = Selection::named(context, "native")?;
    let spots = CALLS.iter().zip(ADVICE).filter_map(|(&(what, methods), advice)| {
        let inside = all.under(&|name| methods.iter().any(|method| name.contains(method)));
        Some((hot_spots(&inside, 1).pop()?, what, advice))
    });
    let (spot, what, advice) = spots.max_by_key(|it| it.0.charged)?;
    let share = context.share(spot.charged * i128::from(sampling_period(context, all.measure)?.0)).min(1.0);
    (share >= MIN_SHARE && spot.charged >= MIN_OTHER_SAMPLES.into()).then_some(())?;
    let name = quoted(all.name(spot.function));
    let text = format!(
        "{name} has {} in {what}. The recorder samples only one thread in native code at a time, so that stands for at \
         least {} of the recording.",
        counted(spot.charged as u64, "sample"),
        whole_percent(share)
    );
    let finding = on_function(&all, &spot, format!("{name} spends much of the time in {what}."), text).advising(advice);
    Some(finding.costing(share).with("share", share).warning_if(share >= MIN_WARNING_SHARE))
}
