//! Says where each thread comes from, and which thread the program began with.

use tracedrop_trace::{Fragment, NameId, ThreadLife, TimeRange};

use super::Recorder;
use super::threads::Thread;

/// Other signals may be how the user ends a recording.
const CRASH_SIGNALS: [&str; 5] = ["SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE"];

impl Recorder {
    /// Ends the calls that are still open, and lists the threads.
    pub(super) fn finish_lives(&mut self, fragment: &mut Fragment) {
        let whole = fragment.source.extent.filter(|_| self.log.has_times).unwrap_or_default();
        for thread in self.threads.ids() {
            self.abandon(thread);
            self.note_activity(thread, self.threads[thread].exit.unwrap_or(whole.end), false);
        }
        self.find_wakers(tracedrop_trace::Nanos::LIMIT);
        let mut lives: Vec<ThreadLife> = Vec::new();
        for thread in self.threads.ids().map(|id| &self.threads[id]) {
            let parent = thread.parent.and_then(|parent| lives.get(parent.index()));
            let leader = thread.leader.map(|leader| self.threads[leader].track);
            let start = thread.birth.unwrap_or(whole.start);
            lives.push(ThreadLife {
                thread: thread.track,
                process: leader.or(parent.filter(|_| thread.is_thread).map(|it| it.process)).unwrap_or(thread.track),
                parent: thread.parent.map(|parent| self.threads[parent].track),
                command: parent.filter(|_| thread.command == NameId::default()).map_or(thread.command, |it| it.command),
                status: thread.status,
                range: TimeRange { start, end: thread.exit.or(thread.reaped).unwrap_or(whole.end).max(start) },
                calls: thread.calls,
            });
        }
        // A tracer that attaches to a process meets its threads in any order, and the first thread has the lowest id.
        let roots = self.threads.ids().map(|id| &self.threads[id]).filter(|it| it.parent.is_none() && it.calls > 0);
        let order = |thread: &&Thread| (thread.command == NameId::default()).then_some(thread.tid);
        self.log.main_thread = roots.min_by_key(order).filter(|_| self.log.is_of_one_program).map(|it| it.track);
        self.log.lives = lives;
        let status = self.log.main_life().map(|life| fragment.names[life.status].to_owned()).unwrap_or_default();
        if CRASH_SIGNALS.iter().any(|signal| status.contains(signal)) {
            crate::formats::note_crash(status.as_bytes(), fragment);
        }
    }
}
