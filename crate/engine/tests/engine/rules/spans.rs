//! The rules on any trace of spans.
