//! Gathers each sample's frames, and hands tracepoints on to the reader of ftrace.

use tracedrop_trace::{
    Fragment, Function, LOST_EVENTS, LOST_UNCOUNTED_EVENTS, MeasureKind, MeasureUnit, NameId, Names, Nanos,
    ProblemKind, SampleTag, SampledRuntime,
};

use super::line::{Frame, Heading, source_line};
use crate::ImportError;
use crate::formats::linux::ftrace;
use crate::formats::profiles::builder::{ProfileBuilder, Sample};
use crate::formats::profiles::native::unnamed;
use crate::limits::MAX_PERF_EVENTS;
use crate::parse::lines::{Line, LineReader, Verdict};
use crate::parse::scan::{Scan, find, starts};

/// The kernel's default for `perf_event_max_stack`. A stack of exactly this depth has most likely lost its root end.
const DEFAULT_MAX_STACK: usize = 127;

const LEFT_OUT: ProblemKind = ProblemKind::skipped(
    "Samples were skipped, because the file has more than 1,000 kinds of event, or because only some samples of an \
     event have a time or a period.",
);

pub struct Reader {
    profile: ProfileBuilder,
    /// For each measure, whether its samples have times and whether they have periods.
    shapes: Vec<[bool; 2]>,
    open: Option<OpenSample>,
    /// The functions of the open sample, leaf first.
    stack: Vec<u32>,
    /// The address of the last frame, and how many frames before it were inlined at that address.
    address: Vec<u8>,
    inlined: usize,
    architecture: Option<&'static str>,
    tracepoints: Option<Box<ftrace::Reader>>,
}

struct OpenSample {
    event: NameId,
    is_tracepoint: bool,
    tag: SampleTag,
    time: Option<Nanos>,
    period: Option<i64>,
    line: u32,
    /// How many frames the kernel recorded. Inlined frames are added later.
    depth: usize,
}

impl Reader {
    pub fn new(architecture: Option<&'static str>) -> Reader {
        let (shapes, open, stack, address, inlined, tracepoints) = Default::default();
        let profile = ProfileBuilder::new(SampledRuntime::Native);
        Reader { profile, shapes, open, stack, address, inlined, architecture, tracepoints }
    }

    fn take_heading(&mut self, heading: Heading<'_>, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let after_time = if heading.event.is_empty() { heading.rest } else { heading.event };
        if starts(after_time, "PERF_RECORD_LOST") {
            let count = Scan(line.text).skip_past(" lost ").integer();
            let kind = if count.is_some() { &LOST_EVENTS } else { &LOST_UNCOUNTED_EVENTS };
            fragment.problems.record_many(kind, count.unwrap_or(1), line.file_offset);
        }
        if starts(after_time, "PERF_RECORD_") {
            return Verdict::Header;
        }
        if heading.event.is_empty() && !heading.rest.is_empty() && heading.frame().is_none() {
            return Verdict::Unknown;
        }
        let names = &mut fragment.names;
        let [pid, tid] = [heading.pid, heading.tid].map(|id| names.intern_bytes(if id == b"-1" { &[] } else { id }));
        // perf calls a thread whose name it does not know `:tid`.
        let thread = if heading.thread.strip_prefix(b":") == Some(heading.tid) { &[] } else { heading.thread };
        // The kernel's idle task has the id 0.
        let is_asleep = heading.tid == b"0";
        let tag = SampleTag { pid, tid, thread: names.intern_bytes(thread), is_asleep, ..SampleTag::default() };
        let event = names.intern_bytes(if heading.event.is_empty() { b"samples" } else { heading.event });
        let (Heading { time, period, .. }, is_tracepoint) = (heading, heading.is_tracepoint());
        self.open = Some(OpenSample { event, is_tracepoint, tag, time, period, line: 0, depth: 0 });
        if let Some(frame) = heading.frame() {
            self.take_frame(&frame, names);
        }
        if is_tracepoint && time.is_some() {
            let reader = self.tracepoints.get_or_insert_with(|| Box::new(ftrace::Reader::new(self.architecture)));
            return reader.read(line, fragment);
        }
        Verdict::Record
    }

    #[inline]
    fn take_frame(&mut self, frame: &Frame<'_>, names: &mut Names) {
        let module = frame.module.filter(|&module| module != b"inlined");
        let module_name =
            |names: &mut Names| names.intern_bytes(module.filter(|&it| it != b"[unknown]").unwrap_or_default());
        let name = match frame.symbol {
            [] => unnamed(module_name(names), names),
            symbol => names.intern_bytes(symbol),
        };
        let function = self.profile.known_function(name);
        let function = function.unwrap_or_else(|| {
            self.profile.function(Function { name, module: module_name(names), ..Function::default() })
        });
        if self.inlined > 0 && self.address != frame.address {
            self.inlined = 0;
        }
        if let (Some(open), 0) = (&mut self.open, self.inlined) {
            open.depth += 1;
        }
        self.stack.push(function);
        if module.is_none() {
            frame.address.clone_into(&mut self.address);
            self.inlined += 1;
        } else if self.inlined > 0 {
            // An inlined frame names no module. It is in that of the function which holds it, at the same address.
            for &function in self.stack.iter().rev().take(std::mem::take(&mut self.inlined) + 1) {
                let known = &mut self.profile.table.functions[function as usize].module;
                if *known == NameId::default() {
                    *known = module_name(names);
                }
            }
        }
    }

    fn take_source_line(&mut self, text: &[u8], names: &mut Names) {
        let (Some((file, line)), Some(open), Some(&function)) = (source_line(text), &mut self.open, self.stack.last())
        else {
            return;
        };
        let (file, known) = (names.intern_bytes(file), &mut self.profile.table.functions[function as usize].file);
        if *known == NameId::default() {
            *known = file;
        }
        if self.stack.len() == 1 && *known == file {
            open.line = line;
        }
    }

    /// Adds the open sample. A tracepoint without a stack is only an event.
    fn close(&mut self, fragment: &mut Fragment) {
        self.inlined = 0;
        let open = self.open.take().filter(|open| !open.is_tracepoint || !self.stack.is_empty());
        let Some(OpenSample { event, tag, time, period, line, depth, .. }) = open else { return self.stack.clear() };
        let frame = self.profile.stack(self.stack.drain(..).rev(), &mut fragment.names);
        let Some(measure) = self.measure(event, [time.is_some(), period.is_some()], &fragment.names) else {
            return fragment.problems.record(&LEFT_OUT, None);
        };
        let tag = self.profile.tag(SampleTag { is_cut: depth == DEFAULT_MAX_STACK, ..tag });
        self.profile.add(measure, Sample { frame, line, tag, weight: period.unwrap_or(1).into(), count: 1, time });
    }

    fn measure(&mut self, event: NameId, shape: [bool; 2], names: &Names) -> Option<usize> {
        if let Some(index) = self.profile.table.measures.iter().position(|measure| measure.name == event) {
            return (self.shapes[index] == shape).then_some(index);
        }
        (self.shapes.len() < MAX_PERF_EVENTS).then(|| self.shapes.push(shape))?;
        let ([_, has_period], name) = (shape, names[event].as_bytes());
        let is_clock = starts(name, "cpu-clock") || starts(name, "task-clock");
        let is_cycles = find(name, "cycles").is_some() && find(name, "stalled").is_none();
        let kind = match name {
            b"samples" => MeasureKind::Unknown,
            _ if is_clock || is_cycles => MeasureKind::Cpu,
            _ => MeasureKind::Events,
        };
        let unit = if is_clock && has_period { MeasureUnit::Nanoseconds } else { MeasureUnit::Count };
        let index = self.profile.measure(event, unit, kind);
        self.profile.table.measures[index].has_periods = has_period;
        Some(index)
    }
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        if let Some(heading) = Heading::parse(line.text) {
            self.close(fragment);
            return self.take_heading(heading, line, fragment);
        }
        match Frame::of_line(line.text) {
            Some(frame) if self.open.is_some() => self.take_frame(&frame, &mut fragment.names),
            Some(_) => return Verdict::Broken,
            None if starts(line.text, "\t") => return Verdict::Broken,
            None if starts(line.text, "  ") && !starts(line.text, "   ") && !self.stack.is_empty() => {
                self.take_source_line(line.text, &mut fragment.names);
            }
            None => {
                // This may be a damaged heading, whose frames must not join the sample before it.
                self.close(fragment);
                let is_note = starts(line.text, "#") || find(line.text, "PERF_RECORD_").is_some();
                return if is_note { Verdict::Header } else { Verdict::Other };
            }
        }
        Verdict::Header
    }

    /// Only the module at a frame's end shows that the line is whole.
    fn may_be_cut(&self, text: &[u8]) -> bool {
        match Heading::parse(text) {
            Some(heading) if heading.is_tracepoint() => self.tracepoints.as_ref().is_none_or(|it| it.may_be_cut(text)),
            Some(heading) => heading.frame().is_none_or(|frame| frame.module.is_none()),
            None => !starts(text, "#") && Frame::of_line(text).is_none_or(|frame| frame.module.is_none()),
        }
    }

    fn finish(mut self, fragment: &mut Fragment) -> Result<(), ImportError> {
        self.close(fragment);
        let table = &mut self.profile.table;
        // A hybrid processor has an event for each kind of core.
        let of_cpus = table.measures.iter().enumerate().rev().filter(|it| it.1.kind == MeasureKind::Cpu);
        let busiest = of_cpus.max_by_key(|it| it.1.stacks.iter().map(|stack| stack.count).sum::<u64>());
        table.default_measure = busiest.map_or(0, |it| it.0);
        self.profile.finish(fragment);
        self.tracepoints.map_or(Ok(()), |reader| reader.finish(fragment))
    }
}
