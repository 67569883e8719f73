//! Tells glibc's read-write locks and Rust's mutexes from condition variables, which wait with the same arguments.
//!
//! The futex of such a lock holds 2 or 3 at every wait. That of a condition variable is a counter, which passes each of
//! those values once.

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_trace::{CallCase, CallKind, IoLog, NameId};

/// A thread cannot wait so often while a counter holds 2 or 3.
const MIN_WAITS: u32 = 3;

/// Settles the futex waits that may be for a lock. Only those waits have their address as a target.
pub fn find_locks(log: &mut IoLog, counters: &FxHashSet<NameId>) {
    let may_be_lock = |case: &CallCase| case.kind == CallKind::Futex && case.target != NameId::default();
    if !log.cases.iter().any(may_be_lock) {
        return;
    }
    let mut waits = FxHashMap::<_, u32>::default();
    for case in log.notable.iter().map(|call| &log.cases[call.case as usize]).filter(|case| may_be_lock(case)) {
        *waits.entry((case.thread, case.target)).or_default() += 1;
    }
    let locks: FxHashSet<_> = waits.into_iter().filter(|it| it.1 >= MIN_WAITS).map(|((_, lock), _)| lock).collect();
    for case in log.cases.iter_mut().filter(|case| may_be_lock(case)) {
        // Short-lived condition variables may reuse one address, and each of them starts to count anew.
        if locks.contains(&case.target) && !counters.contains(&case.target) {
            case.kind = CallKind::Lock;
        } else {
            case.target = NameId::default();
        }
    }
}
