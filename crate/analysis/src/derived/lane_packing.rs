//! Packs spans that overlap into lanes, in each of which the spans follow each other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use tracedrop_trace::{Nanos, SpanId, Trace, for_each_in_batches};

/// A start, an end and an id. Of two that start together, the longer one sorts first.
pub type Stretch<T> = (Nanos, Reverse<Nanos>, T);

/// Puts each stretch into the first lane that is free, in the order of their starts.
pub fn pack<T: Ord>(mut stretches: Vec<Stretch<T>>, mut place: impl FnMut(T, u32)) {
    stretches.sort_unstable();
    let (mut busy, mut free) = (BinaryHeap::<Reverse<(Nanos, u32)>>::new(), BinaryHeap::new());
    for_each_in_batches(stretches, |(start, Reverse(end), id)| {
        while let Some(&Reverse((_, lane))) = busy.peek().filter(|it| it.0.0 <= start) {
            busy.pop();
            free.push(Reverse(lane));
        }
        let lane = free.pop().map_or(busy.len() as u32, |lane| lane.0);
        place(id, lane);
        busy.push(Reverse((end, lane)));
    });
}

/// Keeps the spans of each request together, in a band of lanes. The spans come in the order of their ids.
pub fn pack_requests(trace: &Trace, spans: Vec<Stretch<SpanId>>, place: &mut dyn FnMut(SpanId, u32)) {
    let (mut requests, mut insides) = (Vec::new(), Vec::new());
    for own in spans.chunk_by(|_, next| trace.requests.member(next.2.index()).parent.is_some()) {
        let (start, end) = own.iter().fold((own[0].0, own[0].1), |all, it| (all.0.min(it.0), all.1.min(it.1)));
        let mut inside = Vec::new();
        pack(own.to_vec(), |id, lane| inside.push((id, lane)));
        requests.push((start, end, insides.len()));
        insides.push(inside);
    }
    let (mut bands, mut heights) = (Vec::new(), Vec::new());
    pack(requests, |request, band| {
        let (inside, band) = (&insides[request], band as usize);
        heights.resize(heights.len().max(band + 1), 0);
        heights[band] = inside.iter().fold(heights[band], |height, it| height.max(it.1 + 1));
        bands.push((inside, band));
    });
    let tops = heights.iter().scan(0, |top, height| Some(std::mem::replace(top, *top + height))).collect_vec();
    for (inside, band) in bands {
        inside.iter().for_each(|&(id, lane)| place(id, tops[band] + lane));
    }
}
