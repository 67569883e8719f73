//! ftrace text, atrace markers and the time that threads run.
