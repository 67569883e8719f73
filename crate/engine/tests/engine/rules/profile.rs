//! The rules on sampled profiles: a case that fires each rule, and a near miss.

use serde_json::{Value, json};

use crate::support::{Answer, Ask, fixture, open, open_in_corpus};

fn answer(stacks: &str) -> Answer {
    open(stacks.replace(" | ", "\n") + "\n").answer()
}

/// One function with a weight, and a hundred others with 1 each.
fn beside_many(stack: &str, weight: u32) -> Answer {
    let others: Vec<_> = (0..100).map(|index| format!("main;step_{index} 1")).collect();
    answer(&format!("{stack} {weight} | {}", others.join(" | ")))
}

#[test]
fn a_function_is_a_hot_spot_from_a_tenth_on_and_a_warning_from_two_fifths_on() {
    assert_eq!(beside_many("main;parse", 11).rules(), ["profile.healthy"]);
    let plain = beside_many("main;parse", 66);
    assert_eq!((plain.rules(), plain.alarms().len()), (vec!["profile.hot_spot"], 0));
    let hot = beside_many("main;parse", 100);
    hot.assert_verdict("profile.hot_spot", json!({"name": "parse", "share": 0.5}));
    assert_eq!(hot.alarms(), ["profile.hot_spot"]);
}

#[test]
fn a_library_call_is_charged_to_the_programs_function() {
    let stacks = "main (app.py:9);load (app.py:3);loads (json/__init__.py:5) 80 | main (app.py:9);save (app.py:6) 20";
    answer(stacks).assert_verdict("profile.hot_spot", json!({"name": "load (app.py)", "charged": 80}));
}

#[test]
fn a_library_thread_without_a_caller_in_the_program_may_be_the_hot_spot() {
    let stacks = "java/lang/Thread.run;io/netty/Loop.run;io/netty/Ssl.wrap 70 | Shop.main;Shop.price 30";
    answer(stacks).assert_verdict("profile.hot_spot", json!({"name": "io/netty/Ssl.wrap", "share": 0.7}));
}

#[test]
fn waiting_threads_are_set_aside_but_a_visitor_is_no_wait() {
    let share = |leaf: &str| {
        let stacks = format!("java/lang/Thread.run;Shop.serve;{leaf} 60 | java/lang/Thread.run;Shop.price 40");
        answer(&stacks).verdict()["figures"]["name"].clone()
    };
    assert_eq!(share("sun/nio/ch/Net.accept"), "Shop.price");
    assert_eq!(share("java/util/stream/ReferencePipeline$3$1.accept"), "Shop.serve");
    assert_eq!(share("java/util/ArrayDeque.poll"), "Shop.serve");
}

#[test]
fn threads_at_a_lock_are_not_a_hot_spot() {
    let stacks = |weight| format!("main;reserve;pthread_mutex_lock {weight} | main;price 100");
    answer(&stacks(300)).assert_verdict("profile.lock", json!({"name": "reserve", "share": 0.75}));
    answer(&stacks(10)).assert_silent("profile.lock");
}

#[test]
fn a_function_that_sleeps_longer_than_all_work_is_the_verdict() {
    let stacks = |weight| format!("main;retry;nanosleep {weight} | main;price 100");
    answer(&stacks(400)).assert_verdict("profile.waiting", json!({"name": "retry"}));
    answer(&stacks(140)).assert_silent("profile.waiting");
}

#[test]
fn code_without_names_is_no_function_to_optimise() {
    beside_many("[libwork.so]", 25).assert_verdict("profile.no_names", json!({"share": 0.2}));
    assert_eq!(beside_many("[libwork.so]", 300).alarms(), ["profile.no_names"]);
    beside_many("[libwork.so]", 5).assert_silent("profile.no_names");
}

#[test]
fn the_collector_is_named_from_a_tenth_on() {
    let stacks =
        |weight| format!("runtime.gcBgMarkWorker;runtime.gcDrain {weight} | runtime.main;main.main;main.sum 90");
    answer(&stacks(30)).assert_finds("profile.collector", json!({"share": 0.25}));
    answer(&stacks(9)).assert_silent("profile.collector");
}

#[test]
fn the_collector_is_no_warning_in_a_program_that_hardly_runs() {
    let answer = |idle: usize| {
        let node =
            |id: usize, name: &str| json!({"id": id, "callFrame": {"functionName": name, "url": "", "lineNumber": 0}});
        let mut nodes = [node(1, "(root)"), node(2, "(garbage collector)"), node(3, "(idle)"), node(4, "tick")];
        nodes[0]["children"] = json!([2, 3, 4]);
        let samples = [vec![2; 20], vec![3; idle], vec![4; 10]].concat();
        let (deltas, end) = (vec![1000; samples.len()], 1000 * samples.len());
        let profile = json!({"nodes": nodes, "startTime": 0, "endTime": end, "samples": samples, "timeDeltas": deltas});
        open(profile.to_string()).answer()
    };
    assert_eq!([300, 500].map(|idle| answer(idle).alarms().contains(&&json!("profile.collector"))), [true, false]);
    assert_eq!(answer(700).verdict()["title"], "The program is mostly idle.");
    answer(700).assert_silent("profile.collector");
}

#[test]
fn python_s_idle_pool_is_set_aside_and_its_wait_for_a_child_is_not() {
    let pool = "_worker (concurrent/futures/thread.py:81) 800 | _worker (concurrent/futures/thread.py:83);run (concurrent/futures/thread.py:58);sum (app.py:3) 200";
    answer(pool).assert_verdict("profile.hot_spot", json!({"name": "sum (app.py)", "share": 1.0}));
    let child = "main (app.py:9);shell (app.py:2);run (subprocess.py:5);Popen.wait (subprocess.py:7) 90 | main (app.py:9);sum (app.py:3) 10";
    answer(child).assert_verdict("profile.waiting", json!({"name": "shell (app.py)", "share": 0.9}));
}

#[test]
fn a_python_thread_that_never_leaves_one_line_gives_way_to_one_that_works() {
    let title = |lines: [u32; 2], other_line| {
        let frame = |name: &str, file: &str, line: u32| json!({"name": name, "file": file, "line": line});
        let mut frames = lines.map(|line| frame("beat", "app.py", line)).to_vec();
        frames.extend([frame("find", "app.py", 20), frame("_worker", "concurrent/futures/thread.py", 81)]);
        frames.push(frame("find", "app.py", other_line));
        let thread = |(name, samples): (&str, Vec<[u32; 1]>)| {
            let weights = vec![0.01; samples.len()];
            json!({"type": "sampled", "name": name, "unit": "seconds", "startValue": 0, "endValue": 1, "samples": samples, "weights": weights})
        };
        let profiles = [("a", [[0], [1]].repeat(50)), ("b", [[2], [4]].repeat(45)), ("c", vec![[3]; 100])].map(thread);
        let schema = "https://www.speedscope.app/file-format-schema.json";
        let file = json!({"$schema": schema, "shared": {"frames": frames}, "profiles": profiles, "exporter": "py-spy"});
        open(file.to_string()).answer().verdict()["title"].clone()
    };
    assert_eq!(title([6, 6], 21), "“find (app.py)” is the hot spot.");
    assert_eq!(title([6, 7], 21), "“beat (app.py)” is the hot spot.");
    assert_eq!(title([6, 6], 20), "The profile does not show whether “beat (app.py)” works or waits.");
}

/// A profile of py-spy with 100 samples per thread, which take turns among these functions and lines.
fn py_spy(threads: &[&[(&str, u32)]]) -> Answer {
    let places = threads.concat();
    let frames: Vec<_> =
        places.iter().map(|(name, line)| json!({"name": name, "file": "app.py", "line": line})).collect();
    let thread = |(index, own): (usize, &&[(&str, u32)])| {
        let samples: Vec<_> =
            own.iter().cycle().take(100).map(|it| [places.iter().position(|place| place == it)]).collect();
        json!({"type": "sampled", "name": format!("Thread {index}"), "unit": "seconds", "startValue": 0, "endValue": 1, "samples": samples, "weights": vec![0.01; 100]})
    };
    let profiles: Vec<_> = threads.iter().enumerate().map(thread).collect();
    let schema = "https://www.speedscope.app/file-format-schema.json";
    open(
        json!({"$schema": schema, "shared": {"frames": frames}, "profiles": profiles, "exporter": "py-spy"})
            .to_string(),
    )
    .answer()
}

#[test]
fn two_python_threads_that_are_always_sampled_show_that_one_may_wait() {
    py_spy(&[&[("beat", 6)], &[("find", 20), ("find", 21)]])
        .assert_verdict("profile.hot_spot", json!({"name": "find (app.py)"}));
    assert_eq!(py_spy(&[&[("beat", 6)]]).verdict()["title"], "“beat (app.py)” is the hot spot.");
}

#[test]
fn py_spy_s_samples_give_no_duration_and_may_lack_waits() {
    let answer = py_spy(&[&[("find", 20), ("find", 21)]]);
    assert!(answer.findings()[0].contains("Waits may be missing"), "{:?}", answer.findings());
    assert_eq!(answer.rows("summary.figures")[0].get("duration").unwrap_or(&Value::Null), &Value::Null);
}

#[test]
fn library_code_without_callers_comes_before_a_smaller_hot_spot() {
    let verdict = |lost: u32, outer: &str| {
        let sample = |n: u32| match n < lost {
            true => format!(
                "app 7 [000] 1.{n:06}: 1000 cpu-clock:\n\t7f10 alloc_{}+0x4 (/usr/lib/libc.so.6)\n{outer}\n",
                n % 4
            ),
            false => {
                format!("app 7 [000] 1.{n:06}: 1000 cpu-clock:\n\t5520 sum+0x4 (/app)\n\t5510 main+0x4 (/app)\n\n")
            }
        };
        open((0..100).map(sample).collect::<String>()).answer().verdict()["rule"].clone()
    };
    assert_eq!(verdict(99, ""), "profile.lost_callers");
    let (lost, whole) = ("\t0 [unknown] ([unknown])\n", "\t7f20 clone3+0x4 (/usr/lib/libc.so.6)\n");
    assert_eq!(
        [verdict(51, lost), verdict(50, lost), verdict(51, whole)],
        ["profile.lost_callers", "profile.hot_spot", "profile.hot_spot"]
    );
    assert_eq!(verdict(51, "\t5b7b [unknown] (/usr/bin/stripped)\n"), "profile.hot_spot");
}

#[test]
fn time_in_the_loader_and_in_the_exits_of_many_processes_is_one_cause() {
    let answer = |starting: u32, processes: u32| {
        let sample = |n: u32| {
            let (name, pid, frame) = match n % 2 {
                _ if n >= starting => ("bash", 7, "expand+0x4 (/usr/bin/bash)"),
                0 => ("basename", 100 + n % processes, "_dl_start+0x4 (/usr/lib/ld-linux-x86-64.so.2)"),
                _ => ("basename", 100 + n % processes, "do_exit+0x4 ([kernel.kallsyms])"),
            };
            format!("{name} {pid} [000] 1.{n:06}: 1000 cpu-clock:\n\t7f10 {frame}\n\n")
        };
        open((0..100).map(sample).collect::<String>()).answer()
    };
    answer(40, 20).assert_verdict("profile.process_starts", json!({"share": 0.4, "processes": 20, "name": "basename"}));
    answer(39, 20).assert_silent("profile.process_starts");
    answer(40, 19).assert_silent("profile.process_starts");
}

#[test]
fn an_anonymous_hot_spot_of_v8_may_hold_inlined_functions() {
    let text = |name: &str, loader: &str| {
        let node = |id: u32, name: &str, url: &str| {
            let children = if id < 3 { vec![id + 1] } else { Vec::new() };
            json!({"id": id, "children": children, "callFrame": {"functionName": name, "url": url, "lineNumber": 0, "columnNumber": 0}})
        };
        let nodes = [node(1, "(root)", ""), node(2, "load", loader), node(3, name, "file:///app.js")];
        let profile = json!({"nodes": nodes, "startTime": 0, "endTime": 100_000, "samples": vec![3; 100], "timeDeltas": vec![1000; 100]});
        open(profile.to_string()).answer().findings()[0].to_owned()
    };
    assert!(text("", "node:main").contains("inlined the real source into this function, which node"));
    assert!(text("", "file:///page.js").contains("inlined the real source into this function."));
    assert!(!text("copy", "node:main").contains("inlined"));
}

#[test]
fn a_system_library_without_frame_pointers_may_hide_its_caller() {
    let text = |outer: &str| {
        let stack = format!("\t7f10 write+0x4 (/usr/lib/libc.so.6)\n\t5510 main+0x4 (/app)\n{outer}\n");
        let samples = (0..50).map(|n| format!("app 7 [000] 1.{n:06}: 1000 cpu-clock:\n{stack}"));
        open(samples.collect::<String>()).answer().findings()[0].to_owned()
    };
    assert!(text("").contains("“write” seems to lack frame pointers"), "{}", text(""));
    assert!(!text("\t5400 _start+0x4 (/app)\n").contains("frame pointers"));
}

#[test]
fn an_entry_point_does_not_hold_the_memory_of_the_functions_that_it_calls() {
    let node = |name: &str, size: u64, children: Vec<Value>| {
        let frame = json!({"functionName": name, "url": "file:///app.js", "lineNumber": 0, "columnNumber": 0});
        json!({"callFrame": frame, "selfSize": size, "id": size, "children": children})
    };
    let parts = (0..10).map(|index| node(&format!("part{index}"), 80, vec![])).collect();
    let head = node("(root)", 0, vec![node("start", 200, parts)]);
    let answer = open(json!({"head": head, "samples": []}).to_string()).answer();
    answer.assert_verdict("profile.memory", json!({"charged": 200, "total": 1000, "share": 0.2}));
    assert!(answer.alarms().is_empty());
}

#[test]
fn another_measure_and_a_label_get_findings_of_their_own() {
    open(fixture("library.jfr")).answer().assert_finds("profile.allocation", json!({"name": "Library.printSlip()"}));
    let tickets = open(fixture("tickets.pprof.gz")).answer();
    tickets.assert_finds("profile.label", json!({"key": "route", "value": "/search"}));
    tickets.assert_silent("profile.allocation");
}

/// Each row is the file, then the rule and the start of the name that the file's `answer` asks for.
#[test]
#[ignore = "needs the corpus"]
fn the_corpus_gets_the_verdicts_of_its_answers() {
    let cases = "asprof-cpu.collapsed hot_spot Ledger.findAccount | asprof-wall.jfr lock Gateway.refreshRates
        | chromium-minified.cpuprofile hot_spot t | dotnet8-no-rundown.nettrace no_names [unknown]
        | dotnet8-pricing.nettrace hot_spot Shop.Pricing.BestBundle | go-block.pb.gz lock main.(*Stock).Reserve
        | go-cpu.pb.gz hot_spot main.hashCart | go-goroutines.pb stuck_threads main.awaitReply
        | go-heap.pb.gz memory main.cacheThumbnail | go-mutex.pb.gz lock main.(*Stock).Reserve
        | go-orders-after.pb.gz hot_spot main.validateSKU | go-orders-before.pb.gz hot_spot main.decodeOrder
        | jdk17-gateway.jfr lock Gateway.refreshRates | jdk25-cputime.jfr.gz hot_spot Parser.scanToken
        | jdk25-ledger.jfr hot_spot Ledger.findAccount | node-cache.heapprofile memory rememberSession
        | node-idle.cpuprofile hot_spot signRequest | node-render-after.cpuprofile hot_spot uniqueTags
        | node-render-before.cpuprofile hot_spot renderPage | node-search.cpuprofile hot_spot editDistance
        | perf-imaging.txt hot_spot img::Blur | perf-no-stacks.txt hot_spot img::Blur
        | perf-two-events.txt.gz hot_spot img::Blur | pyinstrument-report.speedscope.json hot_spot parse_row
        | pyspy-report.folded hot_spot parse_row | pyspy-threads.speedscope.json hot_spot parse_row
        | samply-imaging.json.gz no_names [imaging] | three-jvms.jfr.gz hot_spot Parser.scanToken";
    let answer = |file: &str| open_in_corpus(&format!("profiles/{file}")).answer();
    for case in cases.split('|') {
        let [file, rule, name] = case.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{case}") };
        let verdict = answer(file).verdict().clone();
        assert_eq!(verdict["rule"], format!("profile.{rule}"), "{file}");
        assert!(verdict["figures"]["name"].as_str().unwrap().starts_with(name), "{file}: {verdict}");
    }
    answer("perf-two-events.txt.gz").assert_finds("profile.events", json!({"name": "img::clear_canvas"}));
    answer("jdk17-gateway.jfr").assert_finds("profile.slow_io", json!({"name": "Gateway.askBackend(Socket)"}));
    let worker = answer("chromium-worker.json.gz");
    assert_eq!(worker.verdict()["rule"], "browser.forced_layout");
    worker.assert_finds("profile.hot_spot", json!({"name": "countPrimes (primes.js:2:33)"}));
}

#[test]
fn an_operator_is_a_librarys_but_a_name_that_starts_with_that_word_is_not() {
    beside_many("main;operators::probe", 900).assert_verdict("profile.hot_spot", json!({"name": "operators::probe"}));
    beside_many("main;grow;operator new", 900).assert_verdict("profile.hot_spot", json!({"name": "grow"}));
}

#[test]
fn the_script_that_starts_a_package_is_not_the_programs_own_code() {
    let start = "<module> (/env/bin/gunicorn:8);run (/env/site-packages/gunicorn/app.py:3)";
    let parts = (0..8).map(|n| format!("{start};part{n} (/env/site-packages/gunicorn/http.py:{n}) 10 | "));
    let answer = answer(&format!("{}{start};item (shop.py:4) 20", parts.collect::<String>()));
    answer.assert_verdict("profile.hot_spot", json!({"name": "item (shop.py)"}));
    assert!(answer.alarms().is_empty());
}

#[test]
fn the_stub_of_a_system_call_is_charged_to_the_call() {
    let stub = "syscall.Syscall;syscall.RawSyscall6;runtime/internal/syscall.Syscall6";
    let stacks = format!(
        "runtime.goexit;net/http.serve;syscall.write;{stub} 70 | runtime.goexit;net/http.serve;syscall.read;{stub} 30"
    );
    answer(&stacks).assert_verdict("profile.hot_spot", json!({"name": "syscall.write", "share": 0.7}));
}

#[test]
fn periods_without_an_event_are_not_called_samples() {
    let text: String =
        (10..50).map(|n| format!("app 7 1.{n}0000: 250000\n\t            1172 hot (/bin/app)\n\n")).collect();
    assert!(open(text).answer().findings()[0].contains("100% of the 10,000,000 events"));
}

#[test]
fn spans_that_py_spy_makes_from_samples_get_no_diagnosis() {
    let span = |n: u32| json!({"ph": "X", "cat": "py-spy", "name": "select", "pid": 1, "tid": 1, "ts": 10_000 * n, "dur": 9000});
    assert_eq!(open(Value::from_iter((0..100).map(span)).to_string()).answer().rules(), ["data.sampled_spans"]);
}

#[test]
fn machine_code_under_python_is_charged_to_the_python_function() {
    let stacks = "pack (app.py:3);deflate (libz.so.1);0x7f01 (libz.so.1) 70 | 0x7f02 (libc.so.6);add (app.py:6) 30";
    answer(stacks).assert_verdict("profile.hot_spot", json!({"name": "pack (app.py)", "charged": 70}));
}

#[test]
fn profiles_of_one_event_are_compared_whatever_its_precision() {
    let profile = |event: &str, count: u32| {
        open(
            (10..10 + count)
                .map(|n| format!("app 7 1.{n}0000: 250000 {event}:\n\t            1172 hot (/bin/app)\n\n"))
                .collect::<String>(),
        )
    };
    let rules =
        |event| crate::support::compared(profile("cpu-clock:ppp", 20), profile(event, 80), &[]).rules().join(" ");
    assert_eq!(rules("cpu-clock"), "compare.function compare.totals");
    assert_eq!(rules("page-faults"), "data.other_measure compare.totals");
}

#[test]
fn none_of_three_equal_functions_is_called_the_hot_spot() {
    let title = |third| answer(&format!("main;a 100 | main;b 98 | main;c {third}")).verdict()["title"].clone();
    assert_eq!([title(95), title(60)], ["Several functions take about the same time.", "“a” is the hot spot."]);
}

#[test]
fn a_hot_spot_that_mostly_allocates_is_told_to_allocate_less() {
    let advice = |leaf| {
        answer(&format!("main.main;main.build;{leaf} 80 | main.main;main.build 20")).verdict()["advice"].to_string()
    };
    assert!(advice("runtime.mallocgc").contains("allocation") && !advice("runtime.memmove").contains("allocation"));
    assert!(advice("regexp.MustCompile;runtime.mallocgc").contains("keeping its result"));
}

#[test]
fn rust_s_impls_for_primitive_types_are_library_code_unless_the_trait_is_the_program_s() {
    let name = |leaf: &str| {
        answer(&format!("main;app::dedupe;{leaf} 90 | main;app::load 10")).verdict()["figures"]["name"].clone()
    };
    for leaf in [
        "<u64 as core::slice::cmp::SliceContains>::slice_contains",
        "<[T]>::sort",
        "<&mut I as core::iter::Iterator>::next",
    ] {
        assert_eq!(name(leaf), "app::dedupe");
    }
    for leaf in ["<u64 as app::Hash>::hash", "<app::Row as core::clone::Clone>::clone"] {
        assert_eq!(name(leaf), leaf);
    }
}

/// Stacks of py-spy, in which the main thread waits for the whole run of 100 samples.
fn python_threads(count: u32, stacks: &[(&str, u32)]) -> Answer {
    let of_thread =
        |id| stacks.iter().map(move |(stack, weight)| format!("thread ({id});work (app.py:9);{stack} {weight}"));
    let main = "thread (99);<module> (app.py:20);_wait_for_tstate_lock (threading.py:1139) 100".to_owned();
    answer(&(1..=count).flat_map(of_thread).chain([main]).collect::<Vec<_>>().join(" | "))
}

#[test]
fn python_threads_on_one_line_are_no_hot_spot() {
    let convoy = python_threads(4, &[("record (app.py:6)", 75), ("record (app.py:7);flush (app.py:3)", 25)]);
    convoy.assert_verdict("profile.crowded_line", json!({"name": "record (app.py)", "line": 6, "at_once": 3.0}));
    assert!(convoy.findings()[0].contains("“flush (app.py)” has 1.0 threads"));
    assert_eq!(convoy.alarms().len(), 0);
    for stacks in [&[("score (app.py:6)", 100)][..], &[("score (app.py:6)", 60), ("score (app.py:7)", 40)]] {
        let shared = python_threads(4, stacks);
        assert_eq!((shared.rules(), shared.alarms().len()), (vec!["profile.crowded_line"], 0));
    }
    python_threads(1, &[("record (app.py:6)", 75), ("record (app.py:7)", 25)]).assert_silent("profile.crowded_line");
}

#[test]
fn a_few_samples_of_waits_do_not_show_that_py_spy_sampled_all_waits() {
    let verdict = |waits| {
        let stacks = format!("thread (1);sum (app.py:4) 200 | thread (2);wait (threading.py:320) {waits}");
        answer(&stacks).verdict().clone()
    };
    assert_eq!(verdict(20)["title"], "“sum (app.py)” is the hot spot.");
    assert_eq!(verdict(150)["title"], "The profile does not show whether “sum (app.py)” works or waits.");
    assert!(!verdict(150)["text"].as_str().unwrap().contains("may be missing"));
}

#[test]
fn the_task_thread_of_a_process_pool_is_idle() {
    let stacks =
        "thread (1);sum (app.py:4);add (app.py:2) 60 | thread (2);_handle_tasks (multiprocessing/pool.py:531) 90";
    answer(stacks).assert_verdict("profile.hot_spot", json!({"name": "add (app.py)", "share": 1.0}));
}

#[test]
fn imports_are_named_by_their_package_but_the_programs_own_module_is_no_import() {
    let import = "<module> (app.py:1);_find_and_load (<frozen importlib._bootstrap>:1176)";
    let stacks =
        format!("{import};<module> (pandas/__init__.py:9);<module> (numpy/__init__.py:3) 70 | main (app.py:5) 30");
    answer(&stacks).assert_verdict("profile.imports", json!({"share": 0.7}));
    assert!(answer(&stacks).findings()[0].contains("The package “pandas” takes 70%"));
    let own = answer(&format!("{import};<module> (job.py:9);crunch (job.py:3) 70 | main (app.py:5) 30"));
    own.assert_verdict("profile.hot_spot", json!({"name": "crunch (job.py)"}));
    let of_launcher = stacks.replace("<module> (app.py:1)", "_run_code (runpy.py:88)");
    answer(&of_launcher).assert_verdict("profile.imports", json!({"share": 0.7}));
}

#[test]
fn a_handler_that_only_sends_the_answer_does_not_stand_in_for_its_callee() {
    let name = |rest: &str| {
        let stacks = format!(
            "main (a.py:1);item (a.py:5);load (a.py:3) 54 | main (a.py:1);item (a.py:6){rest} 28 | main (a.py:2) 18"
        );
        answer(&stacks).verdict()["figures"]["name"].clone()
    };
    assert_eq!(name(";dumps (json/__init__.py:5)"), "load (a.py)");
    assert_eq!(name(""), "item (a.py)");
}

#[test]
fn a_comparison_names_the_largest_rise_even_if_the_total_fell() {
    let [before, after] = ["main;item 390 | main;other 270", "main;item 150 | main;item;load 280 | main;other 100"];
    let open_stacks = |stacks: &str| open(stacks.replace(" | ", "\n") + "\n");
    let title = |after| crate::support::compared(open_stacks(before), open_stacks(after), &[]).findings()[0].to_owned();
    assert!(title(after).contains("“load” changed most: its total went from 0 to 280."), "{}", title(after));
    let moved = title("main;item 150 | main;item;load 200 | main;other 200");
    assert!(
        moved.contains("“item” changed most: with the libraries that it calls, it went from 390 to 150."),
        "{moved}"
    );
}

#[test]
fn the_top_levels_of_unnamed_scripts_stay_apart_and_a_few_samples_in_them_are_no_leak() {
    let node = |id: u32, size: u32, children: Value| {
        let frame =
            json!({"functionName": "", "scriptId": id.to_string(), "url": "", "lineNumber": -1, "columnNumber": -1});
        json!({"callFrame": frame, "selfSize": size << 19, "id": id, "children": children})
    };
    let mut head = node(1, 0, json!([node(80, 2, json!([node(81, 6, json!([]))]))]));
    head["callFrame"] =
        json!({"functionName": "(root)", "scriptId": "0", "url": "", "lineNumber": -1, "columnNumber": -1});
    let samples = [80, 80, 81, 81, 81, 81, 81, 81].map(|id| json!({"size": 1 << 19, "nodeId": id, "ordinal": 1}));
    let answer = open(json!({"head": head, "samples": samples}).to_string()).answer();
    answer.assert_verdict("profile.memory", json!({"name": "(anonymous) (script 81)", "share": 0.75}));
    assert_eq!(answer.alarms().len(), 0);
}

#[test]
fn the_table_of_the_flame_graph_follows_its_focus() {
    let mut engine = open("main;load;parse 30\nmain;load 5\nmain;save 70\n");
    let focused = crate::support::section(&mut engine, "flame", &crate::support::query(&[("flame.root", "load")]));
    assert_eq!(focused.cells("flame.paths", "name"), json!([["parse"], ["load"]]));
}
