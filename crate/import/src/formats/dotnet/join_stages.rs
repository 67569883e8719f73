//! From each thread's join events to its stages in each collection.

use tracedrop_trace::{Column, GcThread, Nanos, Order, Ordered, Stage};

use super::collections::History;
use super::events::{Join, JoinStep};

const GENERATION_DETERMINED: u16 = 2;
const BEGIN_MARK_PHASE: u16 = 3;
const UPDATE_CARD_BUNDLES: u16 = 28;
const MERGE_TEMP_FL: u16 = 39;

/// Says what held at a time. Times must not go back.
#[derive(Default)]
struct HistoryCursor {
    gcs: usize,
    suspensions: usize,
    background: Option<usize>,
    first_of_suspension: Option<usize>,
}

impl HistoryCursor {
    #[inline]
    fn advance(&mut self, history: &History, time: Nanos) {
        while let Some(gc) = history.gcs.get(self.gcs).filter(|gc| gc.start <= time) {
            self.background = gc.is_background.then_some(self.gcs).or(self.background);
            self.gcs += 1;
        }
        while let Some(suspension) = history.suspensions.get(self.suspensions).filter(|it| it.begin <= time) {
            if suspension.is_for_a_gc {
                self.first_of_suspension = suspension.gcs.clone().next();
            }
            self.suspensions += 1;
        }
    }

    fn is_suspended(&self, history: &History, time: Nanos) -> bool {
        history.suspensions[..self.suspensions].iter().rev().take(2).any(|it| it.end.is_none_or(|end| time <= end))
    }
}

/// Adds one thread to the lists of the collections that it took part in.
#[inline(never)]
pub fn add_thread(tid: u64, mut joins: Column<Join>, history: &History, threads: &mut [Vec<GcThread>]) {
    let (is_sorted, is_background, _) = joins.iter().fold((true, false, Nanos(i64::MIN)), |known, join| {
        let (is_sorted, is_background, last) = known;
        (
            is_sorted & (last <= join.time),
            is_background | (is_arrival(join) & is_background_only(join.stage)),
            join.time,
        )
    });
    if !is_sorted {
        let sorted = std::mem::take(&mut joins).into_rows().ordered_by_key(|join| join.time);
        joins.extend(sorted);
    }
    let (mut cursor, mut current, mut stages) = (HistoryCursor::default(), None::<(usize, u16)>, Vec::<Stage>::new());
    let mut flush = |current: Option<(usize, u16)>, stages: &mut Vec<Stage>| {
        if let Some((gc, heap)) = current.filter(|_| !stages.is_empty()) {
            threads[gc].push(GcThread { heap, tid, is_background, stages: stages.clone() });
        }
        stages.clear();
    };
    for_each_arrival(joins, |events| {
        let arrival = events[0];
        if arrival.stage == MERGE_TEMP_FL {
            return;
        }
        cursor.advance(history, arrival.time);
        // A slow thread can leave its last join after the next suspension has begun, so arrival decides.
        let gc = match arrival.stage {
            _ if is_background => cursor.background,
            GENERATION_DETERMINED => cursor.first_of_suspension,
            BEGIN_MARK_PHASE => cursor.gcs.checked_sub(1),
            _ => current.map(|(gc, _)| gc),
        };
        if gc != current.map(|(gc, _)| gc) {
            flush(current, &mut stages);
            current = gc.map(|gc| (gc, arrival.heap));
        }
        let (restart, end) = match (arrival.step, &events[1..]) {
            (JoinStep::Wait, [leave, ..]) if leave.step == JoinStep::Leave => (leave, leave),
            (JoinStep::Lead, [restart, leave, ..])
                if (restart.step, leave.step) == (JoinStep::Restart, JoinStep::Leave) =>
            {
                (restart, leave)
            }
            _ => return,
        };
        let Some(gc) = gc else { return };
        let is_leader = arrival.step == JoinStep::Lead;
        let last_start = if is_leader { restart.time } else { arrival.time };
        cursor.advance(history, last_start);
        stages.push(Stage {
            id: arrival.stage,
            is_leader,
            is_suspended: cursor.is_suspended(history, last_start),
            start: stages.last().map_or(history.gcs[gc].pause_start, |last| last.end).min(arrival.time),
            arrival: arrival.time,
            restart: restart.time,
            end: end.time,
        });
    });
    flush(current, &mut stages);
}

#[inline]
fn is_background_only(stage: u16) -> bool {
    matches!(stage, 19..=21 | 25..=27 | 29 | 31..=33 | 38)
}

#[inline]
fn is_arrival(join: &Join) -> bool {
    matches!(join.step, JoinStep::Wait | JoinStep::Lead)
}

/// Visits each arrival, with up to two of the events that follow it before the next arrival.
fn for_each_arrival(mut joins: Column<Join>, mut visit: impl FnMut(&[Join])) {
    // A last arrival ends the events of the one before.
    let last = Join { time: Nanos::ZERO, heap: 0, stage: 0, step: JoinStep::Wait };
    let (mut events, mut count) = ([last; 3], 0);
    joins.push(last);
    joins.into_rows().for_each(|join| {
        if is_arrival(&join) && count > 0 {
            visit(&events[..std::mem::take(&mut count)]);
        }
        if is_arrival(&join) || (1..events.len()).contains(&count) {
            events[count] = join;
            count += 1;
        }
    });
}

/// Sorts a collection's threads, and says whether no events are missing.
#[inline(never)]
pub fn line_up(threads: &mut [GcThread], heaps: Option<u32>) -> bool {
    threads.order_by_key(|thread| (thread.is_background, thread.heap, thread.tid));
    let (foreground, background) = threads.split_at_mut(threads.partition_point(|thread| !thread.is_background));
    // On .NET Core 3.1 a thread that reaches this join after it is over logs nothing.
    let position = foreground.iter().find_map(|it| it.stages.iter().position(|stage| stage.id == UPDATE_CARD_BUNDLES));
    for stages in foreground.iter_mut().map(|thread| &mut thread.stages) {
        if let Some(at) = position
            .filter(|&at| (1..=stages.len()).contains(&at) && stages.iter().all(|it| it.id != UPDATE_CARD_BUNDLES))
        {
            let (id, before @ Stage { end, .. }) = (UPDATE_CARD_BUNDLES, stages[at - 1]);
            stages.insert(at, Stage { id, is_leader: false, start: end, arrival: end, restart: end, ..before });
        }
    }
    let are_alike = |a: &GcThread, b: &GcThread| {
        a.heap != b.heap && a.stages.iter().map(|it| it.id).eq(b.stages.iter().map(|it| it.id))
    };
    let is_whole = |threads: &[GcThread]| {
        threads.len() >= heaps.unwrap_or(1).max(1) as usize && threads.windows(2).all(|it| are_alike(&it[0], &it[1]))
    };
    is_whole(foreground) && (background.is_empty() || is_whole(background))
}
