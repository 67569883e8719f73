//! The system calls of strace, LTTng and ftrace.

use tracedrop_trace::SYSTEM_CALL;

use super::{PLAIN, Pattern, Producer, Role, Sign};

const WAITING_CALLS: &str = "poll ppoll ppoll_time64 select _newselect pselect6 epoll_wait epoll_pwait epoll_pwait2 \
    futex futex_time64 futex_waitv nanosleep clock_nanosleep clock_nanosleep_time64 pause wait4 waitid waitpid \
    rt_sigsuspend rt_sigtimedwait accept accept4 io_getevents io_pgetevents restart_syscall vfork msgrcv semop semtimedop";

pub const SYSTEM_CALLS: Producer = Producer {
    title: "Linux system calls",
    signs: &[Sign::SystemCalls],
    roles: &[(
        Pattern::Test(|name, category| category == SYSTEM_CALL && WAITING_CALLS.split(' ').any(|call| call == name)),
        Role::Wait,
    )],
    ..PLAIN
};

/// Whether a thread or a process of this name is one that records traces.
pub fn is_tracer(name: &str) -> bool {
    name.starts_with("lttng") || matches!(name, "trace-cmd" | "perf" | "atrace" | "traced" | "traced_probes" | "strace")
}

/// Whether a program of this name exists to start other programs and to wait for them, as a build does.
pub fn is_build_tool(name: &str) -> bool {
    "make gmake ninja cmake cargo go gcc g++ cc c++ clang clang++".split(' ').any(|tool| tool == name)
}

/// Whether a program of this name may do no more than run one other program.
pub fn is_launcher(name: &str) -> bool {
    "sh bash dash zsh time timeout sudo su npm npx".split(' ').any(|launcher| launcher == name)
}

/// Whether a thread has the name of one of Linux's own threads.
pub fn is_kernel_thread(name: &str) -> bool {
    let starts =
        "kworker/ ksoftirqd/ migration/ rcu_ rcuc/ rcuo jbd2/ kswapd kcompactd khugepaged irq/ cpuhp/ watchdog/";
    starts.split(' ').any(|start| name.starts_with(start))
}
