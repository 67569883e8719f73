//! The verbose GC log of Eclipse OpenJ9, and of IBM's Java 7 and later.
//!
//! ```text
//! <exclusive-start id="2" timestamp="2026-02-03T09:00:03.924" intervalms="3924.000">
//! <gc-start id="5" type="scavenge" contextid="4" timestamp="2026-02-03T09:00:03.924">
//! <exclusive-end id="11" timestamp="2026-02-03T09:00:03.941" durationms="17.343" />
//! ```
//!
//! The log of a running JVM is no whole XML document, and on standard error it is mixed with other output. The JVM
//! never breaks a line within a tag, so the reader takes the tags of each line.

use tracedrop_trace::{
    FileOffset, Fragment, Gauge, GcActivity, GcEvent, GcLabel, GcMode, GcPhase, GcRun, GcRuntime, Heap, NameId, Nanos,
};

use super::generations::Generations;
use super::{PLAIN, UNCLOSED_RECORD, checked_duration, checked_time, mark_line, milliseconds, report_cut_record};
use crate::ImportError;
use crate::format::Format;
use crate::parse::dates::local_time;
use crate::parse::lines::{self, Line, LineReader, Verdict};
use crate::parse::scan::{Scan, starts};

pub const FORMAT: Format = Format {
    id: "openj9-gc",
    title: "OpenJ9 verbose GC log",
    starts: |start| starts(start.line(), "<verbosegc ") || starts(start.line(), "<exclusive-start id="),
    importer: |input| lines::importer(FORMAT, &input, |source| Reader::new(GcRun::new(source, &RUNTIME))),
};

const RUNTIME: GcRuntime = GcRuntime {
    title: "OpenJ9",
    cpu_meaning: "user and system time of the whole process",
    to_record_pauses: "-Xverbosegclog:gc.xml records them, for every policy but metronome.",
    to_record_phases: "-Xverbosegclog:gc.xml records them.",
    ..PLAIN
};

/// Pauses in forms that are not read: those of IBM's Java 5 and 6, and the summaries of the metronome policy.
const UNREAD_PAUSES: [&[u8]; 4] = [b"af", b"sys", b"con", b"quanta"];

const PAUSE_START: &[u8] = b"<exclusive-start>";

/// What follows a `<`.
#[derive(Clone, Copy)]
struct Tag<'a>(&'a [u8]);

impl<'a> Tag<'a> {
    fn name(self) -> &'a [u8] {
        Scan(self.0).take_while(|byte| byte != b' ' && byte != b'>')
    }

    fn text(self, attribute: &str) -> Option<&'a [u8]> {
        let mut scan = Scan(&self.0[self.name().len()..]);
        loop {
            let (key, value) = (scan.spaces().until(b'=')?, scan.expect("\"")?.until(b'"')?);
            if key == attribute.as_bytes() {
                return Some(value);
            }
        }
    }

    fn integer<T: TryFrom<i64>>(self, attribute: &str) -> Option<T> {
        Scan(self.text(attribute)?).integer()
    }

    fn duration(self, attribute: &str) -> Option<Nanos> {
        milliseconds(&mut Scan(self.text(attribute)?))
    }

    fn free_and_total(self) -> Option<(i64, i64)> {
        self.integer("free").zip(self.integer("total")).filter(|&(free, total)| (0..=total).contains(&free))
    }

    /// The local time, since the log names no zone.
    fn time(self) -> Option<Nanos> {
        checked_time(local_time(&mut Scan(self.text("timestamp")?))?)
    }
}

/// What has been read since `<exclusive-start>`.
#[derive(Default)]
struct Pause {
    file_offset: Option<FileOffset>,
    number: Option<u32>,
    start: Option<Nanos>,
    kind: Option<NameId>,
    cause: NameId,
    mode: Option<GcMode>,
    ends_concurrent_cycle: bool,
    cpu: Option<Nanos>,
    heap: Heap,
    generations: Generations,
    /// Whether the next `<mem-info>` is that of a `<gc-end>`.
    has_collected: bool,
    phases: Vec<(NameId, Nanos)>,
}

struct Reader {
    run: GcRun,
    pause: Option<Pause>,
    last_id: u32,
    last_pause_number: u32,
    concurrent_start: Option<Nanos>,
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let tags = line.text.split(|&byte| byte == b'<').skip(1);
        tags.map(|tag| self.read_tag(Tag(tag), line.file_offset, fragment)).max().unwrap_or_default()
    }

    fn may_be_cut(&self, text: &[u8]) -> bool {
        memchr::memrchr(b'<', text) > memchr::memrchr(b'>', text)
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        if let Some(file_offset) = self.pause.and_then(|pause| pause.file_offset) {
            report_cut_record(fragment, file_offset, PAUSE_START);
        }
        fragment.gc.push(self.run);
        Ok(())
    }
}

impl Reader {
    fn new(run: GcRun) -> Reader {
        Reader { run, pause: None, last_id: 0, last_pause_number: 0, concurrent_start: None }
    }

    fn read_tag(&mut self, tag: Tag<'_>, file_offset: FileOffset, fragment: &mut Fragment) -> Verdict {
        let name = tag.name();
        if UNREAD_PAUSES.contains(&name) {
            return Verdict::Unknown;
        }
        let id: Option<u32> = tag.integer("id");
        // One counter numbers all tags of a JVM. Concurrent threads can write theirs a little out of order.
        if matches!(name, b"initialized" | b"exclusive-start") && id.is_some_and(|id| id <= self.last_id) {
            self.abandon_pause(fragment);
            let next = Reader::new(GcRun { follows: true, ..GcRun::new(fragment.source_id, &RUNTIME) });
            fragment.gc.push(std::mem::replace(self, next).run);
        }
        let time = tag.time();
        if id.is_some() {
            mark_line(&mut self.run, time, id);
            if let Some(time) = time {
                self.run.clocks.note_wall_time(time, time, None);
            }
        }
        match name {
            b"initialized" => self.last_id = id.filter(|&id| id == 1).unwrap_or(self.last_id),
            // Each file of a rotated set repeats the settings, but only a JVM's first tag has the id 1.
            b"attribute" if self.last_id == 1 && tag.text("name") == Some(b"gcPolicy") => {
                let policy = Scan(tag.text("value").unwrap_or_default()).skip_past(":").0;
                self.run.name = String::from_utf8_lossy(policy).into_owned();
                super::mark_start(&mut self.run);
            }
            b"attribute" if tag.text("name") == Some(b"maxHeapSize") => {
                let digits = tag.text("value").and_then(|value| str::from_utf8(value.strip_prefix(b"0x")?).ok());
                self.run.heap_limit = digits.and_then(|digits| i64::from_str_radix(digits, 16).ok());
            }
            b"exclusive-start" => {
                self.abandon_pause(fragment);
                self.last_id = id.unwrap_or(self.last_id);
                self.pause =
                    Some(Pause { file_offset: Some(file_offset), number: id, start: time, ..Pause::default() });
            }
            b"exclusive-end" => return Verdict::of(self.end_pause(tag, id, time, fragment)),
            b"concurrent-start" => self.concurrent_start = time,
            b"concurrent-end" => return Verdict::of(self.end_concurrent(tag, time, fragment)),
            _ => match &mut self.pause {
                Some(pause) => pause.add_detail(tag, fragment),
                None if name != b"gc-end" && tag.text("durationms").is_some() => return Verdict::Unknown,
                None if !tag.0.contains(&b'>') => return Verdict::Other,
                None => {}
            },
        }
        Verdict::Header
    }

    fn abandon_pause(&mut self, fragment: &mut Fragment) {
        if let Some(file_offset) = self.pause.take().and_then(|pause| pause.file_offset) {
            fragment.problems.quote(&UNCLOSED_RECORD, file_offset, PAUSE_START);
        }
    }

    /// The tag has the whole duration, so it counts even if the file starts after the pause did.
    fn end_pause(&mut self, tag: Tag<'_>, id: Option<u32>, end: Option<Nanos>, fragment: &mut Fragment) -> Option<()> {
        let pause = self.pause.take().unwrap_or_default();
        let (duration, number) = (tag.duration("durationms")?, pause.number.or(id)?);
        let start = pause.start.or_else(|| Some(end? - duration))?;
        let kind = pause.kind.unwrap_or_else(|| fragment.names.intern("exclusive access"));
        let label = GcLabel { name: kind, kind, cause: pause.cause, mode: pause.mode };
        let event = Some(self.run.events.len() as u32);
        for (path, elapsed) in pause.phases {
            let elapsed_ms = elapsed.0 as f64 / 1e6;
            self.run.phases.push(GcPhase { event, number, path, mode: label.mode, elapsed_ms, cpu_ms: f64::NAN });
        }
        let (heap, cpu) = (pause.heap, pause.cpu.map(|cpu| cpu.0.into()).unwrap_or_default());
        self.run.push_timed(GcEvent { heap, cpu, ..GcEvent::new(GcActivity::Pause, number, label, start, duration) });
        let index = self.run.events.len() - 1;
        pause.generations.record(&mut self.run, index);
        self.last_pause_number = number;
        Some(())
    }

    fn end_concurrent(&mut self, tag: Tag<'_>, end: Option<Nanos>, fragment: &mut Fragment) -> Option<()> {
        let (end, kind) = (end?, fragment.names.intern_bytes(tag.text("type").unwrap_or(b"concurrent")));
        // The start may be in the file before, and the clock may have been set back since.
        let start = self.concurrent_start.take();
        if let Some((start, duration)) = start.and_then(|start| Some((start, checked_duration((end - start).0)?))) {
            let label = GcLabel { name: kind, kind, ..GcLabel::default() };
            self.run.push_timed(GcEvent::new(GcActivity::Concurrent, self.last_pause_number, label, start, duration));
        }
        Some(())
    }
}

impl Pause {
    /// The tags that are not named here hold counts of objects and the policy's decisions.
    fn add_detail(&mut self, tag: Tag<'_>, fragment: &mut Fragment) {
        let names = &mut fragment.names;
        match tag.name() {
            b"af-start" => self.cause = names.intern("allocation failure"),
            b"allocation-taxation" => self.cause = names.intern("allocation taxation"),
            b"sys-start" => self.cause = names.intern_bytes(tag.text("reason").unwrap_or(b"explicit")),
            b"concurrent-collection-start" | b"concurrent-global-final" => {
                (self.cause, self.ends_concurrent_cycle) = (names.intern("end of concurrent marking"), true);
            }
            b"gc-start" => {
                let kind = tag.text("type").unwrap_or_default();
                let mode = match kind {
                    b"scavenge" => Some(GcMode::Young),
                    b"partial gc" => Some(GcMode::Mixed),
                    b"global mark phase" => Some(GcMode::Tenured),
                    b"global" if self.ends_concurrent_cycle => Some(GcMode::Tenured),
                    b"global" | b"global garbage collect" => Some(GcMode::Full),
                    _ => None,
                };
                // A scavenge that fails turns into a global collection within the same pause.
                if mode >= self.mode {
                    (self.kind, self.mode) = (Some(names.intern_bytes(kind)), mode);
                }
            }
            b"gc-end" => {
                self.has_collected = true;
                if let Some((user, system)) = tag.duration("usertimems").zip(tag.duration("systemtimems")) {
                    self.cpu = checked_duration((self.cpu.unwrap_or_default() + user + system).0);
                }
            }
            b"mem-info" => {
                let Some((free, total)) = tag.free_and_total() else { return };
                if std::mem::take(&mut self.has_collected) {
                    (self.heap.after, self.heap.capacity) = ((total - free).into(), total.into());
                } else if self.heap.before.get().is_none() {
                    self.heap.before = (total - free).into();
                }
            }
            b"mem" => {
                let Some((free, total)) = tag.free_and_total() else { return };
                let space = match tag.text("type") {
                    Some(b"nursery") => &mut self.generations.young,
                    Some(b"tenure") => &mut self.generations.old,
                    _ => return,
                };
                if self.heap.after.get().is_some() {
                    (space.after, space.capacity) = ((total - free).into(), total.into());
                } else {
                    space.before = (total - free).into();
                }
            }
            b"copy-failed" if tag.text("type") == Some(b"tenure") => {
                self.generations.remark = Some(Gauge::PromotionFailure);
            }
            b"gc-op" => {
                if let Some((name, elapsed)) = tag.text("type").zip(tag.duration("timems")) {
                    self.phases.push((names.intern_bytes(name), elapsed));
                }
            }
            _ => {}
        }
    }
}
