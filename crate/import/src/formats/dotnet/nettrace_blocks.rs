//! What is inside a nettrace's blocks: metadata, threads, sequence numbers, stacks and events.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Fragment, LOST_EVENTS, NameId};

use super::events::{Process, ProcessKey, Processes, gc_event_id};
use super::{Ticks, gc_run, unknown_layout};
use crate::formats::profiles::dotnet_samples::{Origin, Samples, StackEvent};
use crate::parse::binary::Bytes;
use crate::parse::dates::{DAY, SECOND, days_since_epoch};
use crate::parse::id_map::IdMap;

#[derive(Clone, Copy)]
struct EventType {
    name: NameId,
    gc_event: Option<u16>,
    stack_event: Option<StackEvent>,
    is_process_info: bool,
}

/// A compressed header changes only some fields of the one before.
#[derive(Default)]
struct Header {
    metadata: u64,
    sequence: u32,
    capture_thread: u64,
    thread: u64,
    stack_id: u64,
    timestamp: u64,
    size: u64,
}

#[derive(Default)]
pub struct Blocks {
    pub fragment: Fragment,
    ticks: Option<Ticks>,
    pid: u64,
    types: IdMap<EventType, 1024>,
    /// In version 6: the process and the thread of each index.
    threads: IdMap<(Option<u64>, u64), 1024>,
    /// The last sequence number of each capture thread.
    sequences: FxHashMap<u64, u32>,
    lost: u64,
    processes: Processes,
    /// The process of the latest event and its id. It is kept out of `processes`, since a trace seldom has another.
    current: Option<(u64, Process)>,
    samples: Samples,
}

impl Blocks {
    pub fn new(fragment: Fragment) -> Blocks {
        Blocks { fragment, ..Blocks::default() }
    }

    /// `kind` is as version 6 numbers it. `None` means damage.
    pub fn read(&mut self, kind: u8, mut block: Bytes<'_>, version: u32) -> Option<()> {
        if kind == 4 {
            self.samples.forget_stack_ids();
        }
        match (kind, version) {
            (1, _) => self.read_trace(block, version)?,
            (2, _) => self.read_records(block, version, Blocks::add_event)?,
            (3, 4) => self.read_records(block, version, |blocks, _, mut row| {
                blocks.add_type(row.u32()?.into(), &row.wide_text()?, row.u32()?);
                Some(())
            })?,
            (3, _) => {
                sized(&mut block)?;
                while !block.0.is_empty() {
                    let mut row = sized(&mut block)?;
                    self.add_type(row.varint()?, &row.counted()?.text(), row.varint()? as u32);
                }
            }
            (4, 4) => {
                for row in block.at(12).0.chunks_exact(12).map(Bytes) {
                    self.reach(row.at(0).u64()?, row.at(8).u32()?, 0);
                }
            }
            (4 | 7, _) => {
                let (forgets_threads, mut rows) =
                    if kind == 4 { (block.at(8).u32()? & 1 != 0, block.at(16)) } else { (false, block) };
                while !rows.0.is_empty() {
                    let thread = rows.varint()?;
                    self.reach(thread, rows.varint()? as u32, 0);
                    if kind == 7 {
                        self.sequences.remove(&thread);
                    }
                }
                if forgets_threads {
                    self.sequences.clear();
                }
            }
            (5, _) => self.samples.add_stacks(block)?,
            (6, _) => {
                while !block.0.is_empty() {
                    self.add_thread(sized(&mut block)?)?;
                }
            }
            // Labels (8) are not needed for any figure.
            _ => {}
        }
        Some(())
    }

    fn read_trace(&mut self, mut block: Bytes<'_>, version: u32) -> Option<()> {
        let [year, month, _, day, hour, minute, second, millisecond] =
            [(); 8].map(|()| i64::from(block.u16().unwrap_or(0)));
        let time_of_day = ((hour * 60 + minute) * 60 + second) * SECOND + millisecond * 1_000_000;
        let wall_time = days_since_epoch(year as i32, month as u8, day as u8)
            .and_then(|days| days.checked_mul(DAY)?.checked_add(time_of_day));
        self.ticks = Some(Ticks::start(block.u64()?, block.u64()?, wall_time, &mut self.fragment)?);
        let (pointer_size, number) = (block.u32()?, block.u32()?);
        self.samples.pointer_bytes = if pointer_size == 4 { 4 } else { 8 };
        if version == 4 {
            self.pid = number.into();
        }
        for _ in 0..if version == 4 { 0 } else { number } {
            if let (b"ProcessId", value) = (block.counted()?.0, block.counted()?) {
                self.pid = value.text().parse().unwrap_or(0);
            }
        }
        Some(())
    }

    fn add_type(&mut self, id: u64, provider: &str, event: u32) {
        let name = self.fragment.names.intern(&format!("{provider}/{event}"));
        let is_process_info = (provider, event) == ("Microsoft-DotNETCore-EventPipe", 1);
        let (gc_event, stack_event) = (gc_event_id(provider, event), StackEvent::of(provider, event));
        self.types.insert(id, EventType { name, gc_event, stack_event, is_process_info });
    }

    fn add_thread(&mut self, mut row: Bytes<'_>) -> Option<()> {
        let index = row.varint()?;
        let mut ids = (None, index);
        while let Some(tag @ 1..=4) = row.u8() {
            match tag {
                1 => drop(row.counted()?),
                2 => ids.0 = Some(row.varint()?),
                3 => ids.1 = row.varint()?,
                _ => drop((row.counted()?, row.counted()?)),
            }
        }
        self.threads.insert(index, ids);
        Some(())
    }

    /// Notes that a thread has reached a sequence number, with `seen` of the events since its last one at hand.
    #[inline(always)]
    fn reach(&mut self, thread: u64, sequence: u32, seen: u32) {
        let last = match self.sequences.get_mut(&thread) {
            Some(last) => last,
            None => first_sequence(&mut self.sequences, thread),
        };
        // A step back is a new thread with an old id.
        self.lost += u64::from(sequence.saturating_sub(*last).saturating_sub(seen));
        *last = if seen == 0 { sequence.max(*last) } else { sequence };
    }

    /// A small function is optimised sooner by the browser.
    #[inline(never)]
    fn read_records(
        &mut self,
        block: Bytes<'_>,
        version: u32,
        add: impl Fn(&mut Self, &Header, Bytes<'_>) -> Option<()>,
    ) -> Option<()> {
        let (mut rest, is_compressed) = (block.at(block.at(0).u16()?.max(4).into()), block.at(2).u16()? & 1 != 0);
        let mut header = Header::default();
        while !rest.0.is_empty() {
            let payload =
                if is_compressed { header.update(&mut rest, version)? } else { header.replace(&mut rest, version)? };
            add(self, &header, payload)?;
        }
        Some(())
    }

    #[inline]
    fn add_event(&mut self, header: &Header, mut payload: Bytes<'_>) -> Option<()> {
        let (event, time) = (self.types.get(header.metadata)?, self.ticks?.time(header.timestamp)?);
        self.reach(header.capture_thread, header.sequence, 1);
        self.fragment.source.events += 1;
        self.fragment.event(event.name, Some(time));
        if event.gc_event.is_some() || event.is_process_info {
            let (pid, tid) = self.threads.get(header.thread).unwrap_or((None, header.thread));
            let pid = pid.unwrap_or(self.pid);
            if self.current.as_ref().is_none_or(|(current, _)| *current != pid) {
                self.switch_to(Some(pid));
            }
            let (_, process) = self.current.as_mut()?;
            match event.gc_event {
                Some(id) => process
                    .add(id, payload, time, tid)
                    .unwrap_or_else(|| unknown_layout(event.name, &mut self.fragment)),
                None => process.name = program_name(&payload.wide_text().unwrap_or_default()),
            }
        } else if let Some(kind) = event.stack_event {
            let (pid, tid) = self.threads.get(header.thread).unwrap_or((None, header.thread));
            let origin = Origin { pid: pid.unwrap_or(self.pid), tid, stack_id: header.stack_id, time };
            if self.samples.add(kind, origin, payload, &mut self.fragment.names).is_none() {
                unknown_layout(event.name, &mut self.fragment);
            }
        }
        Some(())
    }

    #[cold]
    fn switch_to(&mut self, pid: Option<u64>) {
        self.processes.extend(self.current.take().map(|(pid, process)| (ProcessKey::of(pid), process)));
        self.current = pid.map(|pid| (pid, self.processes.remove(&ProcessKey::of(pid)).unwrap_or_default()));
    }

    pub fn finish(mut self) -> Fragment {
        self.switch_to(None);
        self.fragment.problems.record_many(&LOST_EVENTS, self.lost, None);
        self.samples.finish(&mut self.fragment);
        gc_run::record_all(self.processes, &mut self.fragment);
        self.fragment
    }
}

/// In WebAssembly the map's `entry` takes longer than a look-up, so it serves only a thread's first event.
#[cold]
fn first_sequence(sequences: &mut FxHashMap<u64, u32>, thread: u64) -> &mut u32 {
    sequences.entry(thread).or_default()
}

/// `app.dll` from `/usr/bin/dotnet /srv/app.dll --port 80`.
#[cold]
fn program_name(command_line: &str) -> String {
    let words = command_line.split([' ', '"']);
    let names = words.filter_map(|word| word.rsplit(['/', '\\']).next()).filter(|name| !name.is_empty());
    let with_ending = |ending| names.clone().find(|name| name.ends_with(ending));
    [".dll", ".exe", ""].into_iter().find_map(with_ending).unwrap_or_default().to_owned()
}

/// As many bytes as a `u16` says.
fn sized<'a>(bytes: &mut Bytes<'a>) -> Option<Bytes<'a>> {
    let size = bytes.u16()?;
    bytes.take(size.into())
}

impl Header {
    /// Reads a compressed header, and gives the payload.
    #[inline(always)]
    fn update<'a>(&mut self, bytes: &mut Bytes<'a>, version: u32) -> Option<Bytes<'a>> {
        let flags = bytes.u8()?;
        if flags & 1 != 0 {
            self.metadata = bytes.varint()?;
        }
        if flags & 2 != 0 {
            self.sequence = self.sequence.wrapping_add(bytes.varint()? as u32);
            (self.capture_thread, _) = (bytes.varint()?, bytes.varint()?);
        }
        self.sequence = self.sequence.wrapping_add(u32::from(self.metadata != 0));
        if flags & 4 != 0 {
            self.thread = bytes.varint()?;
        }
        if flags & 8 != 0 {
            self.stack_id = bytes.varint()?;
        }
        self.timestamp = self.timestamp.wrapping_add(bytes.varint()?);
        match (version, (flags & 48).count_ones()) {
            (4, activity_ids) => drop(bytes.take(u64::from(16 * activity_ids))?),
            _ if flags & 16 != 0 => drop(bytes.varint()?),
            _ => {}
        }
        if flags & 128 != 0 {
            self.size = bytes.varint()?;
        }
        bytes.take(self.size)
    }

    /// Reads an uncompressed header, and gives the payload.
    fn replace<'a>(&mut self, bytes: &mut Bytes<'a>, version: u32) -> Option<Bytes<'a>> {
        let size = u64::from(bytes.u32()?);
        let mut record = bytes.take(if version == 4 { size.next_multiple_of(4) } else { size })?;
        (self.metadata, self.sequence) = ((record.u32()? & 0x7fff_ffff).into(), record.u32()?);
        (self.thread, self.capture_thread, _) = (record.u64()?, record.u64()?, record.u32()?);
        (self.stack_id, self.timestamp) = (record.u32()?.into(), record.u64()?);
        record.take(if version == 4 { 32 } else { 4 })?;
        let size = record.u32()?;
        record.take(size.into())
    }
}
