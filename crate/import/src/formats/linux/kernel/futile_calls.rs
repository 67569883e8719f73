//! Finds the calls of a busy loop that report success: reads at the end of the data, and polls that find a descriptor
//! ready. A few such calls are normal, but a long row of them is not.

use tracedrop_trace::{CallKind, Nanos};

use super::Call;

/// So many calls in a row may achieve nothing before the next ones count as futile.
const GRACE_CALLS: u8 = 8;
/// A call that lasts this long has waited.
const MIN_WAIT: Nanos = Nanos(500_000);

/// How many calls in a row of one thread have achieved nothing.
#[derive(Default)]
pub struct FutileCalls(u8);

impl FutileCalls {
    /// Takes the thread's next call, and gives whether it is futile.
    #[inline]
    pub fn add(&mut self, call: Call, result: i64, duration: Nanos) -> bool {
        let is_fruitless = match call.kind {
            CallKind::Read => result == 0,
            CallKind::Poll => result > 0,
            _ => false,
        };
        let finds_nothing = matches!(call.kind, CallKind::Read | CallKind::Poll | CallKind::Child) && result <= 0;
        if is_fruitless {
            self.0 = self.0.saturating_add(1);
        } else if !(finds_nothing || call.is_query) {
            self.0 = 0;
        }
        is_fruitless && self.0 > GRACE_CALLS && duration < MIN_WAIT
    }
}
