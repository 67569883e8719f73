//! The calls of the range, summed by thread and by file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{
    FileId, FileKind, IoCall, IoLog, IoRoute, NameId, Nanos, OpenFile, Order, Ordered, Trace, TrackId,
    for_each_in_batches,
};

use crate::Context;
use crate::grouping::{family, shared_name};
use crate::producers::is_tracer;
use crate::stats::median;

const MAX_SLOW_CALLS: usize = 20;

pub const READ: usize = 0;
pub const WRITE: usize = 1;

#[derive(Default)]
pub struct IoTotals {
    /// The threads that finished a read or a write, by falling bytes.
    pub threads: Vec<ThreadIo>,
    /// By log, thread and file: what was read and what was written.
    pub files: FxHashMap<(usize, TrackId, FileId), [Flow; 2]>,
    pub syncs: u64,
    /// Each call's duration, log and row; the slowest first.
    pub slowest: Vec<(Nanos, usize, usize)>,
}

#[derive(Clone, Copy, Default)]
pub struct Flow {
    pub bytes: u64,
    pub calls: u64,
}

#[derive(Default)]
pub struct ThreadIo {
    pub id: TrackId,
    pub is_tracer: bool,
    /// The flows at [`READ`] and [`WRITE`]. A copy is in both.
    pub flows: [Flow; 2],
    /// The median of the calls that moved bytes.
    pub median_sizes: [Option<i64>; 2],
    pub calls: u64,
    pub failed: u64,
    pub syncs: u64,
}

/// The files of one [`family`], or one file of a family that is expanded.
pub struct FileRow {
    pub kind: FileKind,
    pub family: String,
    pub name: String,
    pub count: usize,
    pub flows: [Flow; 2],
    /// The thread that moved most of the bytes.
    pub top_thread: TrackId,
}

impl ThreadIo {
    pub fn bytes(&self) -> u64 {
        self.flows[READ].bytes + self.flows[WRITE].bytes
    }
}

pub fn add(sums: &mut [Flow; 2], flows: &[Flow; 2]) {
    for (sum, flow) in sums.iter_mut().zip(flows) {
        (sum.bytes, sum.calls) = (sum.bytes + flow.bytes, sum.calls + flow.calls);
    }
}

/// A call's bytes are spread evenly over its duration. `None` if it is outside the range.
#[inline]
fn bytes_inside(context: Context<'_>, log: &IoLog, call: &IoCall) -> Option<u64> {
    let inside = if log.has_times { context.range.clip(call.range)? } else { call.range };
    let share = || (f64::from(call.bytes) * inside.length().0 as f64 / call.range.length().0 as f64).round() as u64;
    Some(if inside == call.range { call.bytes.into() } else { share() })
}

impl IoTotals {
    pub fn of(context: Context<'_>) -> Arc<IoTotals> {
        context.cached(|cache| &cache.io_totals, || IoTotals::compute(context))
    }

    fn compute(context: Context<'_>) -> IoTotals {
        let (trace, mut totals, mut slowest) = (context.trace, IoTotals::default(), BinaryHeap::new());
        let mut threads: Vec<(ThreadIo, [Vec<u32>; 2])> = trace.tracks.iter().map(|_| Default::default()).collect();
        for (number, log) in trace.io.iter().enumerate() {
            let mut flows = vec![Flow::default(); log.routes.len()];
            log.calls.iter().enumerate().for_each(|(row, call)| {
                let Some(bytes) = bytes_inside(context, log, &call) else { return };
                let (route, flow, duration) =
                    (&log.routes[call.route as usize], &mut flows[call.route as usize], call.range.length());
                *flow = Flow { bytes: flow.bytes + bytes, calls: flow.calls + 1 };
                for (sizes, file) in threads[route.thread.index()].1.iter_mut().zip([route.read, route.written]) {
                    if file.is_some() && call.bytes > 0 {
                        sizes.push(call.bytes);
                    }
                }
                let is_slow = slowest.len() < MAX_SLOW_CALLS
                    || slowest.peek().is_some_and(|&Reverse((least, _, _))| duration > least);
                if is_slow && log.has_times && log.has_durations {
                    slowest.push(Reverse((duration, number, row)));
                    (slowest.len() > MAX_SLOW_CALLS).then(|| slowest.pop());
                }
            });
            totals.files.reserve(log.routes.len());
            for_each_in_batches(log.routes.iter().zip(flows).filter(|(_, flow)| flow.calls > 0), |(route, flow)| {
                totals.add_route(number, route, flow, &mut threads[route.thread.index()].0);
            });
        }
        totals.files.iter().for_each(|((_, thread, _), flows)| add(&mut threads[thread.index()].0.flows, flows));
        let active = threads.into_iter().enumerate().filter(|(_, (thread, _))| thread.calls > 0);
        totals.threads.extend(active.map(|(index, (thread, sizes))| {
            let track = &trace.tracks[index];
            let is_tracer =
                [track.name, track.process_name].into_iter().flatten().any(|name| is_tracer(&trace.names[name]));
            ThreadIo {
                id: TrackId::new(index),
                is_tracer,
                median_sizes: sizes.map(|mut sizes| median(&mut sizes)),
                ..thread
            }
        }));
        totals.threads.order_by_key(|thread| Reverse((thread.bytes(), thread.calls)));
        totals.slowest = slowest.into_sorted_vec().into_iter().map(|Reverse(call)| call).collect();
        totals
    }

    fn add_route(&mut self, log: usize, route: &IoRoute, flow: Flow, thread: &mut ThreadIo) {
        let none = Flow::default();
        for (file, flows) in [(route.read, [flow, none]), (route.written, [none, flow])] {
            file.into_iter().for_each(|file| add(self.files.entry((log, route.thread, file)).or_default(), &flows));
        }
        let failed = if route.error == NameId::default() { 0 } else { flow.calls };
        if route.read.or(route.written).is_some() {
            (thread.calls, thread.failed) = (thread.calls + flow.calls, thread.failed + failed);
        } else {
            thread.syncs += flow.calls;
            self.syncs += flow.calls;
        }
    }

    /// The files of one thread, or of all.
    pub fn file_rows(&self, trace: &Trace, of: Option<TrackId>) -> Vec<FileRow> {
        self.expanded_file_rows(trace, of, &|_| false)
    }

    /// The rows of files, with a row per file for the families that are expanded.
    pub fn expanded_file_rows(
        &self,
        trace: &Trace,
        of: Option<TrackId>,
        is_expanded: &dyn Fn(&str) -> bool,
    ) -> Vec<FileRow> {
        let wanted = self.files.iter().filter(|((_, thread, _), _)| of.is_none_or(|of| of == *thread));
        let named = wanted
            .filter_map(|(&(log, thread, file), flows)| Some((*trace.io[log].files.get(file.index())?, thread, flows)));
        let key = |&OpenFile { kind, name }: &OpenFile| {
            let family = family(kind, &trace.names[name]);
            let own_name = is_expanded(&family).then_some(name);
            (kind, family, own_name)
        };
        let groups = named.into_group_map_by(|(file, ..)| key(file)).into_iter().ordered_by(|a, b| a.0.cmp(&b.0));
        let row = |((kind, family, _), uses): (_, Vec<(OpenFile, TrackId, &[Flow; 2])>)| {
            let names = uses.iter().map(|(file, ..)| file.name).unique().map(|name| &trace.names[name]).collect_vec();
            let (mut flows, mut by_thread) = ([Flow::default(); 2], FxHashMap::<TrackId, u64>::default());
            for (_, thread, more) in &uses {
                add(&mut flows, more);
                *by_thread.entry(*thread).or_default() += more[READ].bytes + more[WRITE].bytes;
            }
            let top_thread =
                by_thread.into_iter().max_by_key(|&(thread, bytes)| (bytes, Reverse(thread))).unwrap_or_default().0;
            FileRow { kind, family, count: names.len(), name: shared_name(names.into_iter()), flows, top_thread }
        };
        groups.map(row).collect()
    }
}
