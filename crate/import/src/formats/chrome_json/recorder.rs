//! Turns events into a fragment's rows.

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    BeginOrEnd, BeginOrEndKind, Clock, FileOffset, Fragment, Label, LabelId, NameId, Nanos, ProblemKind, TrackId,
};

use super::FORMAT;
use super::argument_extractor::{ArgumentExtractor, Owner};
use super::event::{Event, Field, Fields};
use super::flows::{self, Flow};
use super::id_cache::IdCache;
use super::node_hooks::NodeHooks;
use super::problems::{CHROMIUM_OVERFLOW, CPU_SAMPLES, NOT_A_NUMBER, OTHER_PHASES, SKIPPED};
use super::script_samples::ScriptSamples;
use crate::format::Input;
use crate::parse::json::{Kind, Value};

#[derive(Default)]
pub struct Recorder {
    pub fragment: Fragment,
    extractor: ArgumentExtractor,
    ids: IdCache,
    /// A process's name, and the label that tells it from its namesakes, such as "GPU 0".
    process_names: FxHashMap<TrackId, [String; 2]>,
    /// How many more events count from the epoch than do not. A majority decides, since a time may be stray.
    epoch_majority: i64,
    script_samples: ScriptSamples,
    node_hooks: NodeHooks,
}

/// A span, a begin, an end or an instant on a thread, which is what nearly all of a large trace consists of.
#[derive(Clone, Copy)]
pub struct Timed {
    pub shape: Shape,
    pub time: Nanos,
    /// A span's CPU time, or the CPU clock at a begin or an end.
    pub cpu: Option<Nanos>,
    pub thread: TrackId,
    pub owner: Owner,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Span(Nanos),
    BeginOrEnd(BeginOrEndKind),
    Instant,
}

impl Recorder {
    pub fn new(input: &Input<'_>) -> Recorder {
        let mut fragment = Fragment::new(input.source, FORMAT.id);
        fragment.empty_spans_are_instants = true;
        fragment.source.may_be_rotated = true;
        let extractor = ArgumentExtractor::new(input.options, &mut fragment);
        Recorder { fragment, extractor, ..Recorder::default() }
    }

    pub fn problem(&mut self, kind: &ProblemKind, offset: u64, detail: String) {
        self.fragment.problems.describe(kind, self.fragment.file_offset(offset), detail);
    }

    pub fn finish(mut self) -> Fragment {
        for (process, [name, label]) in self.process_names {
            let separator = if name.is_empty() || label.is_empty() { "" } else { ": " };
            let name = self.fragment.names.intern(&format!("{name}{separator}{label}"));
            self.fragment.name_track(process, name);
        }
        self.script_samples.finish(&mut self.fragment);
        if self.epoch_majority > 0 {
            self.fragment.source.clock = Clock::Wall(Nanos::ZERO);
        }
        self.fragment
    }

    /// Gives what it has made of a timed event.
    #[inline]
    pub fn event(&mut self, event: &Event<'_>, offset: u64) -> Option<Timed> {
        let timed = self.timed(event, offset);
        match timed {
            Some(timed) => self.record_timed(timed, event.get(Field::Args)),
            None if event.has(Field::BindId) && self.span_with_flow(event, offset).is_some() => {}
            None if let Some(flow) = self.flow(event) => self.record_flow(flow, offset),
            None if event.has_members => {
                self.fragment.source.events += 1;
                let file_offset = self.fragment.file_offset(offset);
                self.record(event, file_offset).unwrap_or_else(|kind| self.quote(kind, file_offset, || event.text()));
            }
            None => {}
        }
        timed
    }

    /// Counts a problem. The first event that has it is its example, on one line.
    pub fn quote<'a>(&mut self, kind: &ProblemKind, file_offset: FileOffset, text: impl FnOnce() -> &'a [u8]) {
        if self.fragment.problems.count(kind.id) > 0 {
            return self.fragment.problems.record(kind, file_offset);
        }
        let lines = text().split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        self.fragment.problems.quote(kind, file_offset, &lines.collect::<Vec<_>>().join(&b' '));
    }

    /// A time of zero is no sign of either clock.
    #[inline(always)]
    fn note_time(&mut self, time: Nanos) {
        self.epoch_majority += 2 * i64::from(time >= Nanos::MIN_EPOCH_TIME) - i64::from(time != Nanos::ZERO);
    }

    #[inline(never)]
    fn span_with_flow(&mut self, event: &Event<'_>, offset: u64) -> Option<()> {
        let timed = self.on_thread(event, offset)?;
        self.record_timed(timed, event.get(Field::Args));
        self.fragment.flow_events.extend(flows::of_span(event, timed.time, timed.owner.file_offset));
        Some(())
    }

    /// A span with a flow does not count, since it holds more than a [`Timed`] does.
    #[inline(always)]
    pub fn timed<'a>(&mut self, event: &impl Fields<'a>, offset: u64) -> Option<Timed> {
        if event.has(Field::BindId) { None } else { self.on_thread(event, offset) }
    }

    #[inline(always)]
    fn on_thread<'a>(&mut self, event: &impl Fields<'a>, offset: u64) -> Option<Timed> {
        let phase = event.phase()?;
        let (shape, cpu) = if phase == b'X' {
            let duration = event.microseconds(Field::Dur).filter(|&duration| duration >= Nanos::ZERO)?;
            (Shape::Span(duration), event.microseconds(Field::Tdur))
        } else if matches!(phase, b'i' | b'I' | b'R') {
            if matches!(event.get(Field::S).bytes, b"p" | b"g") {
                return None;
            }
            (Shape::Instant, None)
        } else {
            let kind = match phase {
                b'B' => BeginOrEndKind::Begin,
                b'E' => end_kind(event, BeginOrEndKind::EndOfNameOrAny),
                _ => return None,
            };
            (Shape::BeginOrEnd(kind), event.microseconds(Field::Tts))
        };
        let time = event.microseconds(Field::Ts)?;
        if let Shape::Span(duration) = shape {
            Nanos::checked((time + duration).0)?;
        }
        let (thread, label, file_offset) = (self.thread(event), self.label(event), self.fragment.file_offset(offset));
        let owner =
            Owner { label, file_offset, any_category: phase == b'E' && event.padded(Field::Cat).kind == Kind::Absent };
        Some(Timed { shape, time, cpu, thread, owner })
    }

    #[inline(always)]
    pub fn record_timed(&mut self, Timed { shape, time, cpu, thread, owner }: Timed, arguments: Value<'_>) {
        self.fragment.source.events += 1;
        self.note_time(time);
        let Owner { label, file_offset, .. } = owner;
        let is_kept = self.extractor.keep(arguments, owner, &mut self.fragment);
        if is_kept && self.extractor.holds_profile(label) {
            self.script_samples.add_whole(thread, arguments, &mut self.fragment.names);
        }
        match shape {
            Shape::Span(duration) => self.fragment.span(thread, label, time, duration, cpu, file_offset),
            Shape::BeginOrEnd(kind) => {
                let (lane, has_arguments) = (NameId::default(), is_kept && kind != BeginOrEndKind::Begin);
                let edge = BeginOrEnd { kind, lane, label, time, cpu_clock: cpu.into(), file_offset, has_arguments };
                self.fragment.edge(thread, edge);
            }
            Shape::Instant => self.fragment.instant(thread, label, time, file_offset),
        }
    }

    /// Gives nothing for another kind of event, or for a flow event without a time.
    #[inline(never)]
    pub fn flow<'a>(&mut self, event: &impl Fields<'a>) -> Option<Flow> {
        flows::is_flow(event).then_some(())?;
        if flows::repeats_a_launch(event) {
            return Some(Flow::RepeatedLaunch);
        }
        // A flow takes no time, so one without an id loses nothing that a total needs.
        let (time, ids) = (event.microseconds(Field::Ts)?, async_id(event).unwrap_or_default());
        Some(flows::of_phase(event, ids, self.thread(event), time))
    }

    #[inline]
    pub fn record_flow(&mut self, flow: Flow, offset: u64) {
        self.fragment.source.events += 1;
        if let Some(row) = flow.row(self.fragment.file_offset(offset)) {
            self.note_time(row.time);
            self.fragment.flow_event(row);
        }
    }

    /// Whether recording would look at these arguments. Afterwards it is as if it had.
    #[inline]
    pub fn needs(&mut self, arguments: Value<'_>, owner: Owner) -> bool {
        let is_interested = self.extractor.is_interested(arguments, owner);
        if is_interested {
            self.extractor.meet(owner.label, &self.fragment);
        }
        is_interested
    }

    #[inline(never)]
    fn record(&mut self, event: &Event<'_>, file_offset: FileOffset) -> Result<(), &'static ProblemKind> {
        let phase = match *event.get(Field::Ph).text() {
            [] => return Err(&SKIPPED),
            [b'M'] => return self.metadata(event),
            [b'P'] => return self.cpu_samples(event).ok_or(&CPU_SAMPLES),
            [phase] if b"XBEbenSTpFiIRCstf".contains(&phase) => phase,
            _ => return Err(&OTHER_PHASES),
        };
        let time = event.microseconds(Field::Ts).ok_or(&SKIPPED)?;
        match phase {
            b'b' | b'S' | b'e' | b'F' => self.async_begin_or_end(event, phase, time, file_offset).ok_or(&SKIPPED)?,
            b'n' if async_id(event).is_none() => return Err(&SKIPPED),
            b'i' | b'I' | b'R' | b'n' | b'T' | b'p' => self.instant_of_process(event, time, file_offset),
            b'C' => self.counter(event, time, file_offset),
            b'X' if is_webpack_placeholder(event) => {}
            _ => return Err(&SKIPPED),
        }
        self.note_time(time);
        Ok(())
    }

    fn async_begin_or_end(&mut self, event: &Event<'_>, phase: u8, time: Nanos, offset: FileOffset) -> Option<()> {
        let is_begin = matches!(phase, b'b' | b'S');
        let kind = if is_begin { BeginOrEndKind::Begin } else { end_kind(event, BeginOrEndKind::EndOfName) };
        let (id, pid) = async_id(event)?;
        // Async spans of the old kind do not nest, so the name is part of what pairs them.
        let name = if phase.is_ascii_uppercase() { event.get(Field::Name) } else { Value::default() };
        let lane = [event.get(Field::Cat), event.get(Field::Scope), id, pid, name].map(Value::text).join(&0);
        let lane = self.fragment.names.intern_bytes(&lane);
        let label = self.label(event);
        let has_arguments = self.keep(event, label, offset) && !is_begin;
        if NodeHooks::wants(event) {
            let thread = self.thread(event);
            self.node_hooks.note(event, thread, time, offset, &mut self.fragment);
        }
        let edge = BeginOrEnd { kind, lane, label, time, cpu_clock: None.into(), file_offset: offset, has_arguments };
        let track = self.fragment.async_track();
        self.fragment.edge(track, edge);
        Some(())
    }

    fn cpu_samples(&mut self, event: &Event<'_>) -> Option<()> {
        let key = [pid(event), event.get(Field::Id)].map(|id| self.fragment.names.intern_bytes(id.bytes)).into();
        let (time, arguments) = (event.microseconds(Field::Ts)?, event.get(Field::Args));
        match event.get(Field::Name).bytes {
            b"Profile" => {
                let thread = self.thread(event);
                self.script_samples.start(key, thread, time, arguments, &mut self.fragment.names);
            }
            b"ProfileChunk" => self.script_samples.add_chunk(key, time, arguments, &mut self.fragment.names),
            _ => return None,
        }
        self.note_time(time);
        Some(())
    }

    fn keep(&mut self, event: &Event<'_>, label: LabelId, file_offset: FileOffset) -> bool {
        self.extractor.keep(
            event.get(Field::Args),
            Owner { label, file_offset, any_category: false },
            &mut self.fragment,
        )
    }

    fn instant_of_process(&mut self, event: &Event<'_>, time: Nanos, file_offset: FileOffset) {
        let (track, label) = (self.process(event), self.label(event));
        if self.keep(event, label, file_offset) && self.extractor.holds_profile(label) {
            let thread = self.thread(event);
            self.script_samples.add_whole(thread, event.get(Field::Args), &mut self.fragment.names);
        }
        self.fragment.instant(track, label, time, file_offset);
        if event.has(Field::BindId) {
            self.fragment.flow_events.extend(flows::of_span(event, time, file_offset));
        }
    }

    fn counter(&mut self, event: &Event<'_>, time: Nanos, file_offset: FileOffset) {
        let process = self.process(event);
        let mut name = self.fragment.names.intern_bytes(&name(event).text());
        if event.get(Field::Id).is_string() {
            let with_id = [self.fragment.names[name].as_bytes(), &event.get(Field::Id).text()].join(&b' ');
            name = self.fragment.names.intern_bytes(&with_id);
        }
        let mut values = event.get(Field::Args).members().peekable();
        if values.peek().is_none() {
            self.quote(&NOT_A_NUMBER, file_offset, || event.text());
        }
        for (key, value) in values {
            let series = self.fragment.names.intern_bytes(&key);
            match value.number() {
                Some(value) => self.fragment.counter_value(process, name, series, time, value),
                None => self.quote(&NOT_A_NUMBER, file_offset, || event.text()),
            }
        }
    }

    fn metadata(&mut self, event: &Event<'_>) -> Result<(), &'static ProblemKind> {
        let arguments = event.get(Field::Args);
        let text = |key| String::from_utf8_lossy(&arguments.member(key).text()).trim().to_owned();
        let sort_index = arguments.member("sort_index").number().unwrap_or_default() as i64;
        let (process, thread) = (self.process(event), self.thread(event));
        match event.get(Field::Name).bytes {
            b"thread_name" if !text("name").is_empty() => {
                let name = self.fragment.names.intern_bytes(&arguments.member("name").text());
                self.fragment.name_track(thread, name);
            }
            b"process_name" => self.process_names.entry(process).or_default()[0] = text("name"),
            b"process_labels" => self.process_names.entry(process).or_default()[1] = text("labels"),
            b"thread_sort_index" => self.fragment.order_track(thread, sort_index),
            b"process_sort_index" => self.fragment.order_track(process, sort_index),
            b"trace_buffer_overflowed" => return Err(&CHROMIUM_OVERFLOW),
            // Other metadata, such as a version or a count of CPUs, holds no time and no name.
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn label<'a>(&mut self, event: &impl Fields<'a>) -> LabelId {
        let intern = || intern_label(name(event), event.get(Field::Cat), &mut self.fragment);
        self.ids.label(event.padded(Field::Name), event.padded(Field::Cat), intern)
    }

    #[inline(always)]
    fn thread<'a>(&mut self, event: &impl Fields<'a>) -> TrackId {
        let intern = || intern_thread(pid(event), event.get(Field::Tid), &mut self.fragment);
        self.ids.thread(event.padded(Field::Pid), event.padded(Field::Tid), intern)
    }

    fn process(&mut self, event: &Event<'_>) -> TrackId {
        let pid = self.fragment.names.intern_bytes(&pid(event).text());
        self.fragment.process(pid)
    }
}

#[inline(never)]
fn intern_label(name: Value<'_>, category: Value<'_>, fragment: &mut Fragment) -> LabelId {
    let [name, category] = [name, category].map(|value| fragment.names.intern_bytes(&value.text()));
    fragment.labels.intern(Label { name, category })
}

#[inline(never)]
fn intern_thread(pid: Value<'_>, tid: Value<'_>, fragment: &mut Fragment) -> TrackId {
    let [pid, tid] = [pid, if tid.is_absent() { pid } else { tid }].map(|id| fragment.names.intern_bytes(&id.text()));
    fragment.thread(pid, tid)
}

/// An end without a name closes whatever is innermost.
#[inline(always)]
fn end_kind<'a>(event: &impl Fields<'a>, named: BeginOrEndKind) -> BeginOrEndKind {
    if event.padded(Field::Name).length == 0 { BeginOrEndKind::End } else { named }
}

#[inline(always)]
fn pid<'a>(event: &impl Fields<'a>) -> Value<'a> {
    Some(event.get(Field::Pid)).filter(|pid| !pid.is_absent()).unwrap_or(Value { kind: Kind::Word, bytes: b"0" })
}

#[inline(always)]
fn name<'a>(event: &impl Fields<'a>) -> Value<'a> {
    let nameless = Value { kind: Kind::String, bytes: b"[No name]" };
    Some(event.get(Field::Name)).filter(|name| !name.is_absent()).unwrap_or(nameless)
}

/// The id, and the process that it is local to, if it is.
fn async_id<'a>(event: &impl Fields<'a>) -> Option<(Value<'a>, Value<'a>)> {
    let (global, id2) = (Value::default(), event.get(Field::Id2));
    if event.has(Field::Id) {
        return Some((event.get(Field::Id), global));
    }
    [(id2.member("global"), global), (id2.member("local"), pid(event))].into_iter().find(|(id, _)| !id.is_absent())
}

/// webpack writes one task without a duration, so that DevTools shows its profile. The misspelt file is webpack's own.
#[cold]
fn is_webpack_placeholder(event: &Event<'_>) -> bool {
    event.get(Field::Args).members().any(|(_, value)| value.bytes.ends_with(b"ipc_moji_bootstrap.cc"))
}
