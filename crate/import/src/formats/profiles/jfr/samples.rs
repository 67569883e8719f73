//! Turns a chunk's events into samples. Millions of them share a few stacks and threads, which are resolved once.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Function, NameId, Names, SampleTag};

use super::chunk::Value;
use super::measures::{GC_PAUSE, LOCK_PARK, MeasuredEvent, PARK, Subject, Weight, is_lock};
use super::metadata::Class;
use super::process::Process;
use super::spelling::class_name;
use super::stacks::{Stack, Stacks};
use crate::formats::profiles::builder::{ProfileBuilder, Sample};

/// Virtual threads come by the million, and mostly have no name.
const VIRTUAL_THREADS: &str = "(virtual threads)";

/// Where one type of event has the fields that its measure needs.
#[derive(Clone, Copy)]
pub struct Layout {
    event: &'static MeasuredEvent,
    measure: usize,
    /// The measure that also gets the event if it is about a lock.
    lock_measure: Option<usize>,
    is_gc_pause: bool,
    time: Option<usize>,
    weight: Option<usize>,
    stack: Option<usize>,
    thread: Option<usize>,
    subject: Option<usize>,
}

impl Layout {
    pub fn new(
        event: &'static MeasuredEvent,
        class: &Class,
        profile: &mut ProfileBuilder,
        names: &mut Names,
    ) -> Layout {
        let mut measure = |name| profile.measure(names.intern(name), event.weight.unit(), event.kind);
        Layout {
            event,
            measure: measure(event.measure),
            lock_measure: (event.measure == PARK).then(|| measure(LOCK_PARK)),
            is_gc_pause: event.measure == GC_PAUSE,
            time: class.position("startTime"),
            weight: match event.weight {
                Weight::One => None,
                Weight::Samples(field) | Weight::Bytes(field) | Weight::Ticks(field) => class.position(field),
            },
            stack: class.position("stackTrace"),
            thread: class.position("sampledThread").or(class.position("eventThread")),
            subject: match event.subject {
                Subject::Class(_, field) => class.position(field),
                Subject::State => class.position("state"),
                _ => None,
            },
        }
    }
}

/// What is known of one chunk's keys.
#[derive(Default)]
pub struct Samples {
    stacks: Stacks,
    /// The tag and whether it names a lock, by the event's class, the thread, the subject, and whether the stack is cut.
    tags: FxHashMap<[u64; 3], (u32, bool)>,
    row: Vec<u64>,
}

impl Samples {
    /// `None` if the event lacks something.
    #[inline]
    pub fn add(
        &mut self,
        event: Value<'_>,
        layout: &Layout,
        process: &Process,
        profile: &mut ProfileBuilder,
        names: &mut Names,
    ) -> Option<()> {
        let (chunk, class) = (event.chunk, &event.chunk.types.classes[event.class]);
        chunk.types.read_row(class, &mut { event.bytes }, &mut self.row)?;
        let field = |position: Option<usize>| position.map(|position| self.row[position]);
        let (weight, count) = match layout.event.weight {
            Weight::One => (1, 1),
            Weight::Samples(_) => i32::try_from(field(layout.weight)?).ok().map(|it| (it.into(), it as u32))?,
            Weight::Bytes(_) => (i64::try_from(field(layout.weight)?).ok()?, 1),
            Weight::Ticks(_) => (chunk.header.length(field(layout.weight)?)?.0, 1),
        };
        let time = process.place(chunk.header.time(field(layout.time)?)?);
        let Stack { frame, line, is_cut } = if layout.is_gc_pause {
            let function =
                profile.function(Function { name: names.intern(&event.text("name")?), ..Function::default() });
            Stack { frame: profile.frame(None, function), line: 0, is_cut: false }
        } else {
            let key = layout.stack.map_or((0, 0), |position| (class.fields[position].class, self.row[position]));
            self.stacks.get(chunk, key, profile, names)?
        };
        let place = match layout.event.subject {
            Subject::Path => names.intern(&event.text("path").unwrap_or_default()),
            Subject::Peer => peer(event, names),
            _ => NameId::default(),
        };
        let subject = field(layout.subject).unwrap_or(place.index() as u64);
        let key = [(event.class as u64) << 1 | u64::from(is_cut), field(layout.thread).unwrap_or(0), subject];
        let (tag, is_at_lock) = *self.tags.entry(key).or_insert_with(|| {
            let tag = SampleTag { pid: process.pid_name, is_cut, ..tag(event, layout, place, names) };
            let is_at_lock = tag.labels.first().is_some_and(|&(_, class)| is_lock(&names[class]));
            (profile.tag(tag), is_at_lock)
        });
        let sample = Sample { frame, line, tag, weight: weight.into(), count, time: Some(time) };
        profile.add(layout.measure, sample);
        if let Some(measure) = layout.lock_measure.filter(|_| is_at_lock) {
            profile.add(measure, sample);
        }
        Some(())
    }
}

/// `host:port`, with the address where the host has no name.
fn peer(event: Value<'_>, names: &mut Names) -> NameId {
    let host = ["host", "address"].into_iter().find_map(|field| event.text(field).filter(|text| !text.is_empty()));
    let port = event.number("port").unwrap_or(0) as u16;
    host.map_or(NameId::default(), |host| names.intern(&format!("{host}:{port}")))
}

/// `place` is the event's path or peer.
#[cold]
fn tag(event: Value<'_>, layout: &Layout, place: NameId, names: &mut Names) -> SampleTag {
    let mut tag = SampleTag::default();
    if let Some(thread) = event.get("sampledThread").or_else(|| event.get("eventThread")) {
        let name = ["javaName", "osName"].into_iter().find_map(|field| thread.text(field).filter(|it| !it.is_empty()));
        if thread.number("virtual") == Some(1) {
            tag.thread = names.intern(name.as_deref().unwrap_or(VIRTUAL_THREADS));
        } else {
            tag.thread = names.intern(&name.unwrap_or_default());
            tag.tid = names.intern(&thread.number("osThreadId").map(|id| id.to_string()).unwrap_or_default());
        }
    }
    let (key, value) = match layout.event.subject {
        Subject::Class(key, field) => {
            let class = event.get(field).and_then(|class| class.text("name"));
            (key, names.intern(&class_name(&class.unwrap_or_default())))
        }
        Subject::Path => ("path", place),
        Subject::Peer => ("peer", place),
        Subject::State | Subject::Nothing => ("", NameId::default()),
    };
    if value != NameId::default() {
        tag.labels.push((names.intern(key), value));
    }
    tag.is_asleep = event.text("state").is_some_and(|state| state == "STATE_SLEEPING");
    tag
}
