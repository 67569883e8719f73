//! Sampled stacks, held as a tree, so that memory follows the distinct stacks. Samples never become spans.

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Column, Export, NameId, Nanos, SOURCE_COLUMNS, SourceId, TimeRange, Track, columns, values};

/// The samples of one file.
#[derive(Debug, Default)]
pub struct SampleTable {
    /// The file.
    pub source: SourceId,
    /// What ran the sampled code, if the file says.
    pub runtime: SampledRuntime,
    /// The functions. No two have one name.
    pub functions: Vec<Function>,
    /// The tree of stacks. A parent comes before its children, and no two siblings have one function.
    pub frames: Vec<StackFrame>,
    /// What the samples say beside their stacks. The first tag says nothing.
    pub tags: Vec<SampleTag>,
    /// What was counted. Measures are never added together.
    pub measures: Vec<Measure>,
    /// The index of the measure to open with.
    pub default_measure: usize,
    /// How long the recording lasted, if the file says so and its samples have no times.
    pub duration: Option<Nanos>,
    /// When that recording began, on the wall clock, if the file says.
    pub start: Option<Nanos>,
    /// Hot lines that the file counts apart from its samples.
    pub line_hits: Vec<LineHits>,
}

/// What ran the sampled code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SampledRuntime {
    /// Only the names of the functions tell.
    #[default]
    Unknown,
    /// Node, Deno or a browser.
    JavaScript,
    /// Go.
    Go,
    /// A Java virtual machine.
    Jvm,
    /// .NET.
    DotNet,
    /// Machine code, named by its symbols.
    Native,
}

/// A sampled function.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Function {
    /// What tells the function from all others, such as `parse (app.js:3:22)`.
    pub name: NameId,
    /// The path or URL of its source. Empty if not recorded.
    pub file: NameId,
    /// The path of its library or executable. Empty if not recorded.
    pub module: NameId,
}

/// A function, as reached through one chain of callers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StackFrame {
    /// The index of the caller's frame. `None` for the root of a stack.
    pub parent: Option<u32>,
    /// The index of the function.
    pub function: u32,
}

/// What a sample says beside its stack. A name is empty where it is not recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SampleTag {
    /// The process id, written as in the keys of tracks.
    pub pid: NameId,
    /// The thread id, written as in the keys of tracks.
    pub tid: NameId,
    /// The thread's name.
    pub thread: NameId,
    /// Keys with values, such as a route, the class of a lock or the path of a file.
    pub labels: Vec<(NameId, NameId)>,
    /// Whether the producer says that the thread was not running.
    pub is_asleep: bool,
    /// Whether the producer dropped the root end of the stack.
    pub is_cut: bool,
}

/// One thing that a profile counts.
#[derive(Debug, Default)]
pub struct Measure {
    /// Such as `cpu` or `alloc_space`.
    pub name: NameId,
    /// The unit of the weights.
    pub unit: MeasureUnit,
    /// What a sample stands for.
    pub kind: MeasureKind,
    /// Whether a sample weighs its period, which is the number of events since the sample before it.
    pub has_periods: bool,
    /// The sums per distinct stack, line and tag.
    pub stacks: Vec<WeightedStack>,
    /// Every sample, in no promised order, if the samples have times. Otherwise none.
    pub timed: Column<TimedSample>,
}

/// The unit of a measure's weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MeasureUnit {
    /// Nanoseconds.
    Nanoseconds,
    /// Bytes.
    Bytes,
    /// Samples, events or things.
    Count,
    /// The file gives no known unit. Such weights may have fractions, so they are held as [`STEPS_PER_WEIGHT`] times
    /// their value.
    #[default]
    Unknown,
}

/// A weight without a unit keeps nine decimal places, so that seconds keep their nanoseconds.
pub const STEPS_PER_WEIGHT: i128 = 1_000_000_000;

/// What a sample stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MeasureKind {
    /// Time on a processor.
    Cpu,
    /// The time of each thread, running or not.
    Wall,
    /// Bytes or objects that were ever made.
    Allocated,
    /// Bytes or objects that are still alive.
    InUse,
    /// Time blocked at locks or channels, or the number of such waits.
    Blocked,
    /// Time in reads and writes.
    Io,
    /// Waits that are mostly idleness, such as sleeps, and pauses that have a table of their own.
    Resting,
    /// Threads or goroutines at one moment.
    Threads,
    /// Other events, such as page faults.
    Events,
    /// The file does not say.
    #[default]
    Unknown,
}

/// The samples that share a stack, a line and a tag.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WeightedStack {
    /// The index of the leaf's frame.
    pub frame: u32,
    /// The line that the leaf was running, or 0 if that is not recorded.
    pub line: u32,
    /// The index of the tag.
    pub tag: u32,
    /// How many samples were added up, or 0 if the file does not say.
    pub count: u64,
    /// The sum of their weights.
    pub weight: i128,
}

/// A sample with a time. It is also a part of its [`WeightedStack`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TimedSample {
    /// When the sample was taken.
    pub time: Nanos,
    /// The sample's weight.
    pub weight: i64,
    /// The index of its weighted stack.
    pub stack: u32,
    /// How many samples it stands for, or 0 if the file does not say.
    pub count: u32,
}

/// How often a line was running, in the whole profile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineHits {
    /// The index of the function.
    pub function: u32,
    /// The line, from 1.
    pub line: u32,
    /// The number of samples.
    pub hits: u64,
}

impl MeasureUnit {
    /// The unit's name in reports and exports.
    pub fn name(self) -> &'static str {
        match self {
            MeasureUnit::Nanoseconds => "nanoseconds",
            MeasureUnit::Bytes => "bytes",
            MeasureUnit::Count => "count",
            MeasureUnit::Unknown => "none",
        }
    }

    fn value(self, weight: i128) -> f64 {
        weight as f64 / if self == MeasureUnit::Unknown { STEPS_PER_WEIGHT as f64 } else { 1.0 }
    }
}

impl SampleTable {
    /// Whether one of the table's measures shows a single moment, or counts from the start of its process.
    pub fn is_snapshot(&self, measure: &Measure) -> bool {
        use MeasureKind::*;
        self.duration.is_none()
            && measure.timed.is_empty()
            && matches!(measure.kind, InUse | Allocated | Blocked | Threads)
    }

    /// Removes the samples with times that `keeps` refuses.
    pub(crate) fn retain_timed(&mut self, keeps: &mut dyn FnMut(&TimedSample) -> bool) {
        for Measure { stacks, timed, .. } in &mut self.measures {
            timed.retain_mut(|sample| {
                let is_kept = keeps(sample);
                if !is_kept {
                    stacks[sample.stack as usize].weight -= i128::from(sample.weight);
                    stacks[sample.stack as usize].count -= u64::from(sample.count);
                }
                is_kept
            });
        }
    }
}

impl TableEntry for SampleTable {
    fn source(&self, _: &[Track]) -> SourceId {
        self.source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        let of_functions = self.functions.iter_mut().flat_map(|it| [&mut it.name, &mut it.file, &mut it.module]);
        of_functions.chain(self.measures.iter_mut().map(|it| &mut it.name)).for_each(|name| *name = ids.name(*name));
        for tag in &mut self.tags {
            [tag.pid, tag.tid, tag.thread] = [tag.pid, tag.tid, tag.thread].map(|name| ids.name(name));
            tag.labels.iter_mut().for_each(|label| *label = (ids.name(label.0), ids.name(label.1)));
        }
    }

    fn shift_times(&mut self, by: Nanos) {
        for measure in &mut self.measures {
            measure.timed.iter_mut().for_each(|sample| sample.time += by);
        }
    }

    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        self.measures.iter().flat_map(|measure| measure.timed.iter()).map(|sample| TimeRange::at(sample.time))
    }

    fn retain_usual_times(&mut self, filter: &mut StrayFilter) -> bool {
        self.retain_timed(&mut |sample| filter.keeps_record(TimeRange::at(sample.time), None));
        true
    }
}

pub const EXPORTS: &[Export] = &[
    Export {
        name: "frames",
        columns: [SOURCE_COLUMNS, columns!(id: Int, parent_id: Int, function: Text, file: Text, module: Text)],
        write_rows: |trace, out| {
            for (table, first_id) in with_first_ids(&trace.samples) {
                for (frame, id) in table.frames.iter().zip(first_id..) {
                    let Function { name, file, module } = table.functions[frame.function as usize];
                    let [name, file, module] = [name, file, module].map(|it| recorded(&trace.names[it]));
                    let parent = frame.parent.map(|it| first_id + it as usize);
                    out.row(&trace.source_values(table.source), &values![id, parent, name, file, module])?;
                }
            }
            Ok(())
        },
    },
    Export {
        name: "samples",
        columns: [
            SOURCE_COLUMNS,
            columns!(
                measure: Text, unit: Text, frame_id: Int, function: Text, line: Int, pid: Text, tid: Text,
                thread: Text, labels: Text, time_ns: Int, count: Int, weight: Float
            ),
        ],
        write_rows: |trace, out| {
            for (table, first_id) in with_first_ids(&trace.samples) {
                let (leading, name) = (trace.source_values(table.source), |id| recorded(&trace.names[id]));
                let label = |&(key, value): &(NameId, NameId)| format!("{}={}", &trace.names[key], &trace.names[value]);
                let labels = |tag: &SampleTag| tag.labels.iter().map(label).collect::<Vec<_>>().join("\n");
                let labels: Vec<_> = table.tags.iter().map(labels).collect();
                for measure in &table.measures {
                    let timed = measure.timed.iter().map(|it| {
                        let (weight, count) = (it.weight.into(), it.count.into());
                        (WeightedStack { weight, count, ..measure.stacks[it.stack as usize] }, Some(it.time))
                    });
                    let sums = measure.stacks.iter().filter(|_| measure.timed.is_empty()).map(|&it| (it, None));
                    for (stack, time) in timed.chain(sums) {
                        let (tag, frame) = (&table.tags[stack.tag as usize], stack.frame as usize);
                        let function = table.functions[table.frames[frame].function as usize].name;
                        let [line, count] = [stack.line.into(), stack.count].map(|it| (it > 0).then_some(it as usize));
                        let row = values![
                            name(measure.name),
                            measure.unit.name(),
                            first_id + frame,
                            name(function),
                            line,
                            name(tag.pid),
                            name(tag.tid),
                            name(tag.thread),
                            recorded(&labels[stack.tag as usize]),
                            time,
                            count,
                            measure.unit.value(stack.weight)
                        ];
                        out.row(&leading, &row)?;
                    }
                }
            }
            Ok(())
        },
    },
];

/// The ids of frames go on from one profile to the next, so that an id holds within the whole export.
fn with_first_ids(tables: &[SampleTable]) -> impl Iterator<Item = (&SampleTable, usize)> {
    tables.iter().scan(0, |next, table| Some((table, std::mem::replace(next, *next + table.frames.len()))))
}

fn recorded(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}
