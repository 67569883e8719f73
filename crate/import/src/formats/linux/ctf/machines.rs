//! Decodes the traces of each machine. All their streams are merged by time, since a thread may enter a call on one CPU
//! and leave it on another.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use tracedrop_trace::{Clock, Fragment, Nanos, ProblemKind, SourceId};

use super::SET;
use super::dotnet::Runtimes;
use super::earliest_stream::{NEVER, TournamentTree};
use super::kernel::Kernel;
use super::losses::Packets;
use super::stream::Stream;
use super::trace_plan::TracePlan;
use crate::file_set_format::{Destination, HeldFile, SetReader};
use crate::parse::dates::MIN_DATE;
use crate::unpack::folder_of;

const ALL_WINDOWS_BYTES: usize = 64 << 20;
/// Small enough to stay in the processor's cache.
const MAX_WINDOW_BYTES: usize = 64 << 10;
/// Few enough that a step seldom needs more bytes than the page has read ahead.
const EVENTS_PER_STEP: usize = 4096;

const CUT_METADATA: ProblemKind = ProblemKind::truncated(
    "A metadata file is cut short, so the events that it no longer describes cannot be decoded. \
     Copy the trace again.",
);

/// The traces of one machine, which share its threads.
#[derive(Default)]
pub struct Machine {
    pub folders: Vec<String>,
    pub traces: Vec<TracePlan>,
    /// The names of the metadata files that end inside a packet.
    pub cut_metadata: Vec<String>,
    /// Each stream file, with the position of its trace.
    pub files: Vec<(usize, HeldFile)>,
}

impl Machine {
    /// The folder that holds all its traces.
    fn name(&self) -> String {
        let mut name = self.folders[0].as_str();
        while !self.folders.iter().all(|folder| Path::new(folder).starts_with(name)) {
            name = folder_of(name);
        }
        if name.is_empty() { "CTF trace" } else { name }.to_owned()
    }
}

/// Decodes one machine after another.
pub struct Machines {
    waiting: VecDeque<Machine>,
    current: Option<Decoding>,
}

impl Machines {
    pub fn new(machines: impl Iterator<Item = Machine>) -> Machines {
        Machines { waiting: machines.collect(), current: None }
    }
}

impl SetReader for Machines {
    fn read_on(&mut self, destination: &mut dyn Destination) -> bool {
        let Some(decoding) = &mut self.current else {
            let Some(machine) = self.waiting.pop_front() else { return false };
            let name = machine.name();
            let started = Decoding::start(name.clone(), machine, destination.next_source());
            self.current = started.map_err(|error| destination.keep(&name, Err(error.into()))).ok();
            return true;
        };
        let outcome = decoding.decode_some();
        if let Some(decoding) = self.current.take_if(|_| !matches!(outcome, Ok(true))) {
            decoding.finish(outcome.err(), destination);
        }
        true
    }
}

/// A machine whose events have been decoded up to some time.
struct Decoding {
    name: String,
    traces: Vec<TracePlan>,
    streams: Vec<Stream>,
    queue: TournamentTree,
    packets: Packets,
    kernel: Kernel,
    runtimes: Runtimes,
    fragment: Fragment,
}

impl Decoding {
    fn start(name: String, machine: Machine, source: SourceId) -> io::Result<Decoding> {
        let Machine { mut traces, files, cut_metadata, .. } = machine;
        let (mut fragment, mut packets) = (Fragment::new(source, SET.id), Packets::default());
        let kernel = Kernel::new(traces.iter().any(|trace| trace.metadata.declares("sched_switch")));
        for name in cut_metadata {
            fragment.problems.describe(&CUT_METADATA, None, format!("One is {name}."));
        }
        let window = (ALL_WINDOWS_BYTES / files.len().max(1)).min(MAX_WINDOW_BYTES);
        let (mut streams, mut queue) = (Vec::new(), TournamentTree::new(files.len()));
        for (number, (trace, file)) in files.into_iter().enumerate() {
            file.bytes.will_read();
            let mut stream = Stream::new(file, number, trace, window);
            if stream.advance(&mut traces[trace], &mut packets, &mut fragment)? {
                queue.set(number, stream.order());
            }
            streams.push(stream);
        }
        Ok(Decoding { name, traces, streams, queue, packets, kernel, runtimes: Runtimes::default(), fragment })
    }

    /// Gives whether any events may be left.
    #[inline(never)]
    fn decode_some(&mut self) -> io::Result<bool> {
        let Decoding { traces, streams, queue, packets, kernel, runtimes, fragment, .. } = self;
        for _ in 0..EVENTS_PER_STEP {
            let Some(earliest) = queue.earliest() else { return Ok(false) };
            let stream = &mut streams[earliest];
            let (trace, event) = (&mut traces[stream.trace], &stream.event);
            fragment.source.events += 1;
            fragment.event(event.name, stream.time);
            kernel.take(event.meaning, &stream.decoder, stream.time, fragment);
            if let Some(kind) = event.runtime_event {
                runtimes.take((kind, event.name), &stream.decoder, stream.time, &trace.metadata, fragment);
            }
            let goes_on = stream.advance(trace, packets, fragment)?;
            queue.set(earliest, if goes_on { stream.order() } else { NEVER });
        }
        Ok(true)
    }

    fn finish(self, error: Option<io::Error>, destination: &mut dyn Destination) {
        let Decoding { name, packets, kernel, runtimes, mut fragment, .. } = self;
        match error {
            Some(error) if error.kind() == io::ErrorKind::OutOfMemory => fragment.problems.mark_partial(None, None),
            Some(error) => return destination.keep(&name, Err(error.into())),
            None => {}
        }
        packets.report(&mut fragment.problems);
        kernel.finish(destination.options().architecture, &mut fragment);
        runtimes.finish(&mut fragment);
        if fragment.source.extent.is_some_and(|extent| extent.start > MIN_DATE) {
            fragment.source.clock = Clock::Wall(Nanos::ZERO);
        }
        destination.keep(&name, Ok(vec![fragment]));
    }
}
