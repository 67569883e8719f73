//! The fields whose values are wanted. All others are skipped without being read.

use super::metadata::Scope;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Magic,
    StreamClass,
    StreamId,
    PacketSize,
    ContentSize,
    Discarded,
    PacketNumber,
    Cpu,
    /// Fields from here on hold for one event.
    Timestamp,
    EventClass,
    Tid,
    VirtualTid,
    Pid,
    VirtualPid,
    PidNamespace,
    ProcessName,
    Result,

    Descriptor,
    SecondDescriptor,
    Flags,
    Command,
    Path,
    Address,
    LongAddress,
    Port,
    Number,
    OldTid,
    OldPid,
    OldName,
    OldPriority,
    OldState,
    NewTid,
    NewPid,
    NewName,
    NewPriority,
    /// The integers of a .NET event, or its whole payload as bytes.
    FirstWord,
    SecondWord,
    ThirdWord,
    FourthWord,
    Packed,
    Table,
}

impl Field {
    pub const COUNT: usize = Field::Table as usize + 1;
    pub const OF_PACKET: u64 = (1 << Field::Timestamp as u64) - 1;

    /// What CTF 1.8 knows by its name.
    pub fn special(scope: Scope, name: &str) -> Option<Field> {
        Some(match (scope, name) {
            (Scope::PacketHeader, "magic") => Field::Magic,
            (Scope::PacketHeader, "stream_id") => Field::StreamClass,
            (Scope::PacketHeader, "stream_instance_id") => Field::StreamId,
            (Scope::PacketContext, "packet_size") => Field::PacketSize,
            (Scope::PacketContext, "content_size") => Field::ContentSize,
            (Scope::PacketContext, "events_discarded") => Field::Discarded,
            (Scope::PacketContext, "packet_seq_num") => Field::PacketNumber,
            (Scope::PacketContext, "timestamp_begin") | (Scope::EventHeader, "timestamp") => Field::Timestamp,
            (Scope::EventHeader, "id") => Field::EventClass,
            _ => return None,
        })
    }

    pub fn of_role(role: &str) -> Option<Field> {
        Some(match role {
            "packet-magic-number" => Field::Magic,
            "data-stream-class-id" => Field::StreamClass,
            "data-stream-id" => Field::StreamId,
            "packet-total-length" => Field::PacketSize,
            "packet-content-length" => Field::ContentSize,
            "discarded-event-record-counter-snapshot" => Field::Discarded,
            "packet-sequence-number" => Field::PacketNumber,
            "default-clock-timestamp" => Field::Timestamp,
            "event-record-class-id" => Field::EventClass,
            _ => return None,
        })
    }

    /// What says where an event happened.
    pub fn of_context(scope: Scope, name: &str) -> Option<Field> {
        Some(match (scope, name) {
            (Scope::PacketContext, "cpu_id") => Field::Cpu,
            (Scope::CommonContext, "tid") | (Scope::Payload, "perf_tid") => Field::Tid,
            (Scope::CommonContext, "pid") | (Scope::Payload, "perf_pid") => Field::Pid,
            (Scope::CommonContext, "vtid") => Field::VirtualTid,
            (Scope::CommonContext, "vpid") => Field::VirtualPid,
            (Scope::CommonContext, "pid_ns") => Field::PidNamespace,
            (Scope::CommonContext, "procname") => Field::ProcessName,
            _ => return None,
        })
    }
}
