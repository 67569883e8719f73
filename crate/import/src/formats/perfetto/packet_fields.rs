//! What the fields of a `TracePacket` are, and the count of those that no analysis uses.

use std::collections::BTreeMap;

use itertools::Itertools;
use tracedrop_trace::{FileOffset, Ordered, Problem, ProblemKind, Problems};

const UNREAD: ProblemKind = ProblemKind::unread("unread_packets", "The file also holds what no analysis uses.");
const UNKNOWN_FIELDS: ProblemKind = ProblemKind::unread(
    "unknown_fields",
    "Packets hold fields that tracedrop does not know, perhaps from a newer Perfetto. The fields were skipped.",
);

/// Whether the field says something about its packet, and is not the packet's content. Three such fields are
/// ignored: the writer's uid (3) and pid (79), because descriptors name the process, and the mark of a sequence's
/// first packet (87), because the trace's statistics report overwritten packets.
#[inline]
pub fn is_envelope(number: u64) -> bool {
    matches!(number, 3 | 8 | 10 | 12 | 13 | 41 | 42 | 58 | 59 | 79 | 87 | 98)
}

pub fn is_known(number: u64) -> bool {
    matches!(number, 1 | 2 | 6 | 11 | 34 | 35 | 43 | 44 | 50 | 54 | 60 | 61 | 66 | 107 | 133)
        || is_envelope(number)
        || unread_name(number).is_some()
}

fn unread_name(number: u64) -> Option<&'static str> {
    Some(match number {
        4 => "file names",
        5 | 48 | 51 => "Chrome metadata",
        7 => "system stats",
        9 => "process stats",
        33 => "config",
        36 => "sync marker",
        37 | 56 | 74 | 75 => "heap profile",
        38 | 40 | 77 | 91 | 115 | 116 | 119 => "power use",
        39 | 104 | 105 => "Android log",
        45 | 67 | 128 | 130 => "system info",
        46 | 109 | 113 => "triggers",
        47 | 70 | 83 | 84 | 86 | 123 | 127 | 131 => "Android state",
        49 | 78 | 90 | 124..=126 | 134 | 138 => "notes on the trace",
        52 | 71 | 129 => "GPU counters",
        53 | 57 | 62 | 63 | 65 => "graphics events",
        135 => "general stack samples",
        64 | 82 | 99..=103 | 139 | 140 => "symbols",
        68 | 73 => "memory snapshots",
        69 => "service event",
        72 => "extension descriptor",
        76 => "frame timeline",
        88 | 92 | 110 | 111 | 114 => "network events",
        89 => "trace uuid",
        93 | 94 | 96 | 97 | 112 | 121 => "window and input events",
        95 => "Windows kernel events",
        117 | 118 | 120 | 122 => "generic kernel events",
        132 => "journal",
        _ => return None,
    })
}

#[derive(Default)]
pub struct Unread(BTreeMap<&'static str, u64>);

impl Unread {
    pub fn add(&mut self, name: &'static str, count: u64) {
        if count > 0 {
            *self.0.entry(name).or_default() += count;
        }
    }

    pub fn add_field(&mut self, number: u64, file_offset: FileOffset, problems: &mut Problems) {
        match unread_name(number) {
            Some(name) => self.add(name, 1),
            None => unknown_field("TracePacket", number, file_offset, problems),
        }
    }

    pub fn report(self, problems: &mut Problems) {
        let by_count = self.0.iter().ordered_by_key(|&(_, count)| std::cmp::Reverse(count));
        let detail = format!("It is {}.", by_count.map(|(name, count)| format!("{name}: {count}")).join(", "));
        problems.add(Problem { kind: UNREAD, count: self.0.values().sum(), first: None, detail });
    }
}

#[cold]
pub fn unknown_field(message: &str, number: u64, file_offset: FileOffset, problems: &mut Problems) {
    problems.describe(&UNKNOWN_FIELDS, file_offset, format!("One is field {number} of {message}."));
}
