//! The rules on system calls, with their conditions and their advice.

use super::{delayed_acks, failures, healthy, locks, process_storm, reconnects, rereads, slow_clients, storms, waits};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, time};

fn holds(cause: &str, more: &str) -> String {
    let (share, seconds) = (percent(waits::MIN_SHARE), waits::MIN_SECONDS);
    format!(
        "{cause} hold {share} of the [wall clock](formats/strace.md#what-holds-the-wall-clock), and at least {seconds} s.{more}"
    )
}

fn costs(condition: String) -> String {
    format!(
        "{condition} The calls' [estimated cost](formats/strace.md#the-cost-of-quick-calls) is {} of the wall clock.",
        percent(storms::MIN_COST)
    )
}

const UNLESS_DAEMON: &str = " The finding does not warn if strace attached to the program or a signal ended the program, because that may be an idle daemon.";

pub const RULES: &[Rule] = &[
    Rule::new("calls.exhausted", Severity::Failure, failures::exhausted)
        .fires_when(|| "A call fails with EDQUOT, EMFILE or ENFILE, or a call that writes or creates a file fails with ENOSPC.".to_owned())
        .advising(&["If space runs out, check df and the quota. If descriptors run out, look for files and sockets that are never closed before you raise ulimit -n."])
        .replacing(replaced!["calls.failed_exit", "calls.failures"]),
    Rule::new("calls.failed_exit", Severity::Failure, failures::failed_exit)
        .fires_when(|| {
            format!(
                "The program exits with a status other than 0, at most {} after its first thread meets a missing file, a \
                 denied permission or a failed connection. Paths in the system's folders are left out. If a server \
                 answers the program after that failure, the finding doubts that the failure is the cause.",
                time(failures::MAX_TIME_TO_EXIT)
            )
        })
        .advising(&["Compare this failure with the program's error message, and check that the path or the peer exists and is accessible."])
        .replacing(replaced![]),
    Rule::new("calls.timeout", Severity::ByCost, waits::timeout)
        .fires_when(|| holds("Waits that expire while a server owes an answer", ""))
        .advising(&["Check that the address is right and that the server is up and reachable. If the answer is optional, shorten the timeout or ask in the background."])
        .replacing(replaced!["calls.failed_exit"]),
    Rule::new("calls.slow_peer", Severity::ByCost, waits::peer)
        .fires_when(|| holds("Waits for a server", &format!(" The finding warns if the average wait for an answer lasts {} s.", waits::MIN_ANSWER_SECONDS)))
        .advising(&waits::PEER_ADVICE)
        .replacing(replaced![]),
    Rule::new("calls.late_answers", Severity::ByCost, super::unseen_waits::late_answers)
        .fires_when(|| format!(
            "strace has left out some kinds of calls, and the calls in the log explain under half of a server's delays. The time from the requests \
             to the reads of their answers adds up to {} of the range, and is at least {} s on average. The finding does not warn.",
            percent(healthy::MAX_WAIT_SHARE), waits::MIN_ANSWER_SECONDS
        ))
        .advising(&["Record again with the calls that wait, such as poll and epoll_wait, or without -e."])
        .replacing(replaced![]),
    Rule::new("calls.delayed_ack", Severity::ByCost, delayed_acks::stalls)
        .fires_when(|| {
            format!(
                "On a TCP connection, one thread reads after it has written twice, or reads the second part of an answer. At \
                 least {} of these reads, and two thirds of them, end between {} and {} after the call before. They take {} \
                 of the range. Writes do not count in a program that sets TCP_NODELAY.",
                delayed_acks::MIN_STALLS,
                time(delayed_acks::DELAY.start),
                time(delayed_acks::DELAY.end),
                percent(waits::MIN_SHARE)
            )
        })
        .advising(&delayed_acks::ADVICE)
        .replacing(replaced!["calls.slow_peer", "calls.blocked_stream"]),
    Rule::new("calls.slow_client", Severity::ByCost, slow_clients::blocking)
        .fires_when(|| {
            format!(
                "A server's thread blocks in reads from a client that each take at least {}, and then accepts and reads another client \
                 within {}. Such reads take {} of the range.",
                time(slow_clients::MIN_READ),
                time(slow_clients::MAX_TURN),
                percent(waits::MIN_SHARE)
            )
        })
        .advising(&["Serve each connection in a thread of its own or in an event loop, or put a proxy that buffers requests in front. A timeout on reads limits the harm."])
        .replacing(replaced![]),
    Rule::new("calls.retries", Severity::ByCost, waits::retry)
        .fires_when(|| holds("Sleeps that each follow the same failure", ""))
        .advising(&["Fix what makes the call fail. If the program must wait, let it block until the resource is ready, or shorten the pause."])
        .replacing(replaced!["calls.failed_exit", "calls.failures"]),
    Rule::new("calls.lock", Severity::ByCost, locks::contention)
        .fires_when(|| {
            format!(
                "The waits of all threads for one file lock, one mutex or one read-write lock add up to {} of the range, and to at least \
                 {} s. Idle workers that queue for a mutex while one of them waits for a job are left out. In the trace of \
                 a whole machine, the finding does not warn.",
                percent(waits::MIN_SHARE),
                waits::MIN_SECONDS
            )
        })
        .advising(&["Find the lock's owner, with lslocks for a file or with strace -k for a mutex. Hold the lock for less time, and never while sleeping or doing I/O."])
        .replacing(replaced!["calls.sleep"]),
    Rule::new("calls.sleep", Severity::ByCost, waits::sleep)
        .fires_when(|| holds("Sleeps during which no other thread works", UNLESS_DAEMON))
        .advising(&["Find the sleep with strace -k. Unless it keeps a pace on purpose, remove it, or wait for the event itself in place of a fixed time.", waits::IF_NOT_IDLE])
        .replacing(replaced![]),
    Rule::new("calls.timed_wait", Severity::ByCost, waits::timer)
        .fires_when(|| holds("Polls and futex waits that expire while no answer is due and no other thread works", UNLESS_DAEMON))
        .advising(&["Find the wait with strace -k. Shorten the timer, or make sure that the awaited event is sent.", waits::IF_NOT_IDLE])
        .replacing(replaced![]),
    Rule::new("calls.child", Severity::ByCost, waits::child)
        .fires_when(|| {
            let (share, seconds) = (percent(waits::MIN_CHILD_SHARE), waits::MIN_CHILD_SECONDS);
            let more = format!(" The finding warns from {share} and {seconds} s on, unless the parent is a build tool, or a shell or launcher with one child.");
            holds("Child processes that run one program", &more)
        })
        .advising(&["Profile the child's command by itself. If its result seldom changes, cache the result. Otherwise run the child alongside other work."])
        .replacing(replaced![]),
    Rule::new("calls.blocked_stream", Severity::ByCost, waits::stream)
        .fires_when(|| {
            let more = format!(" The average wait lasts {} s.{UNLESS_DAEMON}", waits::MIN_ANSWER_SECONDS);
            holds("Waits on a pipe or a socket whose other end is not traced", &more)
        })
        .advising(&["Trace the process at the other end, because that process sets the pace.", waits::IF_NOT_IDLE])
        .replacing(replaced![]),
    Rule::new("calls.slow_call", Severity::ByCost, waits::slow_call)
        .fires_when(|| {
            format!(
                "Syncs or other calls of one name hold {} of the wall clock and at least {} s, and the average call lasts {} s.",
                percent(waits::MIN_SHARE),
                waits::MIN_WORK_SECONDS,
                waits::MIN_SLOW_CALL_SECONDS
            )
        })
        .advising(&["Check what is behind the path: a busy disk, a network file system, or a named pipe that waits for its other end."])
        .replacing(replaced!["calls.file_transfers"]),
    Rule::new("calls.file_transfers", Severity::ByCost, waits::file_transfers)
        .fires_when(|| {
            format!(
                "Calls of one name that read or write files hold {} of the wall clock and at least {} s, and the average call lasts {} µs. \
                 The finding does not warn.",
                percent(healthy::MAX_WAIT_SHARE),
                waits::MIN_WORK_SECONDS,
                1e6 * storms::TRACED_CALL_SECONDS
            )
        })
        .advising(&["Move less data, or check with iostat -x whether the disk is at its limit."])
        .replacing(replaced![]),
    Rule::new("calls.other_wait", Severity::ByCost, waits::unexplained)
        .fires_when(|| holds("Waits for standard input, a signal or an untraced thread", " The finding does not warn."))
        .advising(&["Find the code that waits with strace -k. If the log lacks other threads or the names of descriptors, add -f -yy."]).replacing(replaced![]),
    Rule::new("calls.sync_storm", Severity::ByCost, storms::syncs)
        .fires_when(|| {
            format!(
                "At least {} syncs hold {} of the wall clock. On a fast disk, it is enough that syncs are {} of the calls of a \
                 program that is busy with calls.",
                storms::MIN_SYNCS,
                percent(storms::MIN_COST),
                percent(storms::MIN_SYNC_CALL_SHARE)
            )
        })
        .advising(&["Sync once per batch, not once per record. In a database, put many changes into one transaction."])
        .replacing(replaced!["calls.slow_call", "calls.file_transfers", "calls.tiny_io", "calls.repeated_lookups"])
        .showing(storms::sync_chart),
    Rule::new("calls.failures", Severity::ByCost, failures::storm)
        .fires_when(|| {
            costs(format!(
                "One error ends {} of all calls, and at least {} calls of one thread. Routine answers such as EAGAIN and ENOTTY are left out.",
                percent(storms::MIN_CALL_SHARE),
                failures::MIN_FAILURES
            ))
        })
        .advising(&["Remove the cause of the failures, or remember a failure in place of trying again. For a search path, drop the folders that do not exist and put the likeliest folder first."])
        .replacing(replaced![])
        .showing(storms::chart),
    Rule::new("calls.busy_polling", Severity::ByCost, storms::busy_polling)
        .fires_when(|| {
            let share = percent(storms::MIN_EMPTY_POLL_SHARE);
            costs(format!("At least {} calls of one thread, and {share} of its calls, [find nothing to do](formats/strace.md#busy-loops) and return at once.", storms::MIN_CALLS))
        })
        .advising(&storms::POLLING_ADVICE)
        .replacing(replaced![])
        .showing(storms::chart),
    Rule::new("calls.repeated_lookups", Severity::ByCost, storms::repeated_lookups)
        .fires_when(|| {
            costs(format!(
                "The paths that one thread opens or stats at least {} times have {} lookups together, and account for {} of all calls. An open counts as {} calls. A server that passes each file that it opens to sendfile is left out.",
                storms::MIN_LOOKUPS_PER_PATH,
                storms::MIN_LOOKUPS,
                percent(storms::MIN_CALL_SHARE),
                storms::CALLS_PER_OPEN
            ))
        })
        .advising(&storms::LOOKUP_ADVICE)
        .replacing(replaced!["calls.tiny_io"])
        .showing(storms::lookup_chart),
    rereads::RULE,
    reconnects::RULE,
    Rule::new("calls.tiny_io", Severity::ByCost, storms::tiny_transfers)
        .fires_when(|| {
            costs(format!(
                "At least {} reads and writes are tiny. They count if one thread reads or writes one file at least {} times, \
                 with an average of at most {} bytes. Terminals, event descriptors, and requests that alternate with answers \
                 are left out.",
                storms::MIN_CALLS,
                storms::MIN_CALLS_PER_FILE,
                storms::MAX_TINY_BYTES
            ))
        })
        .advising(&["Read and write through a buffer of some tens of KiB, and do not flush after each record."])
        .replacing(replaced![])
        .showing(storms::chart),
    process_storm::RULE,
    Rule::new("calls.healthy", Severity::AllClear, healthy::all_clear).fires_when(|| {
        let share = percent(healthy::MAX_WAIT_SHARE);
        format!("The range has system calls, no other rule warns, and no sleep or unexplained wait holds {share} of the wall clock.")
    }).replacing(&["spans.most_time", "spans.uneven"]),
];
