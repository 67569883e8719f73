//! Each finding, on a trace that earns it and on one that does not.

use crate::support::{Ask, open, spans};

#[test]
fn the_top_cost_goes_by_self_time() {
    let answer = open(spans("1 build 0 10000; 1 link 1000 6000")).answer();
    assert_eq!(answer.findings(), ["“link” takes the most time: 6.00 ms of self time in 1 span, 60.0% of all work."]);
    assert_eq!(answer.0["findings"][0]["link"]["block"], "spans.by_name");
}

#[test]
fn a_long_tail_needs_a_few_spans_to_take_half_the_time() {
    let trace = |slowest| {
        spans(&((0..49).map(|n| format!("1 get {n} 1;")).collect::<String>() + &format!("1 get 50 {slowest}")))
    };
    assert_eq!(
        open(trace(51)).answer().findings()[1],
        "“get” has a long tail: 51.0% of its time goes to 1 of its 50 spans. The longest lasts 51.0 µs, the median 1.00 µs."
    );
    assert_eq!(open(trace(48)).answer().findings().len(), 1);
}

#[test]
fn waits_wrappers_and_summaries_top_no_finding() {
    let mut engine = open(
        r#"[{"ph":"X","cat":"Trace","name":"PyTorch Profiler (0)","tid":9,"ts":0,"dur":1000},
            {"ph":"X","cat":"user_annotation","name":"step","tid":1,"ts":0,"dur":900},
            {"ph":"X","cat":"cpu_op","name":"aten::mm","tid":1,"ts":100,"dur":400},
            {"ph":"X","cat":"cuda_runtime","name":"cudaDeviceSynchronize","tid":1,"ts":150,"dur":300}]"#,
    );
    let answer = engine.answer();
    assert!(answer.findings()[0].starts_with("Waits and wrappers aside, “aten::mm” takes the most time: 100 µs"));
    assert_eq!(answer.sum("threads.busy", "busy"), 100_000);
    assert_eq!((answer.sum("spans.by_name", "count"), answer.sum("spans.summaries", "count")), (3, 1));
}
