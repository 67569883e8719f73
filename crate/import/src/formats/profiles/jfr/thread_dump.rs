//! The threads that a JVM's thread dump shows as stuck. A wait that never ends has no event of its own.

use tracedrop_trace::{Function, MeasureKind, MeasureUnit, NameId, Names, Nanos, SampleTag};

use crate::formats::profiles::builder::{ProfileBuilder, Sample};

const DEADLOCK: &str = "Java stack information for the threads listed above:";

pub struct ThreadDump {
    pub time: Nanos,
    pub text: String,
}

impl ThreadDump {
    /// The dump lists all threads, and then once more the threads of each deadlock.
    pub fn record(&self, pid: NameId, profile: &mut ProfileBuilder, names: &mut Names) {
        for (position, part) in self.text.split(DEADLOCK).enumerate() {
            let is_deadlock = position > 0;
            for (thread, lines) in part.split("\n\"").filter_map(|thread| thread.split_once('"')) {
                let is_stuck = is_deadlock || (lines.lines().any(is_at_lock) && !thread.starts_with("JFR "));
                let calls = lines.lines().filter_map(|line| line.strip_prefix("\tat ")?.split_once('('));
                let Some((_, place)) = calls.clone().next().filter(|_| is_stuck) else { continue };
                let line = place.rsplit_once(':').and_then(|it| it.1.trim_end_matches(')').parse().ok()).unwrap_or(0);
                let function =
                    |(name, _)| profile.function(Function { name: names.intern(name), ..Function::default() });
                let functions: Vec<_> = calls.rev().map(function).collect();
                let frame = profile.stack(functions.into_iter(), names);
                let tag = profile.tag(SampleTag { pid, thread: names.intern(thread), ..SampleTag::default() });
                let name = names.intern(if is_deadlock { "deadlocked" } else { "blocked" });
                let measure = profile.measure(name, MeasureUnit::Count, MeasureKind::Resting);
                profile.add(measure, Sample { frame, line, tag, weight: 1, count: 1, time: Some(self.time) });
            }
        }
    }
}

fn is_at_lock(line: &str) -> bool {
    line.contains("State: BLOCKED") || (line.contains("- parking to wait for") && line.contains("locks.Reentrant"))
}
