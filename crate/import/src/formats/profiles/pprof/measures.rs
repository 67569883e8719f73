//! What the free text of a sample type and its unit means.

use tracedrop_trace::{MeasureKind, MeasureUnit, Names, STEPS_PER_WEIGHT};

use super::symbols::Symbols;
use crate::formats::profiles::builder::ProfileBuilder;

/// The first word that a type's name holds decides its kind.
const KINDS: &[(&str, MeasureKind)] = &[
    ("inuse", MeasureKind::InUse),
    ("live", MeasureKind::InUse),
    ("alloc", MeasureKind::Allocated),
    ("space", MeasureKind::InUse),
    ("objects", MeasureKind::InUse),
    ("contention", MeasureKind::Blocked),
    ("delay", MeasureKind::Blocked),
    ("lock-", MeasureKind::Blocked),
    ("off_cpu", MeasureKind::Resting),
    ("cpu", MeasureKind::Cpu),
    ("cycles", MeasureKind::Cpu),
    ("wall", MeasureKind::Wall),
    ("goroutine", MeasureKind::Threads),
    ("thread", MeasureKind::Threads),
];

/// How the values of one sample type become weights.
pub struct Conversion {
    pub scale: i128,
    /// The type whose value says how many samples lie behind a weight.
    pub counted_by: Option<usize>,
}

/// Adds one measure per type, in order. Gives `None` if the file lacks the types or their names.
pub fn add(
    types: &[[u64; 2]],
    symbols: &Symbols,
    profile: &mut ProfileBuilder,
    names: &mut Names,
) -> Option<Vec<Conversion>> {
    let mut texts = Vec::new();
    for &[name, unit] in types {
        texts.push([names[symbols.string(name)?].to_owned(), names[symbols.string(unit)?].to_owned()]);
    }
    let counter = texts.iter().position(|[name, unit]| matches!(&**name, "samples" | "sample") && unit == "count");
    let is_time = |kind: &MeasureKind| matches!(kind, MeasureKind::Cpu | MeasureKind::Wall);
    let period = symbols.string(symbols.period_type).map(|name| kind_of(&names[name]));
    let sampled = texts.iter().map(|[name, _]| kind_of(name)).chain(period).find(is_time);
    let mut conversions = Vec::new();
    for (index, [name, unit_text]) in texts.iter().enumerate() {
        let kind = sampled.filter(|_| counter == Some(index)).unwrap_or(kind_of(name));
        let (unit, scale) = unit_of(unit_text);
        let mut name = if name.is_empty() { "weight".to_owned() } else { name.clone() };
        if unit == MeasureUnit::Unknown && !unit_text.is_empty() {
            name = format!("{name} ({unit_text})");
        }
        // Two types of one name are still two measures.
        while profile.measure(names.intern(&name), unit, kind) != index {
            name = format!("{name} {}", index + 1);
        }
        // A profile that is made from a recording of perf keeps its periods.
        profile.table.measures[index].has_periods = name.contains("cycles");
        conversions.push(Conversion { scale, counted_by: counter.filter(|&it| it == index || is_time(&kind)) });
    }
    (!conversions.is_empty()).then_some(conversions)
}

fn kind_of(name: &str) -> MeasureKind {
    KINDS.iter().find(|(word, _)| name.contains(word)).map_or(MeasureKind::Unknown, |&(_, kind)| kind)
}

fn unit_of(text: &str) -> (MeasureUnit, i128) {
    match text {
        "nanoseconds" | "ns" => (MeasureUnit::Nanoseconds, 1),
        "microseconds" | "us" => (MeasureUnit::Nanoseconds, 1000),
        "milliseconds" | "ms" => (MeasureUnit::Nanoseconds, 1_000_000),
        "seconds" | "s" => (MeasureUnit::Nanoseconds, 1_000_000_000),
        "bytes" => (MeasureUnit::Bytes, 1),
        "kilobytes" => (MeasureUnit::Bytes, 1024),
        "count" => (MeasureUnit::Count, 1),
        _ => (MeasureUnit::Unknown, STEPS_PER_WEIGHT),
    }
}
