//! Lets a writer remove its unfinished files before a signal ends the command.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// Holds back SIGINT and SIGTERM until `write` returns. `write` gets a check that fails once a signal has come, and
/// must call that check often.
pub fn with_signals_postponed(write: impl FnOnce(&dyn Fn() -> io::Result<()>) -> io::Result<()>) -> io::Result<()> {
    let (received, is_over) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM] {
        flag::register_usize(signal, Arc::clone(&received), signal as usize)?;
        flag::register_conditional_default(signal, Arc::clone(&is_over))?;
    }
    // With a handler, passing the limit on a file's size fails the write and does not end the command.
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;

    let outcome =
        write(&|| if received.load(SeqCst) == 0 { Ok(()) } else { Err(io::Error::other("it was interrupted")) });
    is_over.store(true, SeqCst);
    if let signal @ 1.. = received.load(SeqCst) {
        low_level::emulate_default_handler(signal as i32)?;
    }
    outcome
}
