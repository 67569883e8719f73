//! The lines of the log that hold no part of a timed record.

use super::safepoint::STOPPED;
use super::stamp::stamp_text;
use crate::parse::scan::{Scan, find, last_word, starts};

pub const FLAGS: &str = "CommandLine flags: ";

/// The lines that are ignored on purpose, because they hold neither a pause nor the size of the whole heap. The JVM
/// indents most such lines. These are the starts of the others.
const IGNORED: &[&str] = &[
    // The banner.
    "Memory: ",
    "/proc/meminfo:",
    // -XX:+PrintHeapAtGC, and the summary at exit.
    "Heap",
    "{Heap ",
    "}",
    "No shared spaces",
    // -XX:+PrintTenuringDistribution.
    "Desired survivor size ",
    "- age ",
    // -XX:+PrintAdaptiveSizePolicy.
    "AdaptiveSize",
    "PSAdaptiveSize",
    "avg_survived",
    "[G1Ergonomics ",
    // -XX:+PrintGCApplicationConcurrentTime, which is the time between the safepoints.
    "Application time: ",
    // -XX:+PrintTLAB and -XX:PrintFLSStatistics.
    "TLAB",
    "Before GC",
    "After GC",
    "Statistics for ",
    "-----",
    "Total Free Space: ",
    "Max   Chunk Size: ",
    "Number of Blocks: ",
    "Av.  Block  Size: ",
    "Tree      Height: ",
    // Remarks of CMS.
    "CMS: ",
    "GC locker: ",
    // Shenandoah's decisions, and its statistics, which repeat its records.
    "Trigger: ",
    "Free: ",
    "Free headroom: ",
    "Evacuation Reserve: ",
    "Pacer for ",
    "Cancelling GC: ",
    "Concurrent ",
    "Pause ",
    "Pacing ",
    "All times are wall-clock",
    "Shenandoah ",
];

pub fn is_banner(line: &[u8]) -> bool {
    (starts(line, "OpenJDK ") || starts(line, "Java HotSpot(TM) ")) && find(line, " JRE (").is_some()
}

/// `2026-10-18 01:50:54 GC log file created gc.log.1`. The first file of a set has no such line.
pub fn opens_rotated_file(line: &[u8]) -> bool {
    starts(after_stamps(line), "GC log file created ")
}

pub fn is_ignored(line: &[u8]) -> bool {
    let text = after_stamps(line);
    starts(line, " ")
        || IGNORED.iter().any(|start| starts(line, start) || starts(text, start))
        || starts(text, "GC log ")
}

/// Whether `text` is no more than stamps, or the first words of a safepoint.
pub fn may_start_record(text: &[u8]) -> bool {
    stamp_text(&mut Scan(text)).len() == text.len() || STOPPED.as_bytes().starts_with(after_stamps(text))
}

fn after_stamps(line: &[u8]) -> &[u8] {
    let stamps = stamp_text(&mut Scan(line));
    &line[last_word(stamps).0.len()..]
}

/// The collector that the line of flags names. The JVM adds a flag for any default but Serial.
pub fn collector(flags: &[u8]) -> &'static str {
    let collectors = [
        ("+UseG1GC", "G1"),
        ("+UseConcMarkSweepGC", "CMS"),
        ("+UseShenandoahGC", "Shenandoah"),
        ("+UseParallelGC", "Parallel"),
        ("+UseParallelOldGC", "Parallel"),
        ("+UseParNewGC", "ParNew"),
    ];
    collectors.iter().find(|(flag, _)| find(flags, flag).is_some()).map_or("Serial", |&(_, name)| name)
}
