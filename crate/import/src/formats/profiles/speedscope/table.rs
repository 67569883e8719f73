//! Names the frames, and adds each profile's weights to the measure of its unit.

use tracedrop_trace::{Fragment, Function, MeasureKind, MeasureUnit, NameId, Names, Nanos, SampleTag, SampledRuntime};

use super::document::{Frame, Profile, Speedscope};
use crate::formats::profiles::builder::{ProfileBuilder, Sample, unitless};
use crate::formats::profiles::function_names::function_in_file;
use crate::formats::profiles::json_document::{Document, SKIPPED, UNKNOWN_FRAMES};

/// dotnet-trace ends each stack with one of these, which is the thread's state and no function.
const DOTNET_RUNNING: &str = "CPU_TIME";
const DOTNET_WAITING: &str = "UNMANAGED_CODE_TIME";

/// What a node of the document's tree has become.
#[derive(Clone, Copy, Default)]
struct Leaf {
    frame: Option<u32>,
    line: u32,
    is_asleep: bool,
    is_broken: bool,
}

impl Document for Speedscope {
    fn finish(self: Box<Self>, fragment: &mut Fragment) {
        // Without its frames, a profile says nothing.
        if self.frames.is_empty() {
            return;
        }
        let names = &mut fragment.names;
        let is_dotnet = self.frames.iter().any(|frame| matches!(&names[frame.name], DOTNET_RUNNING | DOTNET_WAITING));
        let mut table = ProfileBuilder::new(if is_dotnet { SampledRuntime::DotNet } else { SampledRuntime::Unknown });
        let leaves = self.leaves(&mut table, names);
        let has_times = self.profiles.iter().all(|it| it.is_evented || it.leaves.is_empty());
        fragment.problems.record_many(&SKIPPED, self.skipped, None);
        for profile in &self.profiles {
            add_profile(profile, &leaves, has_times, &mut table, fragment);
        }
        // These samplers may leave out idle samples, so a profile's `endValue` is only the sum of the other samples.
        table.table.duration = table.table.duration.filter(|_| !self.is_from_outside(&fragment.names));
        table.finish(fragment);
    }
}

impl Speedscope {
    /// Whether the producer samples an interpreter from outside its process.
    fn is_from_outside(&self, names: &Names) -> bool {
        ["py-spy", "rbspy"].iter().any(|it| names[self.exporter].starts_with(it))
    }

    fn leaves(&self, table: &mut ProfileBuilder, names: &mut Names) -> Vec<Leaf> {
        // Other producers give the line on which a function is defined.
        let has_running_lines = self.is_from_outside(names);
        let functions: Vec<_> = self.frames.iter().map(|frame| function(frame, table, names)).collect();
        let mut leaves: Vec<Leaf> = Vec::with_capacity(self.nodes.len());
        for &(parent, number) in &self.nodes {
            let caller = parent.map_or_else(Leaf::default, |parent| leaves[parent as usize]);
            leaves.push(match self.frames.get(number as usize).map(|frame| (frame, functions[number as usize])) {
                Some((frame, Some(function))) => {
                    let line = if has_running_lines { frame.line } else { 0 };
                    Leaf { frame: Some(table.frame(caller.frame, function)), line, ..caller }
                }
                Some((frame, None)) => Leaf { is_asleep: &names[frame.name] == DOTNET_WAITING, ..caller },
                None => {
                    let function = table.function(Function { name: names.intern("[unknown]"), ..Function::default() });
                    Leaf { frame: Some(table.frame(caller.frame, function)), line: 0, is_broken: true, ..caller }
                }
            });
        }
        leaves
    }
}

/// `None` for a frame that is no function.
fn function(frame: &Frame, table: &mut ProfileBuilder, names: &mut Names) -> Option<u32> {
    let name = match &names[frame.name] {
        "" => "(anonymous)".to_owned(),
        name => name.to_owned(),
    };
    if frame.file != NameId::default() {
        return Some(function_in_file(table, &name, frame.file, "", names));
    }
    let (mut module, mut name) = ("", &*name);
    if table.table.runtime == SampledRuntime::DotNet {
        let is_root = ["Process32 ", "Process64 ", "Thread ("].iter().any(|start| name.starts_with(start));
        if is_root || matches!(name, DOTNET_RUNNING | DOTNET_WAITING | "(Non-Activities)" | "Threads") {
            return None;
        }
        if let Some((assembly, method)) = name.split_once('!') {
            (module, name) = (assembly, method.split('(').next().unwrap_or(method));
        }
    }
    let name = names.intern(if matches!(name, "?" | "") { "[unknown]" } else { name });
    Some(table.function(Function { name, module: names.intern(module), ..Function::default() }))
}

fn add_profile(
    profile: &Profile,
    leaves: &[Leaf],
    has_times: bool,
    table: &mut ProfileBuilder,
    fragment: &mut Fragment,
) {
    let (name, unit, scale) = match &fragment.names[profile.unit] {
        "nanoseconds" => ("time", MeasureUnit::Nanoseconds, 1.0),
        "microseconds" => ("time", MeasureUnit::Nanoseconds, 1e3),
        "milliseconds" => ("time", MeasureUnit::Nanoseconds, 1e6),
        "seconds" => ("time", MeasureUnit::Nanoseconds, 1e9),
        "bytes" => ("bytes", MeasureUnit::Bytes, 1.0),
        _ => ("weight", MeasureUnit::Unknown, 1.0),
    };
    let is_time = unit == MeasureUnit::Nanoseconds;
    // Lists of samples may leave out the idle ones, and do not say so.
    let kind = match unit {
        MeasureUnit::Nanoseconds if has_times => MeasureKind::Wall,
        // The file does not say whether bytes were allocated, are in use, or were read.
        MeasureUnit::Bytes => MeasureKind::Events,
        _ => MeasureKind::Unknown,
    };
    // Rows of unequal weight may be sums of any number of samples.
    let samples_per_row = u32::from(profile.values.windows(2).all(|pair| pair[0] == pair[1]));
    let measure = table.measure(fragment.names.intern(name), unit, kind);
    let steps = |value: f64| {
        let whole = Nanos::checked((value * scale).round() as i64).filter(|_| !value.is_nan())?;
        Some(if unit == MeasureUnit::Unknown { unitless(value) } else { whole.0.into() })
    };
    if is_time && !has_times {
        let length = profile.end.and_then(|end| steps(end - profile.start.unwrap_or(0.0))).filter(|&it| it > 0);
        table.table.duration = table.table.duration.max(length.map(|it| Nanos(it as i64)));
    }
    let thread = thread_tag(profile.name, &mut fragment.names);
    let mut tags = [None; 2];
    let mut clock = None;
    for (index, node) in profile.leaves.iter().enumerate() {
        let value = |index: usize| steps(*profile.values.get(index)?);
        let (weight, count, time) = if profile.is_evented {
            // Rounding can make a time step back.
            clock = clock.max(value(index));
            let Some((from, to)) = clock.zip(value(index + 1)).filter(|(from, to)| to > from && node.is_some()) else {
                continue;
            };
            if is_time && has_times {
                fragment.cover(Nanos(to as i64));
            }
            (to - from, 0, (is_time && has_times).then_some(Nanos(from as i64)))
        } else if let Some(weight) = value(index).filter(|&weight| weight >= 0) {
            (weight, samples_per_row, None)
        } else {
            fragment.problems.record(&SKIPPED, None);
            continue;
        };
        let Leaf { frame, line, is_asleep, is_broken } = node.map_or_else(Leaf::default, |node| leaves[node as usize]);
        fragment.problems.record_many(&UNKNOWN_FRAMES, is_broken.into(), None);
        let frame = frame.unwrap_or_else(|| table.no_stack(&mut fragment.names));
        let tag =
            *tags[usize::from(is_asleep)].get_or_insert_with(|| table.tag(SampleTag { is_asleep, ..thread.clone() }));
        table.add(measure, Sample { frame, line, tag, weight, count, time });
    }
    fragment.source.events += profile.leaves.len() as u64;
}

/// py-spy names a profile `Thread 12 "name"` or `Process 7 Thread 12 "name"`, and dotnet-trace `Thread (12)`.
fn thread_tag(name: NameId, names: &mut Names) -> SampleTag {
    let text = names[name].to_owned();
    let (pid, rest) = text.strip_prefix("Process ").and_then(|rest| rest.split_once(' ')).unwrap_or(("", &text));
    let thread = rest.strip_prefix("Thread ").map(|rest| rest.split_once(' ').unwrap_or((rest, "")));
    let Some((tid, thread)) = thread.filter(|(tid, _)| tid.contains(|it: char| it.is_ascii_digit())) else {
        // pyinstrument samples one thread, and names the profile after the command.
        let thread = if text.starts_with("CPU profile for ") { NameId::default() } else { name };
        return SampleTag { thread, ..SampleTag::default() };
    };
    let [pid, tid, thread] = [pid, tid.trim_matches(['(', ')']), thread.trim_matches('"')].map(|it| names.intern(it));
    SampleTag { pid, tid, thread, ..SampleTag::default() }
}
