//! The rules on MPI and bigslice.

use serde_json::{Value, json};

use crate::support::{Answer, Ask, open};

const S: i64 = 1_000_000_000;

/// A synthetic MPE log in which each rank works for its number of seconds, and is then in `wait` until `end`.
fn job(work: &[f64], wait: &str, end: f64) -> Answer {
    job_in_rounds(work.len(), 1, wait, |rank, _| [0.0, work[rank], end])
}

/// `times` gives the start of a rank's work in a round, the start of its wait, and the end of that wait.
fn job_in_rounds(ranks: usize, rounds: usize, wait: &str, times: impl Fn(usize, usize) -> [f64; 3]) -> Answer {
    job_of_states(ranks, rounds, ["solve", wait], |rank, round| {
        let [start, arrival, end] = times(rank, round);
        [start, arrival, arrival, end]
    })
}

/// `times` gives the start and the stop of both states, for a rank and a round.
fn job_of_states(ranks: usize, rounds: usize, names: [&str; 2], times: impl Fn(usize, usize) -> [f64; 4]) -> Answer {
    let mut log = format!("CLOG-02.44\nis_big_endian = TRUE\nmax_comm_world_size = {ranks}\n");
    let head = |time: f64, rank: usize| format!("ts={time:.6} icomm=0 rank={rank} thd=0");
    for (start, name) in [600, 602].into_iter().zip(names) {
        let ids = format!("state={start} s_et={start} e_et={}", start + 1);
        log += &format!("{} type=sdef {ids} color=red name={name} fmt=\n", head(0.0, 0));
    }
    for (rank, round) in (0..ranks).flat_map(|rank| (0..rounds).map(move |round| (rank, round))) {
        for (time, event) in times(rank, round).into_iter().zip(600..) {
            log += &format!("{} type=bare et={event}\n", head(time, rank));
        }
    }
    open(log).answer()
}

#[test]
fn ranks_that_take_turns_in_being_late_are_not_balanced() {
    let job = |wait, late: fn(usize) -> usize| {
        job_in_rounds(3, 6, wait, |rank, round| {
            [0.0, if rank == late(round) { 0.9 } else { 0.5 }, 1.0].map(|time| round as f64 + time)
        })
    };
    let answer = job("MPI_Allreduce", |round| round % 3);
    answer.assert_verdict("mpi.late_in_turn", json!({"delay": 6 * 4 * S / 10}));
    assert!(answer.findings()[0].contains("mostly in “solve”"));
    job("MPI_Allreduce", |_| 1).assert_verdict("mpi.straggler", json!({"rank": 1}));
    job("MPI_Wait", |round| round % 3).assert_verdict("mpi.late_in_turn", json!({"delay": 6 * 4 * S / 10}));
}

#[test]
fn calls_that_do_not_end_together_are_no_round() {
    let times = |rank, round| {
        let end = if rank == round % 3 { 0.6 } else { 1.0 };
        [0.0, 0.5, end].map(|time| round as f64 + time)
    };
    job_in_rounds(3, 6, "MPI_Allreduce", times).assert_silent("mpi.late_in_turn");
}

#[test]
fn a_rank_that_the_others_wait_for_is_named_on_every_screen() {
    let answer = job(&[8.0, 8.0, 9.5, 8.0], "MPI_Barrier", 10.0);
    answer.assert_verdict("mpi.straggler", json!({"rank": 2, "busy": 19 * S / 2, "median": 8 * S}));
    assert!(answer.findings()[0].contains("“solve”") && answer.findings()[0].contains("“MPI_Barrier”"));
    let marked = answer.block("mpi.ranks")["marked"][0][0].as_u64().unwrap() as usize;
    assert_eq!(answer.rows("mpi.ranks")[marked]["rank"], 2);
    assert_eq!(answer.block("summary.chart")["lanes"][0]["name"], "Rank 2");
}

#[test]
fn ranks_that_differ_by_under_a_tenth_of_the_run_are_balanced() {
    let answer = job(&[8.0, 8.0, 8.9, 8.0], "MPI_Barrier", 10.0);
    answer.assert_verdict("mpi.healthy", json!({"excess": 9 * S / 10, "waiting": 0.1775}));
    assert!(answer.alarms().is_empty());
}

#[test]
fn ranks_that_are_as_late_as_the_straggler_share_the_blame() {
    let title = |second| job(&[4.0, 4.0, 9.0, second, 4.0, 4.0], "MPI_Barrier", 10.0).verdict()["title"].clone();
    assert_eq!([8.5, 7.5].map(title), ["Ranks 2 and 3 hold the job up.", "Rank 2 holds the job up."]);
}

#[test]
fn equal_totals_are_no_proof_of_balance_beside_long_waits() {
    let title = |work| job(&[work; 3], "MPI_Sendrecv", 10.0).verdict()["title"].clone();
    assert_eq!([7.5, 6.5].map(title), ["The ranks' work is balanced.", "The ranks work equally long, but wait often."]);
}

#[test]
fn an_idle_rank_and_a_silent_rank_are_no_balance() {
    let idle = job(&[1.0, 9.0, 9.0, 9.0, 9.0], "MPI_Barrier", 10.0);
    assert_eq!(idle.verdict()["title"], "Rank 0 has far less work than the others.");
    let times = |rank, _| if rank == 3 { [0.0, 0.1, 0.1] } else { [0.0, 6.0, 10.0] };
    assert!(job_in_rounds(4, 1, "MPI_Barrier", times).findings()[0].starts_with("Rank 3 logs nothing"));
}

#[test]
fn work_between_the_calls_is_no_idle_time() {
    let answer = job_of_states(2, 1, ["MPI_Comm_rank", "MPI_Barrier"], |_, _| [0.0, 0.001, 9.001, 10.0]);
    assert_eq!(answer.rules(), ["mpi.healthy"]);
    assert_eq!(answer.block("overview")["title"], "Waiting ranks");
    assert_eq!(answer.cells("summary.figures", "busy outside"), json!([[S / 500, 18 * S]]));
}

#[test]
fn the_workers_of_a_task_pool_may_differ_more() {
    job(&[8.0, 8.0, 9.5, 8.0], "ADLB_Get", 10.0).assert_silent("mpi.straggler");
    job(&[4.0, 4.0, 9.5, 4.0], "ADLB_Get", 10.0).assert_verdict("mpi.straggler", json!({"rank": 2}));
}

#[test]
fn ranks_that_all_wait_get_a_warning_unless_the_run_is_short() {
    let long = job(&[2.0, 2.0, 2.0], "MPI_Recv", 10.0);
    long.assert_verdict("mpi.waiting", json!({"share": 0.8}));
    assert_eq!(long.alarms(), ["mpi.waiting"]);
    let short = job(&[0.02, 0.02, 0.02], "MPI_Recv", 0.1);
    short.assert_verdict("mpi.waiting", json!({"share": 0.8}));
    assert!(short.alarms().is_empty());
    job(&[5.1, 5.1, 5.1], "MPI_Recv", 10.0).assert_silent("mpi.waiting");
}

/// One attempt of the operation `map`, with its times in seconds.
fn task(shards: usize, shard: usize, machine: usize, start: usize, seconds: usize) -> Value {
    json!({
        "ph": "X", "cat": "task", "name": format!("inv1_map@{shards}:{shard}"), "pid": machine, "tid": shard + 1,
        "ts": start * 1_000_000, "dur": seconds * 1_000_000, "args": {"readDuration": 0, "writeDuration": 0},
    })
}

fn ending_in(mut task: Value, error_type: &str) -> Value {
    task["args"] = json!({"error": {"Message": "bad row"}, "error_type": error_type});
    task
}

/// A synthetic bigslice job on the machines `m1` to `m3`.
fn slices(tasks: impl IntoIterator<Item = Value>) -> Answer {
    let name = |pid| json!({"ph": "M", "pid": pid, "name": "process_name", "args": {"name": format!("m{pid}")}});
    open(json!({"traceEvents": Value::from_iter((1..4).map(name).chain(tasks))}).to_string()).answer()
}

#[test]
fn a_slow_machine_is_the_cause_of_its_tail() {
    let job = |slow| slices((0..30).map(|it| task(30, it, 1 + it % 3, 0, if it % 3 == 1 { slow } else { 10 })));
    job(30).assert_verdict("bigslice.slow_machine", json!({"machine": "m2", "slowness": 3.0}));
    assert_eq!(job(30).alarms().len(), 1);
    job(19).assert_verdict("bigslice.healthy", json!({"attempts": 30}));
}

#[test]
fn a_slow_shard_is_named_among_many_tasks_and_among_few() {
    let job = |count, slow| slices((0..count).map(|it| task(count, it, 1, 0, if it == 2 { slow } else { 10 })));
    job(20, 40).assert_verdict("bigslice.long_tail", json!({"shard": 2, "tail": 30 * S}));
    job(20, 14).assert_silent("bigslice.long_tail");
    job(4, 40).assert_verdict("bigslice.long_tail", json!({"shard": 2, "tail": 30 * S}));
    job(4, 19).assert_silent("bigslice.long_tail");
}

#[test]
fn a_failed_job_is_never_called_done() {
    let answer = slices([task(4, 0, 1, 0, 10), task(4, 1, 1, 0, 10), ending_in(task(4, 2, 2, 0, 1), "fatal")]);
    answer.assert_verdict("bigslice.failed_attempts", json!({"count": 1, "unfinished": 2, "shards": 4}));
    assert!(answer.findings()[0].contains("on m2 with “bad row”. 2 of 4 shards never finished."));
    assert_eq!(answer.cells("bigslice.tails", "t100 unfinished"), json!([[null, 2]]));
}

#[test]
fn a_lost_machine_is_named_and_is_no_failure() {
    let answer = slices([task(2, 0, 1, 0, 10), ending_in(task(2, 1, 3, 0, 5), "lost"), task(2, 1, 1, 5, 10)]);
    answer.assert_verdict("bigslice.lost_attempts", json!({"machine": "m3", "time": 5 * S, "share": 0.2}));
    answer.assert_silent("bigslice.failed_attempts");
}
