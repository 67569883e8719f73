//! ninja first runs the generator if its manifest is out of date, and then starts its clock again for the build.

use tracedrop_trace::{FileOffset, Names, Nanos, TimeRange};

use super::runs::{CLOCK_SLACK, Entry, Log};

const MANIFEST: &str = "build.ninja";
/// ninja loads even a large manifest within this time.
const MAX_RELOAD: i64 = 5_000_000_000;

/// A run of the generator, such as CMake.
pub struct Regeneration {
    entry: Entry,
    /// Where the next line of another command is.
    next: Option<FileOffset>,
}

/// Takes the generator's lines out of the log, unless it has no others. The result is in the order of the file.
pub fn take_all(log: &mut Log, names: &Names) -> Vec<Regeneration> {
    let (mut all, mut others) = (Vec::new(), Vec::<Entry>::new());
    for lines in log.entries.chunk_by(|a, b| (a.range, a.command) == (b.range, b.command)) {
        match lines.iter().find(|it| &names[it.output] == MANIFEST) {
            // Run by hand, CMake gives each of the old lines the new time of its own file.
            Some(&entry) if lines.iter().all(|it| it.modified == entry.modified) => {
                all.push(Regeneration { entry, next: None })
            }
            Some(_) => {}
            None => {
                if let Some(last) = all.last_mut() {
                    last.next.get_or_insert(lines[0].file_offset);
                }
                others.extend(lines);
            }
        }
    }
    if others.is_empty() {
        return Vec::new();
    }
    log.entries = others;
    all
}

/// A build with the generator's run before it, if it had one, and how far that has moved the build's own steps.
pub fn joined(all: &[Regeneration], build: &[Entry]) -> (Vec<Entry>, Nanos) {
    let first = build.iter().map(|it| it.file_offset).min();
    let before = all.get(all.partition_point(|it| it.next.is_some() && it.next < first)).filter(|it| it.next == first);
    let is_just_before = |generator: &Entry| {
        let wait = Log::earliest_start(build).map(|start| start.saturating_sub(generator.modified));
        wait.is_some_and(|wait| wait <= MAX_RELOAD)
            && build.iter().any(|it| it.latest_start() >= generator.modified.saturating_sub(CLOCK_SLACK))
    };
    let Some(generator) = before.map(|it| it.entry).filter(is_just_before) else {
        return (build.to_vec(), Nanos::ZERO);
    };
    let shift = generator.range.end;
    let moved = build
        .iter()
        .map(|it| Entry { range: TimeRange { start: it.range.start + shift, end: it.range.end + shift }, ..*it });
    ([generator].into_iter().chain(moved).collect(), shift)
}
