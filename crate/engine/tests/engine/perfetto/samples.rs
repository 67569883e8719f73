//! Stack samples, in a synthetic trace that was written with Perfetto's own schema.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use super::{bytes, number};
use crate::stack_listing::{assert_survives, listing, origin};
use crate::support::{Ask, fixture, open, seeded};

#[test]
fn samples_get_the_names_that_come_after_them() {
    let mut engine = open(fixture("samples.pftrace"));
    let expected = [
        "samples main;[libc.so]:0 1/1 pid=100 tid=100 thread=com.example.app",
        "samples main;decode:0 4/4 pid=100 tid=100 thread=com.example.app",
        "samples main;decode;memcpy:0 2/2 pid=100 tid=100 thread=com.example.app",
        "samples main;draw;blend:7 3/3 pid=100 tid=101 thread=RenderThread",
        "wall samples RunLoop:0 1/1 pid=200 tid=201 thread=CrRendererMain",
        "wall samples RunLoop;Layout:0 2/2 pid=200 tid=201 thread=CrRendererMain",
    ];
    assert_eq!(listing(&engine), expected);
    assert_eq!(origin(&engine, "blend"), ["blend.h", "/data/app/libapp.so"]);
    assert_eq!(engine.answer().problems(), json!({"lost_events": 3, "skipped": 1}));
}

#[test]
fn the_steps_of_time_add_up_across_packets() {
    let engine = open(fixture("samples.pftrace"));
    let times: Vec<_> = engine.trace().samples[0].measures[1].timed.iter().map(|it| it.time.0 / 1_000_000).collect();
    assert_eq!(times, [5, 25, 55]);
}

#[test]
fn stacks_end_with_the_state_of_their_sequence() {
    let sample = message!(1; number(10, 1), number(13, 1), number(8, 1_200_000_000), message!(66; number(4, 1)));
    let mut engine = open([fixture("samples.pftrace"), sample].concat());
    assert_eq!(listing(&engine), listing(&open(fixture("samples.pftrace"))));
    assert!(engine.answer().0["source"]["problems"].to_string().contains("does not hold their stacks"));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn damage_gives_a_report_or_a_sentence(changes in vec(any::<(Index, u8)>(), 0..4), end: Option<Index>, size in 1..100usize) {
        assert_survives(fixture("samples.pftrace"), &changes, end, size);
    }
}
