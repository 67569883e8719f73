//! The events of kernel and .NET traces, listed by name.

use crate::{Column, NameId, Nanos, SourceId};

/// The events of one name in one file.
#[derive(Debug, Default)]
pub struct Events {
    /// The file.
    pub source: SourceId,
    /// The name that the events share.
    pub name: NameId,
    /// The times of the events that have a time, in no promised order.
    pub times: Column<Nanos>,
    /// How many events have no time.
    pub untimed: u64,
}
