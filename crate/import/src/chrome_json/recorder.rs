//! Turns events into a fragment's rows.

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Clock, Edge, EdgeKind, Fragment, Label, LabelId, NameId, Nanos, Place, ProblemKind, Severity, TrackId,
};

use super::FORMAT;
use super::event::{Event, Field, Fields};
use super::keeper::{Keeper, Owner};
use super::recent::Recent;
use crate::format::Input;
use crate::json::{Kind, Value};

/// September 2001. Later times are taken to count from the Unix epoch, since no machine has been up for so long.
const EARLIEST_EPOCH_TIME: Nanos = Nanos(1_000_000_000_000_000_000);

const SKIPPED: ProblemKind = ProblemKind {
    id: "skipped",
    severity: Severity::Lost,
    text: "Events were skipped because they lack a phase, a usable time, a duration or an async id.",
};

const NOT_A_NUMBER: ProblemKind = ProblemKind {
    id: "counter_not_a_number",
    severity: Severity::Repaired,
    text: "Counter values that are not finite numbers were left out of their charts.",
};

const CPU_SAMPLES: ProblemKind = ProblemKind {
    id: "unread_cpu_samples",
    severity: Severity::Unread,
    text: "JavaScript CPU samples are not read, so time in JavaScript functions shows only as the spans around it. \
           Chrome DevTools shows the samples.",
};

const FLOWS: ProblemKind = ProblemKind {
    id: "unread_flows",
    severity: Severity::Unread,
    text: "Flow events, the arrows between spans, are not read. They take no time, so no total is affected.",
};

const OLD_ASYNC: ProblemKind = ProblemKind {
    id: "unread_old_async",
    severity: Severity::Unread,
    text: "Async events of the old kind (phases S, T, p and F) are not read, so they are not among the async spans.",
};

const OTHER_PHASES: ProblemKind = ProblemKind {
    id: "unread_phases",
    severity: Severity::Unread,
    text: "Object snapshots, memory dumps, clock marks and events of unknown phases are not read.",
};

pub struct Recorder {
    fragment: Fragment,
    keeper: Keeper,
    recent: Recent,
    /// A process's name, and the label that tells it from its namesakes, such as "GPU 0".
    process_names: FxHashMap<TrackId, [String; 2]>,
    last_time: Nanos,
}

/// A span, a begin or an end on a thread, which is what nearly all of a large trace consists of.
#[derive(Clone, Copy)]
pub struct Timed {
    pub shape: Shape,
    pub time: Nanos,
    /// A span's CPU time, or an edge's CPU clock.
    pub cpu: Option<Nanos>,
    pub thread: TrackId,
    pub owner: Owner,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Span(Nanos),
    Edge(EdgeKind),
}

impl Recorder {
    pub fn new(input: &Input<'_>) -> Recorder {
        let mut fragment = Fragment::new(input.source, FORMAT.id);
        fragment.empty_spans_are_instants = true;
        let keeper = Keeper::new(input.options, &mut fragment);
        let (recent, process_names, last_time) = Default::default();
        Recorder { fragment, keeper, recent, process_names, last_time }
    }

    pub fn fragment(&mut self) -> &mut Fragment {
        &mut self.fragment
    }

    pub fn problem(&mut self, kind: &ProblemKind, offset: u64, detail: String) {
        self.fragment.problems.describe(kind, self.fragment.place(offset), detail);
    }

    pub fn finish(mut self) -> Fragment {
        for (process, [name, label]) in self.process_names {
            let separator = if name.is_empty() || label.is_empty() { "" } else { ": " };
            let name = self.fragment.names.intern(&format!("{name}{separator}{label}"));
            self.fragment.name_track(process, name);
        }
        if self.last_time >= EARLIEST_EPOCH_TIME {
            self.fragment.source.clock = Clock::Wall(Nanos::ZERO);
        }
        self.fragment
    }

    /// Gives what it has made of a timed event.
    #[inline]
    pub fn event(&mut self, event: &Event<'_>, offset: u64) -> Option<Timed> {
        let timed = self.timed(event, offset);
        match timed {
            Some(timed) => self.record_timed(timed, event.args),
            None if event.has_members => {
                self.fragment.source.events += 1;
                let place = self.fragment.place(offset);
                self.record(event, place).unwrap_or_else(|kind| self.fragment.problems.record(kind, place));
            }
            None => {}
        }
        timed
    }

    #[inline(always)]
    pub fn timed<'a>(&mut self, event: &impl Fields<'a>, offset: u64) -> Option<Timed> {
        let phase = event.phase()?;
        let (shape, cpu) = if phase == b'X' {
            let duration = event.microseconds(Field::Dur).filter(|&duration| duration >= Nanos::ZERO)?;
            (Shape::Span(duration), event.microseconds(Field::Tdur))
        } else {
            let kind = match phase {
                b'B' => EdgeKind::Begin,
                b'E' => end_kind(event, EdgeKind::EndOfNameOrAny),
                _ => return None,
            };
            (Shape::Edge(kind), event.microseconds(Field::Tts))
        };
        let time = event.microseconds(Field::Ts)?;
        if let Shape::Span(duration) = shape {
            Nanos::checked((time + duration).0)?;
        }
        let (thread, label, place) = (self.thread(event), self.label(event), self.fragment.place(offset));
        let owner =
            Owner { label, place, any_category: phase == b'E' && event.padded(Field::Cat).kind == Kind::Absent };
        Some(Timed { shape, time, cpu, thread, owner })
    }

    #[inline(always)]
    pub fn record_timed(&mut self, Timed { shape, time, cpu, thread, owner }: Timed, arguments: Value<'_>) {
        (self.fragment.source.events, self.last_time) = (self.fragment.source.events + 1, time);
        let (is_kept, Owner { label, place, .. }) = (self.keeper.keep(arguments, owner, &mut self.fragment), owner);
        match shape {
            Shape::Span(duration) => self.fragment.span(thread, label, time, duration, cpu, place),
            Shape::Edge(kind) => {
                let (lane, has_arguments) = (NameId::default(), is_kept && kind != EdgeKind::Begin);
                self.fragment
                    .edge(thread, Edge { kind, lane, label, time, cpu_clock: cpu.into(), place, has_arguments });
            }
        }
    }

    /// Whether recording would look at these arguments. Afterwards it is as if it had.
    #[inline]
    pub fn needs(&mut self, arguments: Value<'_>, owner: Owner) -> bool {
        let is_interested = self.keeper.is_interested(arguments, owner);
        if is_interested {
            self.keeper.meet(owner.label, &self.fragment);
        }
        is_interested
    }

    #[inline(never)]
    fn record(&mut self, event: &Event<'_>, place: Place) -> Result<(), &'static ProblemKind> {
        let phase = match *event.ph.text() {
            [] => return Err(&SKIPPED),
            [b'M'] => {
                self.metadata(event);
                return Ok(());
            }
            [phase] => phase,
            _ => b'?',
        };
        let time = event.microseconds(Field::Ts).ok_or(&SKIPPED)?;
        match phase {
            b'X' => return Err(&SKIPPED),
            b'b' => self.async_edge(event, EdgeKind::Begin, time, place).ok_or(&SKIPPED)?,
            b'e' => self.async_edge(event, end_kind(event, EdgeKind::EndOfName), time, place).ok_or(&SKIPPED)?,
            b'n' if async_id(event).is_none() => return Err(&SKIPPED),
            b'i' | b'I' | b'R' | b'n' => self.instant(event, time, place),
            b'C' => self.counter(event, time, place),
            b'P' => return Err(&CPU_SAMPLES),
            b's' | b't' | b'f' => return Err(&FLOWS),
            b'S' | b'T' | b'p' | b'F' => return Err(&OLD_ASYNC),
            _ => return Err(&OTHER_PHASES),
        }
        self.last_time = time;
        Ok(())
    }

    fn async_edge(&mut self, event: &Event<'_>, kind: EdgeKind, time: Nanos, place: Place) -> Option<()> {
        let (id, pid) = async_id(event)?;
        let lane = self.fragment.names.intern_bytes(&[&*event.cat.text(), &id.text(), &pid.text()].join(&0));
        let label = self.label(event);
        let has_arguments = self.keep(event, label, place) && kind != EdgeKind::Begin;
        let edge = Edge { kind, lane, label, time, cpu_clock: None.into(), place, has_arguments };
        let track = self.fragment.async_track();
        self.fragment.edge(track, edge);
        Some(())
    }

    fn keep(&mut self, event: &Event<'_>, label: LabelId, place: Place) -> bool {
        self.keeper.keep(event.args, Owner { label, place, any_category: false }, &mut self.fragment)
    }

    fn instant(&mut self, event: &Event<'_>, time: Nanos, place: Place) {
        let on_thread = event.ph.bytes != b"n" && !matches!(event.s.bytes, b"p" | b"g");
        let track = if on_thread { self.thread(event) } else { self.process(event) };
        let label = self.label(event);
        self.keep(event, label, place);
        self.fragment.instant(track, label, time, place);
    }

    fn counter(&mut self, event: &Event<'_>, time: Nanos, place: Place) {
        let process = self.process(event);
        let mut name = self.fragment.names.intern_bytes(&name(event).text());
        if event.id.is_string() {
            let with_id = [self.fragment.names[name].as_bytes(), &event.id.text()].join(&b' ');
            name = self.fragment.names.intern_bytes(&with_id);
        }
        for (key, value) in event.args.members() {
            let series = self.fragment.names.intern_bytes(&key);
            match value.number() {
                Some(value) => self.fragment.sample(process, name, series, time, value),
                None => self.fragment.problems.record(&NOT_A_NUMBER, place),
            }
        }
    }

    fn metadata(&mut self, event: &Event<'_>) {
        let text = |key| String::from_utf8_lossy(&event.args.member(key).text()).trim().to_owned();
        let sort_index = event.args.member("sort_index").number().unwrap_or_default() as i64;
        let (process, thread) = (self.process(event), self.thread(event));
        match event.name.bytes {
            b"thread_name" if !text("name").is_empty() => {
                let name = self.fragment.names.intern_bytes(&event.args.member("name").text());
                self.fragment.name_track(thread, name);
            }
            b"process_name" => self.process_names.entry(process).or_default()[0] = text("name"),
            b"process_labels" => self.process_names.entry(process).or_default()[1] = text("labels"),
            b"thread_sort_index" => self.fragment.order_track(thread, sort_index),
            b"process_sort_index" => self.fragment.order_track(process, sort_index),
            _ => {}
        }
    }

    #[inline(always)]
    fn label<'a>(&mut self, event: &impl Fields<'a>) -> LabelId {
        let intern = || intern_label(name(event), event.get(Field::Cat), &mut self.fragment);
        self.recent.label(event.padded(Field::Name), event.padded(Field::Cat), intern)
    }

    #[inline(always)]
    fn thread<'a>(&mut self, event: &impl Fields<'a>) -> TrackId {
        let intern = || intern_thread(pid(event), event.get(Field::Tid), &mut self.fragment);
        self.recent.thread(event.padded(Field::Pid), event.padded(Field::Tid), intern)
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
fn end_kind<'a>(event: &impl Fields<'a>, named: EdgeKind) -> EdgeKind {
    if event.padded(Field::Name).length == 0 { EdgeKind::End } else { named }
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
fn async_id<'a>(event: &Event<'a>) -> Option<(Value<'a>, Value<'a>)> {
    let global = Value::default();
    let ids = [(event.id, global), (event.id2.member("global"), global), (event.id2.member("local"), pid(event))];
    ids.into_iter().find(|(id, _)| !id.is_absent())
}
