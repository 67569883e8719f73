//! Where some requests of an endpoint spend more time than others.

use rustc_hash::FxHashMap;
use tracedrop_trace::{LabelId, Ordered, Trace};

use super::RequestPath;

/// Which of two sets of requests a request is in.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Slow,
    Usual,
}

/// Two sets of requests. Each pair of figures has that of the slow set first.
pub struct Contrast {
    pub requests: [usize; 2],
    pub mean_lengths: [i128; 2],
    /// The largest excess first.
    pub rows: Vec<Excess>,
}

/// What the spans of one name add to a mean request of each set.
pub struct Excess {
    pub label: LabelId,
    pub on_path: [i128; 2],
    /// The number of these spans, on the path or not.
    pub spans: [f64; 2],
}

impl Excess {
    pub fn time(&self) -> i128 {
        self.on_path[0] - self.on_path[1]
    }
}

#[derive(Default)]
pub struct Sums {
    requests: [usize; 2],
    lengths: [i128; 2],
    /// The time on the path, and the number of spans.
    by_label: FxHashMap<LabelId, [(i128, u64); 2]>,
}

impl Sums {
    pub fn add(&mut self, side: Option<Side>, path: &RequestPath<'_>) {
        let Some(side) = side.map(|side| side as usize) else { return };
        self.requests[side] += 1;
        for (_, span, time) in path.spans() {
            let (on_path, spans) = &mut self.by_label.entry(span.label).or_default()[side];
            (*on_path, *spans) = (*on_path + i128::from(time), *spans + 1);
            self.lengths[side] += i128::from(time);
        }
    }

    pub fn finish(self, trace: &Trace) -> Contrast {
        let counts = self.requests.map(|count| count.max(1));
        let rows = self.by_label.into_iter().map(|(label, sums)| Excess {
            label,
            on_path: [0, 1].map(|side| sums[side].0 / counts[side] as i128),
            spans: [0, 1].map(|side| sums[side].1 as f64 / counts[side] as f64),
        });
        let rows =
            rows.filter(|row| row.on_path != [0, 0]).ordered_by_key(|row| (-row.time(), trace.name_of(row.label)));
        let mean_lengths = [0, 1].map(|side| self.lengths[side] / counts[side] as i128);
        Contrast { requests: self.requests, mean_lengths, rows: rows.collect() }
    }
}
