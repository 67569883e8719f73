//! The rules on PyTorch. All traces are synthetic, and their times are milliseconds.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Answer, Ask, open, open_in_corpus, seeded, try_open};

const MS: i64 = 1_000_000;
const EPOCH: i64 = 1_790_000_000_000 * MS;
const LOADER: &str = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__";
const BACKWARD: &str = "autograd::engine::evaluate_function: MmBackward0";
const OPTIMIZER: &str = "Optimizer.step#Adam.step";
const GAP: &str = "";

type Parts<'a> = Vec<(&'a str, f64)>;

fn span(name: &str, start: f64, length: f64) -> Value {
    let (cat, tid) = match name {
        "sgemm" => ("kernel", 7),
        _ if name.starts_with("gloo:") => ("user_annotation", 2),
        _ if name.starts_with("cuda") => ("cuda_runtime", 1),
        _ if name.contains("::") => ("cpu_op", 1),
        _ => ("user_annotation", 1),
    };
    let [ts, dur] = [start, length].map(|time| (time * 1000.0).round());
    json!({"ph": "X", "pid": 1, "tid": tid, "cat": cat, "name": name, "ts": ts, "dur": dur})
}

/// Steps whose parts follow one another.
fn events(steps: &[Parts<'_>], is_marked: bool) -> Vec<Value> {
    let (mut events, mut now) = (Vec::new(), 0.0);
    for (number, parts) in steps.iter().enumerate() {
        if is_marked {
            events.push(span(&format!("ProfilerStep#{number}"), now, parts.iter().map(|part| part.1).sum()));
        }
        for &(name, length) in parts {
            if name != GAP {
                events.push(span(name, now, length));
            }
            now += length;
        }
    }
    events
}

fn answer(events: &[Value]) -> Answer {
    open(json!(events).to_string()).answer()
}

/// A step of 100 ms, of which the forward and backward passes take what the last parts leave.
fn step<'a>(last: &[(&'a str, f64)]) -> Parts<'a> {
    let half = (100.0 - last.iter().map(|part| part.1).sum::<f64>()) / 2.0;
    [&[("aten::mm", half), (BACKWARD, half)], last].concat()
}

fn four_steps(last: &[(&str, f64)]) -> Answer {
    answer(&events(&vec![step(last); 4], true))
}

#[test]
fn the_breakdown_is_the_same_with_and_without_marked_steps() {
    let parts =
        vec![(LOADER, 10.0), ("aten::mm", 30.0), (BACKWARD, 45.0), ("aten::item", 1.0), (GAP, 4.0), (OPTIMIZER, 10.0)];
    for is_marked in [true, false] {
        let answer = answer(&events(&vec![parts.clone(); 3], is_marked));
        answer.assert_verdict("pytorch.healthy", json!({"steps": 3, "step": 100 * MS}));
        assert_eq!(
            answer.cells("pytorch.steps", "data forward backward sync outside optimizer"),
            json!(vec![[10, 30, 45, 1, 4, 10].map(|time| time * MS); 3])
        );
    }
}

#[test]
fn a_phase_warns_from_its_share_on() {
    for (name, least, rule) in [
        (LOADER, 30.0, "pytorch.data_loading"),
        ("get_batch", 30.0, "pytorch.data_loading"),
        (OPTIMIZER, 40.0, "pytorch.optimizer"),
        (GAP, 30.0, "pytorch.outside"),
        ("gloo:all_reduce", 30.0, "pytorch.communication"),
        ("aten::sort", 40.0, "pytorch.other_operators"),
    ] {
        four_steps(&[(name, least)]).assert_verdict(rule, json!({"per_step": least as i64 * MS}));
        four_steps(&[(name, least - 1.0)]).assert_silent(rule);
    }
}

#[test]
fn time_outside_operators_is_named_by_its_label() {
    let answer = four_steps(&[("write_log", 50.0)]);
    assert!(answer.verdict()["text"].as_str().unwrap().ends_with("Most of that time is in “write_log”."));
    assert_eq!(answer.cells("pytorch.phases", "phase place")[2], json!(["Outside operators", "write_log"]));
}

#[test]
fn many_reads_of_scalars_warn_and_one_long_wait_does_not() {
    let reads = [("aten::select", 0.25), ("aten::item", 0.25)].repeat(60);
    // The first selection comes before any read.
    four_steps(&reads).assert_verdict("pytorch.sync", json!({"count": 60, "per_step": 29_750_000}));
    let iteration = [vec![("aten::unbind", 15.0)], vec![("aten::item", 0.25); 20]].concat();
    four_steps(&iteration).assert_verdict("pytorch.sync", json!({"per_step": 20 * MS}));
    four_steps(&[("cudaDeviceSynchronize", 60.0)]).assert_silent("pytorch.sync");
}

#[test]
fn many_tiny_operators_warn() {
    let run = |count, length| answer(&events(&vec![vec![("aten::add", length); count]; 2], true));
    run(300, 0.05).assert_verdict("pytorch.tiny_operators", json!({"count": 300, "mean": 50_000}));
    run(299, 0.05).assert_silent("pytorch.tiny_operators");
    run(300, 0.08).assert_silent("pytorch.tiny_operators");
}

#[test]
fn a_large_operator_is_no_part_of_the_cost_of_tiny_ones() {
    let beside =
        |large| answer(&events(&vec![[vec![("aten::add", 0.02); 1000], vec![("aten::mm", large)]].concat(); 2], true));
    beside(30.0).assert_finds("pytorch.tiny_operators", json!({"count": 1000, "mean": 20_000, "per_step": 20 * MS}));
    beside(31.0).assert_silent("pytorch.tiny_operators");
}

#[test]
fn a_stall_in_few_steps_is_not_passed_off_as_one_in_each_step() {
    let steps: Vec<_> =
        (0..9).map(|n| [vec![(GAP, if n % 3 == 1 { 200.0 } else { 0.0 })], step(&[])].concat()).collect();
    let answer = answer(&events(&steps, true));
    let findings = answer.findings();
    assert!(findings[0].contains("only 3 of the 9 steps have most of it, at 200 ms each"), "{findings:?}");
}

#[test]
fn an_all_clear_says_if_the_steps_leave_most_of_the_range_out() {
    let answer = answer(&[events(&vec![step(&[]); 4], true), vec![span("save", 900.0, 100.0)]].concat());
    let findings = answer.findings();
    assert!(findings[0].contains("cover only 40.0% of the range"), "{findings:?}");
}

#[test]
fn an_idle_helper_thread_is_not_the_largest_cost() {
    let name = "<built-in method acquire of _thread.lock object at 0x7f00>";
    let idle = json!({"ph": "X", "pid": 1, "tid": 9, "cat": "python_function", "name": name, "ts": 0, "dur": 400_000});
    let answer = answer(&[events(&vec![step(&[]); 4], true), vec![idle]].concat());
    assert!(answer.rules().contains(&"spans.most_time") && !answer.findings().concat().contains("acquire"));
}

#[test]
fn a_busy_gpu_hides_the_loader_and_an_idle_gpu_warns() {
    let with_gpu = |last, busy| {
        let kernels = (0..4).map(|index| span("sgemm", f64::from(index) * 100.0, busy)).collect();
        answer(&[events(&vec![step(&[(LOADER, last)]); 4], true), kernels].concat())
    };
    with_gpu(50.0, 79.0).assert_finds("pytorch.data_loading", json!({"share": 0.5}));
    with_gpu(50.0, 80.0).assert_silent("pytorch.data_loading");
    with_gpu(2.0, 49.0).assert_finds("pytorch.gpu_idle", json!({"busy": 0.49}));
    with_gpu(2.0, 50.0).assert_silent("pytorch.gpu_idle");
}

#[test]
fn the_backward_pass_may_run_on_another_thread() {
    let mut events = events(&vec![step(&[(OPTIMIZER, 10.0)]); 2], true);
    events.iter_mut().filter(|event| event["name"] == BACKWARD).for_each(|event| event["tid"] = 3.into());
    assert_eq!(answer(&events).cells("pytorch.steps", "backward outside"), json!(vec![[45 * MS, 0]; 2]));
}

#[test]
fn one_long_step_is_set_apart_and_warns_if_it_is_costly() {
    let run = |index: usize, excess| {
        let mut steps = vec![step(&[]); 4];
        steps[index].push((GAP, excess));
        answer(&events(&steps, true))
    };
    for (index, rule) in [(0, "pytorch.warm_up"), (2, "pytorch.slow_step")] {
        run(index, 500.0).assert_verdict(rule, json!({"step": index + 1, "duration": 600 * MS, "mean": 100 * MS}));
        run(index, 499.0).assert_silent(rule);
        assert!(run(index, 499.0).verdict()["title"].as_str().unwrap().starts_with("One step is far slower"));
        run(index, 499.0).assert_silent("pytorch.outside");
    }
}

#[test]
fn without_steps_a_slow_first_call_is_warm_up() {
    let run = |later| answer(&events(&[vec![("aten::conv2d", 1000.0), ("aten::conv2d", later)]], false));
    run(100.0).assert_verdict("pytorch.warm_up", json!({"name": "aten::conv2d", "duration": 1000 * MS}));
    run(101.0).assert_silent("pytorch.warm_up");
}

#[test]
fn the_rank_that_the_others_wait_for_is_named() {
    let job = |delay| job_of((0..2).map(|rank| (rank, events(&vec![step_of_rank(rank == 1, delay); 4], true))));
    job(20.0).assert_finds("pytorch.straggler", json!({"rank": "Rank 1", "delay": 20 * MS}));
    job(19.0).assert_silent("pytorch.straggler");
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_phases_of_a_step_add_up_to_its_length_however_its_spans_overlap(
        spans in proptest::collection::vec((0..8usize, 1..90u32, 1..40u32), 0..20),
    ) {
        let names = [LOADER, BACKWARD, OPTIMIZER, "aten::mm", "aten::item", "cudaStreamSynchronize", "gloo:x", "data"];
        let mut events = vec![span("ProfilerStep#1", 0.0, 100.0), span("aten::mm", 0.0, 1.0)];
        events.extend(spans.iter().map(|&(name, start, length)| span(names[name], start.into(), length.into())));
        prop_assert_eq!(answer(&events).cells("pytorch.steps", "duration"), json!([[100 * MS]]));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn recorded_programs_get_their_verdicts() {
    let answer = |path| open_in_corpus(path).answer();
    answer("planted/torch-slow-loader.json.gz").assert_verdict("pytorch.data_loading", json!({"per_step": 139.4e6}));
    answer("links/pytorch-straggler").assert_verdict("pytorch.straggler", json!({"rank": "Rank 2"}));
    answer("chrome-json/pytorch-ns-resolution.json.gz").assert_verdict("pytorch.healthy", json!({"steps": 5}));
}

#[test]
fn a_range_takes_only_whole_steps() {
    for is_marked in [true, false] {
        let mut engine = open(json!(events(&vec![step(&[(OPTIMIZER, 10.0)]); 6], is_marked)).to_string());
        for (from, to, steps) in [(50, 350, 2), (120, 180, 1), (150, 250, 2)] {
            let totals = engine.between(from * MS, to * MS).rows("pytorch.totals").remove(0);
            assert_eq!((&totals["steps"], &totals["step"]), (&json!(steps), &json!(100 * MS)), "{totals}");
        }
    }
}

#[test]
fn real_arithmetic_does_not_hide_in_the_mean_of_tiny_operators() {
    let parts = [vec![("aten::view", 0.01); 380], vec![("aten::addmm", 0.3); 65]].concat();
    answer(&events(&vec![parts; 20], true)).assert_silent("pytorch.tiny_operators");
}

#[test]
fn the_set_up_of_a_loader_is_no_step() {
    let steps = [vec![vec![("aten::random_", 0.2)]], vec![vec![(LOADER, 90.0), ("aten::mm", 10.0)]; 4]].concat();
    assert_eq!(answer(&events(&steps, false)).rows("pytorch.steps").len(), 4);
}

#[test]
fn compiling_in_several_later_steps_is_a_warning() {
    let compiling = |steps: &[usize]| {
        let all = (0..6).map(|it| [vec![("dynamo", 200.0); usize::from(steps.contains(&it))], step(&[])].concat());
        answer(&events(&all.collect::<Vec<_>>(), true))
    };
    compiling(&[0, 2, 4]).assert_verdict("pytorch.recompiles", json!({"count": 2, "total": 400 * MS}));
    compiling(&[0, 1]).assert_silent("pytorch.recompiles");
}

#[test]
fn several_slow_steps_are_no_all_clear() {
    let title = |slow: f64| {
        let steps =
            [1.0, slow, 1.0, 1.0, slow, 1.0, 1.0].map(|it| vec![("aten::mm", 50.0 * it), (BACKWARD, 50.0 * it)]);
        answer(&events(&steps, true)).verdict()["title"].clone()
    };
    assert_eq!(
        [title(4.0), title(2.0)],
        ["Some steps are far slower than the others.", "The steps show no bottleneck."]
    );
}

#[test]
fn the_tiny_operator_that_is_named_is_tiny() {
    let parts = [vec![("aten::linear", 12.0)], vec![("aten::mul", 0.02); 500], vec![("aten::add", 0.01); 500]].concat();
    let answer = answer(&events(&vec![parts; 12], true));
    assert!(answer.findings()[0].contains("“aten::mul” takes the most time"), "{:?}", answer.findings());
}

#[test]
fn runs_with_different_numbers_of_steps_are_compared_by_their_mean_step() {
    let run = |count, length: f64| open(json!(events(&vec![vec![("aten::mm", length)]; count], true)).to_string());
    let totals = |count| {
        crate::support::compared(run(20, 70.0), run(count, 170.0), &[]).cells("compare.totals", "name before after")
    };
    assert_eq!(totals(3), json!([["Mean step", 70 * MS, 170 * MS]]));
    assert_eq!(totals(20)[1], json!(["Wall time", 1400 * MS, 3400 * MS]));
}

/// Three ranks with six steps of 100 ms. In each step, the late rank loads data while the others wait.
fn job_with_late_rank(delay: f64, late: fn(usize) -> usize) -> Answer {
    let steps = |rank| (0..6).map(|it| step_of_rank(late(it) == rank, delay)).collect::<Vec<_>>();
    job_of((0..3).map(|rank| (rank, events(&steps(rank), true))))
}

#[test]
fn ranks_that_take_turns_in_being_late_are_not_taken_for_slow_communication() {
    let answer = job_with_late_rank(60.0, |step| step % 3);
    answer.assert_verdict("pytorch.late_in_turn", json!({"delay": 60 * MS}));
    answer.assert_silent("pytorch.communication");
    assert!(answer.findings()[0].contains("“Data loading” takes 60.0 ms on the slowest rank"));
    job_with_late_rank(19.0, |step| step % 3).assert_silent("pytorch.late_in_turn");
    job_with_late_rank(60.0, |_| 1).assert_verdict("pytorch.straggler", json!({"rank": "Rank 1"}));
}

#[test]
fn a_straggler_s_place_is_where_it_differs_from_its_peer() {
    let file = |rank: usize, extra| {
        let step = |it: usize| {
            let extra = vec![(extra, 160.0); usize::from(it % 4 == 3)];
            [vec![("aten::mm", 5.0), (BACKWARD, 5.0), ("augment", 60.0)], extra].concat()
        };
        (rank, events(&(0..8).map(step).collect::<Vec<_>>(), true))
    };
    let answer = job_of([file(0, "push_metrics"), file(1, "gloo:all_reduce")]);
    answer.assert_verdict("pytorch.straggler", json!({"rank": "Rank 0", "delay": 40 * MS}));
    let text = &answer.findings()[0];
    assert!(text.contains("extra time is in “push_metrics”") && text.contains("only 2 of the 8 steps"), "{text}");
}

/// Each file is a rank with its events.
fn job_of(files: impl IntoIterator<Item = (usize, Vec<Value>)>) -> Answer {
    let file = |(rank, events)| {
        json!({"distributedInfo": {"rank": rank}, "baseTimeNanoseconds": EPOCH, "traceEvents": events}).to_string()
    };
    let files: Vec<_> = files.into_iter().map(file).zip(0..).map(|(text, it)| (format!("{it}.json"), text)).collect();
    try_open(&files.iter().map(|(name, text)| (&**name, text.as_bytes())).collect::<Vec<_>>()).unwrap().answer()
}

fn step_of_rank(is_late: bool, delay: f64) -> Parts<'static> {
    step(&[(if is_late { LOADER } else { "gloo:all_reduce" }, delay)])
}

#[test]
fn the_steps_of_ranks_are_matched_by_their_numbers() {
    let file = |rank: usize| {
        let all = events(&(0..12).map(|it| step_of_rank(it % 3 == rank, 60.0)).collect::<Vec<_>>(), true);
        (rank, all[4 * rank..4 * (rank + 9)].to_vec())
    };
    job_of((0..3).map(file)).assert_verdict("pytorch.late_in_turn", json!({"delay": 60 * MS}));
}

#[test]
fn two_jobs_in_one_folder_do_not_wait_for_each_other() {
    let file = |it: usize| {
        let mut all = events(&vec![step_of_rank(it == 4, 60.0); 12], true);
        all.iter_mut().for_each(|event| event["pid"] = it.into());
        (it % 3, if it < 3 { all[..16].to_vec() } else { all[32..].to_vec() })
    };
    let answer = job_of((0..6).map(file));
    answer.assert_verdict("pytorch.straggler", json!({"rank": "Rank 1", "job": 2}));
    assert!(answer.findings()[0].contains("holds 2 other ranks up"));
}

#[test]
fn a_second_slow_rank_is_named() {
    let answer = job_of((0..4).map(|rank| (rank, events(&vec![step_of_rank(rank > 1, 60.0); 4], true))));
    assert!(answer.findings()[0].ends_with("Rank 2 is about as slow."), "{}", answer.findings()[0]);
}

#[test]
fn a_stall_is_blamed_on_the_rank_that_does_not_wait() {
    let file = |rank: usize| {
        let mut steps = vec![step_of_rank(rank == 2, 5.0); 6];
        steps[3].push((if rank == 0 { LOADER } else { "gloo:all_reduce" }, 900.0));
        (rank, events(&steps, true))
    };
    assert!(job_of((0..3).map(file)).findings()[0].starts_with("Rank 0: Step 4 takes"));
}
