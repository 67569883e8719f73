//! Follows the brackets from line to line. A pause is the time that closes an outermost bracket.

use tracedrop_trace::{FileOffset, Fragment, Gauge, GcActivity, GcEvent, Heap, Nanos, ProblemKind, SourceId};

use super::bracket::{Bracket, next_bracket, whole_bracket};
use super::fields;
use super::label::{self, Role};
use super::plain_lines;
use super::run::Run;
use super::safepoint::{STOPPED, Safepoint};
use super::stamp::Stamp;
use super::trailers::Trailers;
use super::whole_line::{Pause, WholeLine};
use crate::ImportError;
use crate::formats::gc_log::generations::Generations;
use crate::formats::gc_log::{LabelCache, UNCLOSED_RECORD, mark_start, note_java_error, report_cut_record};
use crate::parse::lines::{Line, LineReader, Verdict};
use crate::parse::scan::{Scan, find, starts};

const MISSING_TIME: ProblemKind = ProblemKind::repaired(
    "missing_time",
    "Pauses have no readable time stamp, though others have one. Each was placed right after the record before it.",
);

/// A record whose closing time has not come yet.
#[derive(Default)]
struct Record {
    name: Vec<u8>,
    file_offset: FileOffset,
    is_concurrent: bool,
    start: Option<Nanos>,
    id: Option<u32>,
    heap: Option<Heap>,
    generations: Generations,
    open_steps: usize,
    /// Whether its steps have reached the old generation.
    is_in_old: bool,
    /// Whether it holds the brackets of -XX:+PrintGCDetails.
    has_details: bool,
    /// Whether Shenandoah has only announced it, with `, start]`, and will name it again.
    is_announced: bool,
    /// The position of a pause that began and ended within it.
    inner_pause: Option<usize>,
}

#[derive(Default)]
pub struct Reader {
    run: Run,
    labels: LabelCache,
    trailers: Trailers,
    record: Option<Record>,
    /// The record that `record` began in. -XX:+CMSScavengeBeforeRemark puts a young pause inside the remark.
    outer_record: Option<Record>,
    /// The open steps that belong to no record.
    loose_steps: usize,
    is_precleaning: bool,
    /// A stamp that the program's output has parted from its record.
    parted_stamp: Stamp,
    is_in_rotated_banner: bool,
    /// The verdict on the current line, so far.
    verdict: Verdict,
    /// Saves an allocation per name.
    spare_name: Vec<u8>,
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        match (&self.record, line.parse()) {
            // Only the brackets of the file's last line show whether CPU times were cut off.
            (None, WholeLine::Pause(pause)) if !line.is_open => self.add_pause(&pause, line.file_offset, fragment),
            (None, WholeLine::Safepoint(safepoint)) => self.add_safepoint(&safepoint, fragment),
            _ => return self.follow_brackets(line, fragment),
        }
        Verdict::Record
    }

    /// A line that closes all its brackets has whole figures. `finish` reports what that line leaves open.
    fn may_be_cut(&self, text: &[u8]) -> bool {
        let tail = &text[memchr::memrchr(b']', text).map_or(0, |bracket| bracket + 1)..];
        match memchr::memchr(b'[', tail) {
            // A summary of the heap gives the addresses of each space as `[0x…, 0x…)`.
            Some(bracket) => !starts(&tail[bracket..], "[0x"),
            None if memchr::memchr_iter(b'[', text).count() > memchr::memchr_iter(b']', text).count() => true,
            None if tail.is_empty() || tail.ends_with(b" seconds") => false,
            None => plain_lines::may_start_record(tail) || find(tail, STOPPED).is_some(),
        }
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        if let Some(record) = &self.record {
            report_cut_record(fragment, record.file_offset, &record.name);
        } else if let Some((index, file_offset)) = self.trailers.unfinished_event() {
            let name = fragment.names[self.run.rows.events.get(index).label.name].to_owned();
            report_cut_record(fragment, file_offset, name.as_bytes());
        }
        if !self.run.rows.events.is_empty() || fragment.gc.is_empty() {
            fragment.gc.push(self.run.rows);
        }
        Ok(())
    }
}

impl Reader {
    pub fn new(source: SourceId) -> Reader {
        Reader { run: Run::new(source), ..Reader::default() }
    }

    #[inline]
    fn judge(&mut self, verdict: Verdict) {
        self.verdict = self.verdict.max(verdict);
    }

    #[inline]
    fn add_pause(&mut self, pause: &Pause<'_>, file_offset: FileOffset, fragment: &mut Fragment) {
        let Pause { stamp, name, young, old, heap, metaspace, duration, cpu_times } = *pause;
        let (young, old) = (young.unwrap_or_default(), old.unwrap_or_default());
        let generations = Generations { young, old, metaspace, ..Generations::default() };
        let record = self.new_record(stamp, name, file_offset, fragment);
        self.close_record(Record { heap: Some(heap), generations, ..record }, duration, fragment);
        if cpu_times.is_some() {
            self.trailers.add_cpu_time(cpu_times, &mut self.run.rows);
        }
    }

    #[inline(never)]
    pub fn follow_brackets(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let (text, mut position) = (line.text, 0);
        self.verdict = Verdict::Other;
        if let Some(phase) = fields::g1_phase(text) {
            self.trailers.add_phase(&phase, &mut self.run.rows, &mut fragment.names);
        }
        while let Some(length) = next_bracket(&text[position..]) {
            let (piece, bracket) = (&text[position..position + length], position + length);
            position = bracket + 1;
            if text[bracket] == b'[' {
                self.read_piece(piece, fragment);
                position += self.open_bracket(piece, &text[position..], line.file_offset, fragment);
            } else if let Some((piece, duration)) = fields::closing_time(piece) {
                self.read_piece(piece, fragment);
                self.close_bracket(piece, duration, line, fragment);
            } else if piece.ends_with(b")") {
                // These are the sizes of one generation, whose bracket was opened on an earlier line.
                self.read_safepoint(piece, fragment);
            } else {
                self.read_piece(piece, fragment);
            }
        }
        self.read_piece(&text[position..], fragment);
        if self.verdict == Verdict::Other { self.read_plain_line(text, fragment) } else { self.verdict }
    }

    fn read_plain_line(&mut self, text: &[u8], fragment: &mut Fragment) -> Verdict {
        if plain_lines::is_banner(text) {
            if !self.is_in_rotated_banner {
                self.restart(fragment);
            }
        } else if starts(text, plain_lines::FLAGS) {
            self.run.rows.heap_limit = Scan(text).past("-XX:MaxHeapSize=").and_then(Scan::integer);
            if !std::mem::take(&mut self.is_in_rotated_banner) && self.run.rows.events.is_empty() {
                self.run.rows.name = plain_lines::collector(text).to_owned();
                mark_start(&mut self.run.rows);
            }
        } else if plain_lines::opens_rotated_file(text) {
            self.is_in_rotated_banner = true;
        } else {
            if self.record.is_none() && text[0].is_ascii_digit() {
                self.parted_stamp = Stamp::leading(text);
            }
            if !plain_lines::is_ignored(text) {
                note_java_error(&mut self.run.rows, text, fragment);
                return Verdict::Other;
            }
        }
        Verdict::Header
    }

    fn restart(&mut self, fragment: &mut Fragment) {
        self.abandon_records(fragment);
        self.run.restart(fragment);
        self.trailers = Trailers::default();
    }

    fn abandon_records(&mut self, fragment: &mut Fragment) {
        for record in [self.outer_record.take(), self.record.take()].into_iter().flatten() {
            fragment.problems.quote(&UNCLOSED_RECORD, record.file_offset, &record.name);
        }
    }

    /// Gives the stamp's time, in a new run if the stamp calls for one.
    #[inline]
    fn note(&mut self, stamp: Stamp, opens_pause: bool, fragment: &mut Fragment) -> Option<Nanos> {
        if self.run.is_ended_by(stamp, opens_pause) {
            self.restart(fragment);
        }
        self.judge(Verdict::Record);
        self.is_in_rotated_banner = false;
        self.run.note(stamp, opens_pause)
    }

    /// Reads the text between two brackets.
    #[inline]
    fn read_piece(&mut self, piece: &[u8], fragment: &mut Fragment) {
        self.read_safepoint(piece, fragment);
        let Some(record) = &mut self.record else { return };
        label::add_remarks(&mut record.name, piece);
        // Parallel marks a young collection that could not promote its survivors with two dashes.
        if piece.ends_with(b"--") && piece.len() <= 3 {
            record.generations.remark = Some(Gauge::PromotionFailure);
        }
        if record.open_steps == 0 && record.heap.is_none() {
            record.heap = fields::heap_change(piece);
        }
    }

    #[inline]
    fn read_safepoint(&mut self, piece: &[u8], fragment: &mut Fragment) {
        let mut scan = Scan(piece);
        while let Some(before) = Safepoint::find(&mut scan) {
            let Some(safepoint) = Safepoint::read(before, &mut scan) else { return self.judge(Verdict::Broken) };
            self.add_safepoint(&safepoint, fragment);
        }
    }

    fn add_safepoint(&mut self, safepoint: &Safepoint, fragment: &mut Fragment) {
        let Safepoint { stamp, duration, time_to_safepoint } = *safepoint;
        let end = self.note(stamp, false, fragment);
        let label = self.labels.get(&mut fragment.names, b"Safepoint", label::split);
        let start = self.run.start_before(end, duration);
        let index = self.run.put(GcEvent::new(GcActivity::Safepoint, 0, label, start, duration), None);
        self.run.rows.add_reading(index, Gauge::TimeToSafepoint, time_to_safepoint);
    }

    /// `text` is the rest of the line after `[`. Gives how much of it has been dealt with.
    #[inline]
    fn open_bracket(&mut self, before: &[u8], text: &[u8], file_offset: FileOffset, fragment: &mut Fragment) -> usize {
        let bracket = Bracket::of(text, || Stamp::before(before).has_time());
        if let Some(record) = &mut self.record {
            record.has_details |= !matches!(bracket, Bracket::Record | Bracket::Shenandoah | Bracket::Concurrent);
        }
        match bracket {
            Bracket::Record | Bracket::Shenandoah => {
                self.open_record(Stamp::before(before), text, file_offset, fragment)
            }
            Bracket::Step | Bracket::OldStep => {
                self.open_step(bracket == Bracket::OldStep);
                0
            }
            Bracket::Preclean => {
                self.judge(Verdict::Header);
                let length = whole_bracket(text).map(|inside| inside.len() + 1);
                self.is_precleaning = length.is_none();
                length.unwrap_or(0)
            }
            _ => {
                let Some(inside) = whole_bracket(text) else {
                    if bracket == Bracket::Concurrent {
                        self.judge(Verdict::Broken);
                    }
                    return 0;
                };
                self.read_whole_bracket(bracket, before, inside, file_offset, fragment);
                inside.len() + 1
            }
        }
    }

    fn open_record(&mut self, stamp: Stamp, text: &[u8], file_offset: FileOffset, fragment: &mut Fragment) -> usize {
        let head = label::head(text);
        let is_announced = starts(&text[head.len()..], ", start]");
        let is_by_shenandoah = starts(head, "Pause ") || starts(head, "Concurrent ");
        if let Some(record) = self.record.as_mut().filter(|it| it.is_announced && !is_announced && it.name == head) {
            record.is_announced = false;
            self.judge(Verdict::Header);
            return head.len();
        }
        let record = Record { is_announced, ..self.new_record(stamp, head, file_offset, fragment) };
        let may_enclose = |outer: &Record| outer.open_steps == 0 && outer.inner_pause.is_none() && !is_by_shenandoah;
        if self.outer_record.is_some() || !self.record.as_ref().is_none_or(may_enclose) {
            self.abandon_records(fragment);
        }
        self.outer_record = self.record.replace(record);
        head.len()
    }

    /// `head` is the start of the record's name.
    #[inline(always)]
    fn new_record(&mut self, stamp: Stamp, head: &[u8], file_offset: FileOffset, fragment: &mut Fragment) -> Record {
        let parted_stamp = std::mem::take(&mut self.parted_stamp);
        let stamp = if stamp.has_time() { stamp } else { Stamp { id: stamp.id.or(parted_stamp.id), ..parted_stamp } };
        let is_concurrent = starts(head, "Concurrent ");
        let start = self.note(stamp, !is_concurrent, fragment);
        let mut name = std::mem::take(&mut self.spare_name);
        head.clone_into(&mut name);
        self.loose_steps = 0;
        Record { name, file_offset, is_concurrent, start, id: stamp.id, ..Record::default() }
    }

    fn open_step(&mut self, collects_old: bool) {
        self.judge(Verdict::Header);
        let Some(record) = &mut self.record else { return self.loose_steps += 1 };
        record.open_steps += 1;
        record.is_in_old |= collects_old;
        if collects_old && !starts(&record.name, "Full GC") {
            label::add_once(&mut record.name, label::WITH_OLD);
        }
    }

    /// `piece` is the text before the closing time.
    #[inline]
    fn close_bracket(&mut self, piece: &[u8], duration: Nanos, line: Line<'_>, fragment: &mut Fragment) {
        self.judge(Verdict::Header);
        if let Some(record) = self.record.as_mut().filter(|record| record.open_steps > 0) {
            record.open_steps -= 1;
            if let Some(sizes) = fields::heap_change(piece) {
                *if record.is_in_old { &mut record.generations.old } else { &mut record.generations.young } = sizes;
            }
        } else if let Some(mut record) = self.record.take() {
            // A JVM that is new enough to log causes ends each detailed record with CPU times.
            let is_detailed = record.has_details || (record.heap.is_none() && starts(&record.name, "GC pause"));
            if line.is_open && is_detailed && label::has_cause(&record.name) {
                self.trailers.expect_cpu_times();
            }
            if record.heap.is_none() {
                record.heap = fields::unchanged_heap(piece);
                if record.heap.is_some() && record.name == b"GC" {
                    label::add_once(&mut record.name, label::EITHER_MARK);
                }
            }
            self.close_record(record, duration, fragment);
        } else if self.loose_steps > 0 {
            self.loose_steps -= 1;
        } else if !std::mem::take(&mut self.is_precleaning) {
            fragment.problems.quote(&UNCLOSED_RECORD, line.file_offset, line.text);
        }
    }

    #[inline(always)]
    fn close_record(&mut self, record: Record, duration: Nanos, fragment: &mut Fragment) {
        let label = self.labels.get(&mut fragment.names, &record.name, label::split);
        let activity = if record.is_concurrent { GcActivity::Concurrent } else { GcActivity::Pause };
        let number = self.run.number(record.id, label::role(&record.name), activity);
        if record.start.is_none() && !record.is_concurrent && self.run.now.is_some() {
            fragment.problems.quote(&MISSING_TIME, record.file_offset, &record.name);
        }
        let start = record.start.or(self.run.now).unwrap_or_default();
        let event = GcEvent::new(activity, number, label, start, duration);
        let index = self.run.put(GcEvent { heap: record.heap.unwrap_or_default(), ..event }, record.inner_pause);
        if !record.is_concurrent {
            record.generations.record(&mut self.run.rows, index);
            self.trailers.follow_pause(index, record.file_offset);
        }
        self.record = self.outer_record.take().map(|outer| Record { inner_pause: Some(index), ..outer });
        self.spare_name = record.name;
    }

    /// Reads a bracket that holds no other bracket and ends on its line.
    #[inline]
    fn read_whole_bracket(
        &mut self,
        bracket: Bracket,
        before: &[u8],
        inside: &[u8],
        file_offset: FileOffset,
        fragment: &mut Fragment,
    ) {
        match (bracket, &mut self.record) {
            (Bracket::Concurrent, _) => {
                return self.add_concurrent(Stamp::before(before), inside, file_offset, fragment);
            }
            (Bracket::CpuTimes, _) => {
                self.trailers.add_cpu_time(fields::cpu_times(&mut Scan(inside)), &mut self.run.rows)
            }
            (Bracket::G1Heap, _) => {
                let Some((heap, index)) = fields::g1_heap(inside).zip(self.trailers.pause()) else { return };
                self.run.rows.events.update(index, |event| event.heap = heap);
                let young = fields::g1_young(inside).unwrap_or_default();
                Generations { young, ..Generations::default() }.record(&mut self.run.rows, index);
            }
            (Bracket::InitialMark, Some(record)) if record.name == b"GC" => {
                label::add_once(&mut record.name, label::INITIAL_MARK)
            }
            (Bracket::Remark, Some(record)) if record.name == b"GC" => label::add_once(&mut record.name, label::REMARK),
            (_, None) if fields::closing_time(inside).is_some() && Stamp::before(before).has_time() => {
                return self.judge(Verdict::Unknown);
            }
            (_, Some(record)) => return fields::add_space(inside, &mut record.generations),
            _ => return,
        }
        self.judge(Verdict::Header);
    }

    fn add_concurrent(&mut self, stamp: Stamp, inside: &[u8], file_offset: FileOffset, fragment: &mut Fragment) {
        let end = self.note(stamp, false, fragment);
        // The start of a phase, its abortion and its overflow have nothing but a name.
        if !inside.iter().any(|byte| b":,".contains(byte)) {
            return;
        }
        let Some((name, duration)) = fields::concurrent_end(inside) else { return self.judge(Verdict::Broken) };
        let label = self.labels.get(&mut fragment.names, name, label::split);
        let number = self.run.number(stamp.id, Role::Joins, GcActivity::Concurrent);
        let start = self.run.start_before(end, duration);
        let index = self.run.put(GcEvent::new(GcActivity::Concurrent, number, label, start, duration), None);
        if !starts(name, "GC ") {
            self.trailers.follow_concurrent_phase(index, file_offset);
        }
    }
}
