//! Launches on a GPU, and the rules on GPUs.

use serde_json::{Value, json};

use super::{MS, path};
use crate::support::{Answer, Ask, open, try_open};

/// Times are in milliseconds. A `stream` of 0 is the CPU's thread.
fn event(category: &str, name: &str, stream: i64, (start, end): (i64, i64), correlation: i64) -> Value {
    json!({"ph": "X", "cat": category, "name": name, "pid": i64::from(stream == 0), "tid": stream, "ts": start * 1000,
        "dur": (end - start) * 1000, "args": {"correlation": correlation}})
}

/// An operator at `at` that launches one kernel.
fn launch(operator: &str, at: i64, kernel: &str, stream: i64, times: (i64, i64)) -> [Value; 3] {
    [
        event("cpu_op", operator, 0, (at, at + 2), 0),
        event("cuda_runtime", "cudaLaunchKernel", 0, (at, at + 1), at + 1),
        event("kernel", kernel, stream, times, at + 1),
    ]
}

fn judge(events: &[Value]) -> Answer {
    open(json!(events).to_string()).answer()
}

#[test]
fn a_kernel_counts_for_the_operator_that_launched_it_and_not_for_the_one_that_runs_meanwhile() {
    let launches = [
        launch("aten::mm", 0, "gemm", 7, (3, 13)),
        launch("aten::relu", 4, "clamp", 7, (13, 15)),
        launch("aten::add", 20, "add", 7, (22, 25)),
    ];
    let rest = [
        event("cpu_op", "aten::linear", 0, (0, 7), 0),
        event("cuda_runtime", "cudaDeviceSynchronize", 0, (23, 26), 99),
    ];
    let answer = judge(&[&launches.concat()[..], &rest].concat());
    assert_eq!(
        answer.cells("gpu.by_operator", "name time"),
        json!([["aten::mm", 10 * MS], ["aten::add", 3 * MS], ["aten::relu", 2 * MS]])
    );
    assert_eq!(answer.cells("gpu.by_outer_operator", "name time")[0], json!(["aten::linear", 12 * MS]));
    assert_eq!(answer.cells("gpu.summary", "busy idle"), json!([[15 * MS, 7 * MS]]));
    assert_eq!(answer.cells("gpu.idle", "host_wait kernel_wait other"), json!([[7 * MS, 0, 0]]));
    assert_eq!(answer.cells("links.by_kind", "kind count"), json!([["launch", 3]]));
    assert_eq!(
        ["add", "(sync wait)", "(launch wait)", "gemm"].map(|name| path(&answer)[name].as_i64()),
        [Some(3), Some(1), Some(1), None]
    );
    answer.assert_finds("gpu.time", json!({"busy": 15 * MS}));
}

#[test]
fn only_communication_that_compute_does_not_hide_is_a_cost() {
    let answer = |end| {
        judge(
            &[launch("aten::mm", 0, "gemm", 7, (10, end)), launch("all_reduce", 2, "ncclKernel", 8, (60, 110))]
                .concat(),
        )
    };
    answer(90).assert_verdict("gpu.communication", json!({"exposed": 20 * MS}));
    assert_eq!(answer(90).cells("gpu.summary", "compute communication overlap"), json!([[80 * MS, 50 * MS, 30 * MS]]));
    answer(91).assert_silent("gpu.communication");
}

#[test]
fn the_late_rank_has_the_shortest_collective_whatever_its_clock_says() {
    let answer = |delay: i64| {
        let rank = |rank: i64, clock: i64, late: i64| {
            let events = [
                launch("aten::mm", clock, "gemm", 7, (clock + 10, clock + 60 + late)),
                launch("all_reduce", clock + 2, "ncclKernel", 7, (clock + 60 + late, clock + 110)),
            ];
            json!({"distributedInfo": {"rank": rank}, "traceEvents": events.concat()}).to_string()
        };
        let ranks = [rank(0, 5000, 0), rank(1, 0, delay), rank(2, 900, 0)];
        try_open(&[("0", ranks[0].as_bytes()), ("1", ranks[1].as_bytes()), ("2", ranks[2].as_bytes())])
            .unwrap()
            .answer()
    };
    answer(15).assert_verdict("gpu.late_rank", json!({"rank": "Rank 1", "waited": 15 * MS}));
    answer(14).assert_silent("gpu.late_rank");
}

#[test]
fn the_time_of_an_operator_is_summed_over_all_gpus_and_the_busy_time_is_of_one_gpu() {
    let [first, second] = [(0, 10), (1, 30)].map(|(rank, length)| {
        let events = launch("aten::mm", 0, "gemm", 7, (3, 3 + length));
        json!({"distributedInfo": {"rank": rank}, "traceEvents": events}).to_string()
    });
    let answer = try_open(&[("0", first.as_bytes()), ("1", second.as_bytes())]).unwrap().answer();
    answer.assert_finds("gpu.time", json!({"busy": 30 * MS, "operator_time": 40 * MS}));
}
