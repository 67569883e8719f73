//! The library functions that show what a thread is doing.

use super::{State, Symbol};

/// The ends of names. Each end must start a word of the name.
const NAMES: &[(State, &str)] = &[
    (State::Halted, "(idle) swapper do_idle cpu_startup_entry intel_idle default_idle native_safe_halt"),
    (
        State::Kernel,
        "entry_SYSCALL_64 entry_SYSCALL_64_after_hwframe asm_exc_page_fault asm_sysvec_apic_timer_interrupt
         asm_common_interrupt ret_from_fork el0t_64_sync
         syscall.Syscall syscall.Syscall6 syscall.RawSyscall syscall.RawSyscall6",
    ),
    (
        State::Collecting,
        "runtime.gcBgMarkWorker runtime.gcAssistAlloc runtime.bgsweep runtime.bgscavenge runtime.mallocgc
         WorkerThread::run GangWorker::run ConcurrentGCThread::run gc_collect_main",
    ),
    (
        State::Locked,
        "Mutex).Lock Mutex).RLock Mutex).Unlock Mutex).RUnlock ObjectMonitor::enter ObjectSynchronizer::enter
         SharedRuntime::complete_monitor_locking_C InterpreterRuntime::monitorenter Runtime1::monitorenter
         ReentrantLock.lock ReadLock.lock WriteLock.lock Monitor.Enter Monitor.Enter_Slowpath Monitor.ReliableEnter
         Lock.Enter Lock.EnterScope EnterReadLock EnterWriteLock TryEnterReadLockCore TryEnterWriteLockCore
         pthread_mutex_lock lll_lock_wait",
    ),
    (
        State::Waiting,
        "sleep Sleep nanosleep clock_nanosleep SocketDispatcher.read0 NioSocketImpl.read socketRead0 Socket.Receive
         readinto recv recv_into recvfrom create_connection do_handshake Process.WaitForExit",
    ),
    (
        State::Idle,
        "wait _wait_for_tstate_lock Thread.join Unsafe.park Object.wait0 Net.accept0
         waitForReferencePendingList Wait WaitOne WaitOneNoCheck WaitForSignal WaitNative WaitForSocketEvents
         Thread.Join runtime.gopark runtime.selectgo runtime.chanrecv1 runtime.chanrecv2 epoll_wait epoll_pwait
         pthread_cond_wait pthread_cond_timedwait pthread_join futex_abstimed_wait_common sem_wait",
    ),
];

/// Visitors accept, queues poll and queries select. So these words are waits only in C, or in a class or file for I/O.
const AMBIGUOUS: &str = "select poll accept";
const IO_PLACES: [&str; 7] = ["socket", "selector", "net.", "poll.", "kqueue.", "listener", "connection.py"];

pub fn of(symbol: Symbol<'_>) -> State {
    let name = symbol.bare_name();
    if name == "(garbage collector)" {
        return State::Collecting;
    }
    match (name, symbol.source_file().rsplit(['/', '\\']).next().unwrap_or_default()) {
        // The queues of these pools are written in C, so they have no frame.
        ("_worker", "thread.py") | ("_handle_tasks" | "Pool._handle_tasks", "pool.py") => return State::Fetching,
        ("wait" | "communicate" | "Popen.wait" | "Popen.communicate", "subprocess.py") => return State::Waiting,
        _ => {}
    }
    let is_in = |ends: &str| {
        let starts_word = |before: &str| {
            before.is_empty() || before.ends_with(['.', '/', '*', '_', ':', '$']) || name.contains("Mutex")
        };
        ends.split_ascii_whitespace().any(|end| name.strip_suffix(end).is_some_and(starts_word))
    };
    if is_in(AMBIGUOUS) {
        let (place, is_c) = (format!("{name} {}", symbol.file).to_ascii_lowercase(), !name.contains(['.', ':']));
        let is_wait = (is_c && !symbol.file.ends_with(".py") && !symbol.file.ends_with(".js"))
            || IO_PLACES.iter().any(|it| place.contains(it));
        return if is_wait { State::Idle } else { State::Running };
    }
    NAMES.iter().find(|(_, ends)| is_in(ends)).map_or(State::Running, |&(state, _)| state)
}
