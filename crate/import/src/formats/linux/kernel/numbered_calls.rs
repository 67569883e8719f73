//! Calls that are recorded by number. They wait until the whole file has shown which architecture fits.

use std::ffi::c_long;

use rustc_hash::FxHashMap;
use syscall_numbers::{aarch64, arm, x86, x86_64};
use tracedrop_trace::{ARCHITECTURES, Column, FileOffset, Fragment, Nanos};

use super::{Arguments, Effect, Outcome, Recorder, ThreadId};

/// In the order of [`ARCHITECTURES`].
pub const TABLES: [fn(c_long) -> Option<&'static str>; 4] =
    [x86_64::sys_call_name, aarch64::sys_call_name, arm::sys_call_name, x86::sys_call_name];

/// The calls that any running system makes all the time.
const COMMON_CALLS: &str = "read write writev close futex ioctl poll ppoll epoll_wait epoll_pwait epoll_ctl select pselect6 \
    mmap mmap2 munmap mprotect madvise openat open recvfrom recvmsg sendto sendmsg clock_gettime rt_sigprocmask \
    rt_sigaction fstat fstat64 newfstatat fcntl fcntl64 nanosleep clock_nanosleep socketcall getuid32 gettimeofday";

#[derive(Clone, Copy)]
enum Step {
    Entry(i32),
    Exit(i32),
    Cut,
}

#[derive(Clone, Copy)]
struct Row {
    time: Nanos,
    /// An entry's file offset, or an exit's result.
    value: i64,
    thread: ThreadId,
    step: Step,
}

#[derive(Default)]
pub struct NumberedCalls {
    rows: Column<Row>,
    counts: FxHashMap<i32, u64>,
    /// Whether any argument needs 64 bits.
    is_wide: bool,
}

impl NumberedCalls {
    pub fn enter(&mut self, thread: ThreadId, number: i32, time: Nanos, is_wide: bool, file_offset: FileOffset) {
        self.is_wide |= is_wide;
        *self.counts.entry(number).or_default() += 1;
        self.rows.push(Row { time, value: file_offset.offset() as i64, thread, step: Step::Entry(number) });
    }

    pub fn exit(&mut self, thread: ThreadId, number: i32, time: Nanos, result: i64) {
        self.rows.push(Row { time, value: result, thread, step: Step::Exit(number) });
    }

    /// Defers a [`Recorder::cut`].
    pub fn cut(&mut self, thread: ThreadId, time: Nanos) {
        if !self.rows.is_empty() {
            self.rows.push(Row { time, value: 0, thread, step: Step::Cut });
        }
    }

    /// The architecture under which most calls are common ones. A 32-bit kernel has no wide arguments.
    ///
    /// A number's vote grows only with the logarithm of its count, since one hot call may be common elsewhere by chance.
    fn guess(&self) -> usize {
        let fits = |name: &str| COMMON_CALLS.split(' ').any(|common| common == name) || Effect::of(name).moves_bytes();
        let votes = |&table: &usize| -> u64 {
            let is_common = |number: i32| TABLES[table](number as c_long).is_some_and(fits);
            self.counts
                .iter()
                .filter(|&(&number, _)| is_common(number))
                .map(|(_, count)| u64::from(count.ilog2()) + 1)
                .sum()
        };
        (0..if self.is_wide { 2 } else { TABLES.len() }).rev().max_by_key(votes).unwrap_or(0)
    }

    fn table(&self, chosen: Option<&str>) -> usize {
        ARCHITECTURES.iter().position(|&name| Some(name) == chosen).unwrap_or_else(|| self.guess())
    }

    /// Whether the call's third argument is the most bytes that the call can move.
    pub fn has_count_argument(&self, number: i32, chosen: Option<&str>) -> bool {
        let name = TABLES[self.table(chosen)](number as c_long);
        matches!(name, Some("read" | "write" | "pread64" | "pwrite64" | "send" | "sendto"))
    }

    /// A file that also has calls by name has each call twice, and then these are dropped.
    pub fn replay(self, chosen: Option<&str>, recorder: &mut Recorder, fragment: &mut Fragment) {
        if recorder.log.has_calls || self.rows.is_empty() {
            return;
        }
        let table = self.table(chosen);
        (recorder.log.architecture, recorder.is_nameless) = (Some(ARCHITECTURES[table]), true);
        let mut calls = FxHashMap::default();
        for Row { time, value, thread, step } in self.rows.into_rows() {
            let mut call = |number: i32| {
                *calls.entry(number).or_insert_with(|| {
                    let name = TABLES[table](number as c_long).map_or(format!("syscall {number}"), str::to_owned);
                    Recorder::call(&name, fragment)
                })
            };
            match step {
                Step::Entry(number) => {
                    let call = call(number);
                    recorder.enter(thread, call, time, Arguments::default(), fragment.file_offset(value as u64));
                }
                Step::Exit(number) => {
                    let call = call(number);
                    recorder.exit(thread, Some(call), time, &Outcome { result: value, ..Outcome::default() }, fragment);
                }
                Step::Cut => recorder.cut(thread, time),
            }
        }
    }
}
