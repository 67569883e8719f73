//! The sampled stacks of a nettrace. Methods are named last in the file, so stacks are held as addresses until then.

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Column, Fragment, Function, MeasureKind, MeasureUnit, NameId, Names, Nanos, Order, ProblemKind, SampleTag,
    SampledRuntime,
};

use super::builder::{ProfileBuilder, Sample};
use super::dotnet_activity::{Activity, Leaf, is_poll};
use crate::formats::dotnet::events::RUNTIME_PROVIDER;
use crate::parse::binary::Bytes;

const RUNDOWN_PROVIDER: &str = "Microsoft-Windows-DotNETRuntimeRundown";
/// The runtime keeps this many frames, and has no flag for a stack that had more.
const MAX_FRAMES: usize = 100;
const IN_MANAGED_CODE: u32 = 2;

const NO_RUNDOWN: ProblemKind = ProblemKind::repaired(
    "no_rundown",
    "The trace has no rundown, which names the methods when the session ends, so frames are shown as [unknown]. \
     Record again with the rundown on, and stop the session before the process is killed.",
);

/// The first is the one to open with.
const MEASURES: [(&str, MeasureUnit, MeasureKind); 5] = [
    ("managed", MeasureUnit::Count, MeasureKind::Cpu),
    ("wall", MeasureUnit::Count, MeasureKind::Wall),
    ("alloc", MeasureUnit::Bytes, MeasureKind::Allocated),
    ("contention", MeasureUnit::Nanoseconds, MeasureKind::Blocked),
    ("exceptions", MeasureUnit::Count, MeasureKind::Events),
];
const MANAGED: usize = 0;
const WALL: usize = 1;
const ALLOC: usize = 2;
const CONTENTION: usize = 3;
const EXCEPTIONS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StackEvent {
    Sample,
    Allocation,
    Exception,
    WaitStart,
    WaitEnd,
    CompiledMethod,
    RundownMethod,
    Module,
}

impl StackEvent {
    pub fn of(provider: &str, id: u32) -> Option<StackEvent> {
        Some(match (provider, id) {
            ("Microsoft-DotNETCore-SampleProfiler", 0) => StackEvent::Sample,
            (RUNTIME_PROVIDER, 10) => StackEvent::Allocation,
            (RUNTIME_PROVIDER, 80) => StackEvent::Exception,
            (RUNTIME_PROVIDER, 81) => StackEvent::WaitStart,
            (RUNTIME_PROVIDER, 91) => StackEvent::WaitEnd,
            (RUNTIME_PROVIDER, 143) => StackEvent::CompiledMethod,
            (RUNDOWN_PROVIDER, 144) => StackEvent::RundownMethod,
            (RUNTIME_PROVIDER, 152) | (RUNDOWN_PROVIDER, 154) => StackEvent::Module,
            _ => return None,
        })
    }
}

/// Where and when an event happened.
#[derive(Clone, Copy)]
pub struct Origin {
    pub pid: u64,
    pub tid: u64,
    pub stack_id: u64,
    pub time: Nanos,
}

/// One compilation of a method.
struct Body {
    /// The process and the address.
    start: (u64, u64),
    size: u32,
    module: u64,
    name: String,
}

struct Row {
    time: Nanos,
    weight: i64,
    /// The index of the stack's addresses.
    stack: u32,
    /// The index of the context.
    context: u32,
}

/// What many rows share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Context {
    pid: u64,
    tid: u64,
    measure: usize,
    class: NameId,
}

#[derive(Default)]
pub struct Samples {
    pub pointer_bytes: usize,
    /// The stacks since the last sequence point, by id: where each is in `recent_bytes`, and its index once it is used.
    recent: FxHashMap<u64, (usize, usize, Option<u32>)>,
    recent_bytes: Vec<u8>,
    /// The index of each distinct stack, by its process and its addresses.
    stacks: FxHashMap<(u64, Vec<u8>), u32>,
    contexts: FxHashMap<Context, u32>,
    rows: Column<Row>,
    /// The stack with which each thread began to wait for a lock.
    waits: FxHashMap<(u64, u64), u32>,
    bodies: Vec<Body>,
    modules: FxHashMap<(u64, u64), String>,
    has_samples: bool,
    has_rundown: bool,
}

impl Samples {
    pub fn add_stacks(&mut self, mut block: Bytes<'_>) -> Option<()> {
        let first = u64::from(block.u32()?);
        for id in first..first + u64::from(block.u32()?) {
            let (length, start) = (block.u32()?, self.recent_bytes.len());
            self.recent_bytes.extend_from_slice(block.take(length.into())?.0);
            self.recent.insert(id, (start, self.recent_bytes.len(), None));
        }
        Some(())
    }

    /// Ids start again after a sequence point.
    pub fn forget_stack_ids(&mut self) {
        self.recent = FxHashMap::default();
        self.recent_bytes.clear();
    }

    fn stack(&mut self, origin: Origin) -> u32 {
        let mut none = (0, 0, None);
        let (start, end, index) = self.recent.get_mut(&origin.stack_id).unwrap_or(&mut none);
        let next = self.stacks.len() as u32;
        let addresses = &self.recent_bytes[*start..*end];
        *index.get_or_insert_with(|| *self.stacks.entry((origin.pid, addresses.to_vec())).or_insert(next))
    }

    /// `None` for an event that is too short. Early versions of allocations and waits lack an amount, and add nothing.
    #[inline(never)]
    pub fn add(&mut self, event: StackEvent, origin: Origin, payload: Bytes<'_>, names: &mut Names) -> Option<()> {
        let (Origin { pid, tid, mut time, .. }, mut class) = (origin, NameId::default());
        let (measure, weight, stack) = match event {
            StackEvent::Sample => {
                let measure = if payload.at(0).u32()? == IN_MANAGED_CODE { MANAGED } else { WALL };
                self.has_samples = true;
                (measure, 1, self.stack(origin))
            }
            StackEvent::Allocation => {
                let Some(name) = payload.at(18 + self.pointer_bytes).wide_text() else { return Some(()) };
                class = names.intern(&name);
                (ALLOC, i64::try_from(payload.at(10).u64()?).ok()?, self.stack(origin))
            }
            StackEvent::Exception => {
                class = names.intern(&payload.at(0).wide_text().unwrap_or_default());
                (EXCEPTIONS, 1, self.stack(origin))
            }
            StackEvent::WaitStart => {
                let stack = self.stack(origin);
                self.waits.insert((pid, tid), stack);
                return Some(());
            }
            StackEvent::WaitEnd => {
                let wait = payload.at(3).u64().zip(self.waits.remove(&(pid, tid)));
                let Some((bits, stack)) = wait else { return Some(()) };
                let length = Nanos::checked(f64::from_bits(bits) as i64).filter(|&it| it >= Nanos::ZERO)?;
                time = (time - length).max(Nanos::ZERO);
                (CONTENTION, length.0, stack)
            }
            StackEvent::CompiledMethod | StackEvent::RundownMethod => {
                let (module, address, size) = (payload.at(8).u64()?, payload.at(16).u64()?, payload.at(24).u32()?);
                let mut texts = payload.at(36);
                let name = texts.wide_text()? + "." + &texts.wide_text()?;
                self.bodies.push(Body { start: (pid, address), size, module, name });
                self.has_rundown |= event == StackEvent::RundownMethod;
                return Some(());
            }
            StackEvent::Module => {
                self.modules.insert((pid, payload.at(0).u64()?), payload.at(24).wide_text()?);
                return Some(());
            }
        };
        let next = self.contexts.len() as u32;
        let context = *self.contexts.entry(Context { pid, tid, measure, class }).or_insert(next);
        self.rows.push(Row { time, weight, stack, context });
        Some(())
    }

    pub fn finish(mut self, fragment: &mut Fragment) {
        // Without the sampler and without the methods' names, a trace is only about the collector.
        if !self.has_samples && (!self.has_rundown || self.rows.is_empty()) {
            return;
        }
        if !self.has_rundown {
            fragment.problems.record(&NO_RUNDOWN, None);
        }
        let (mut profile, names) = (ProfileBuilder::new(SampledRuntime::DotNet), &mut fragment.names);
        for (name, unit, kind) in MEASURES {
            profile.measure(names.intern(name), unit, kind);
        }
        let frames = self.frames(&mut profile, names);
        let mut contexts: Vec<_> = self.contexts.into_iter().collect();
        contexts.order_by_key(|&(_, index)| index);
        let mut activity = Activity::new(frames.iter().map(|it| it.2).collect(), contexts.len());
        for row in self.rows.iter() {
            if let measure @ (MANAGED | WALL) = contexts[row.context as usize].0.measure {
                activity.observe(row.context, row.stack, measure == MANAGED);
            }
        }
        if self.has_samples && !activity.has_marks() {
            fragment.source.facts.push(("marks".to_owned(), "missing".to_owned()));
        }
        let mut tags = vec![[None; 4]; contexts.len()];
        let start = fragment.source.extent.map_or(Nanos::ZERO, |extent| extent.start);
        for Row { time, weight, stack, context } in self.rows.into_rows() {
            let (Context { pid, tid, measure, class }, _) = contexts[context as usize];
            let (frame, is_cut, _) = frames[stack as usize];
            let measure = match measure {
                MANAGED | WALL if activity.is_running(stack, measure == MANAGED) => MANAGED,
                MANAGED => WALL,
                other => other,
            };
            let tag = *tags[context as usize][usize::from(is_cut) + 2 * usize::from(measure == WALL)]
                .get_or_insert_with(|| {
                    let [pid, tid] = [pid, tid].map(|id| names.intern(&id.to_string()));
                    let labels =
                        (class != NameId::default()).then(|| (names.intern("class"), class)).into_iter().collect();
                    profile.tag(SampleTag {
                        pid,
                        tid,
                        labels,
                        is_asleep: measure == WALL,
                        is_cut,
                        ..SampleTag::default()
                    })
                });
            let sample = Sample { frame, line: 0, tag, weight: weight.into(), count: 1, time: Some(time.max(start)) };
            profile.add(measure, sample);
            if measure == MANAGED {
                profile.add(WALL, sample);
            }
        }
        profile.finish(fragment);
    }

    /// The leaf's frame of each stack, whether the stack is cut, and what its end says.
    fn frames(&mut self, profile: &mut ProfileBuilder, names: &mut Names) -> Vec<(u32, bool, Leaf)> {
        self.bodies.order_by_key(|body| body.start);
        let mut stacks: Vec<_> = self.stacks.iter().collect();
        stacks.order_by_key(|&(_, &index)| index);
        // The last stands for the addresses that are in no body.
        let (mut of_bodies, mut functions) = (vec![None; self.bodies.len() + 1], Vec::new());
        let frame = |(&(pid, ref addresses), _): (&(u64, Vec<u8>), _)| {
            functions.clear();
            let mut last_named = ("", 0);
            for pointer in addresses.chunks_exact(self.pointer_bytes.max(4)).rev().map(Bytes) {
                let address = pointer.at(0).u64().or(pointer.at(0).u32().map(u64::from)).unwrap_or(0);
                let before = self.bodies.partition_point(|body| body.start <= (pid, address)).checked_sub(1);
                let holds = |body: &Body| body.start.0 == pid && address - body.start.1 < body.size.into();
                let index = before.filter(|&index| holds(&self.bodies[index])).unwrap_or(self.bodies.len());
                if let Some(body) = self.bodies.get(index) {
                    last_named = (&body.name, if is_poll(&body.name) { last_named.1 } else { functions.len() + 1 });
                }
                functions.push(*of_bodies[index].get_or_insert_with(|| {
                    let body = self.bodies.get(index);
                    let module = body.and_then(|body| self.modules.get(&(pid, body.module)));
                    let name = names.intern(body.map_or("[unknown]", |body| &body.name));
                    let module = names.intern(module.map_or("", String::as_str));
                    profile.function(Function { name, module, ..Function::default() })
                }));
            }
            let leaf = Leaf::of(last_named.0, last_named.1 < functions.len() || functions.is_empty());
            functions.truncate(if leaf == Leaf::Work { last_named.1 } else { functions.len() });
            (profile.stack(functions.iter().copied(), names), functions.len() >= MAX_FRAMES, leaf)
        };
        stacks.into_iter().map(frame).collect()
    }
}
