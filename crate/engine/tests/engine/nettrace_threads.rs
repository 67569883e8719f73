//! What the sampled threads of .NET are taken to do. The traces are synthetic, with one tick per millisecond.

use itertools::Itertools;
use serde_json::json;
use tracedrop_engine::Engine;

use crate::jfr::leaves;
use crate::jfr::writer::numbers;
use crate::support::{Ask, open};

const EXTERNAL: u8 = 1;
const MANAGED: u8 = 2;
const THROW: u8 = 3;
const SLEEP: &str = "App.Main;System.Threading.Thread.Sleep";

fn block(kind: u32, body: &[u8]) -> Vec<u8> {
    [&(kind << 24 | body.len() as u32).to_le_bytes(), body].concat()
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect()
}

/// A nettrace of version 6. `events` gives each tick's thread, kind and stack, which comes root first. A method's name may end
/// in `@` and an offset.
fn trace(ticks: u64, events: impl Fn(u64) -> Vec<(u64, u8, String)>) -> Engine {
    let events = (0..ticks).flat_map(|tick| events(tick).into_iter().map(move |it| (tick, it))).collect_vec();
    let stacks = events.iter().map(|it| it.1.2.as_str()).unique().collect_vec();
    let frames = |stack| str::rsplit(stack, ';').map(|it| it.split_once('@').unwrap_or((it, "0")));
    let methods = stacks.iter().flat_map(|&stack| frames(stack)).map(|it| it.0).unique().collect_vec();
    let address = |method| 4096 * (1 + methods.iter().position(|&it| it == method).unwrap() as u64);
    let addresses = stacks.iter().flat_map(|&stack| {
        let bytes = frames(stack)
            .flat_map(|(name, at)| (address(name) + at.parse::<u64>().unwrap()).to_le_bytes())
            .collect_vec();
        (bytes.len() as u32).to_le_bytes().into_iter().chain(bytes)
    });
    let types =
        [("DotNETCore-SampleProfiler", 0), ("Windows-DotNETRuntime", 80), ("Windows-DotNETRuntimeRundown", 144)];
    let types = (1..).zip(types).flat_map(|(id, (provider, event))| {
        let name = format!("Microsoft-{provider}");
        let row = [numbers(&[id, name.len() as u64]), name.into_bytes(), numbers(&[event])].concat();
        [vec![row.len() as u8, 0], row].concat()
    });
    let record = |header: [u64; 4], payload: Vec<u8>| {
        [vec![0x8d], numbers(&header), numbers(&[payload.len() as u64]), payload].concat()
    };
    let mut last_tick = 0;
    let records = events.iter().flat_map(|(tick, (thread, kind, stack))| {
        let stack = 1 + stacks.iter().position(|it| it == stack).unwrap() as u64;
        let (id, payload) =
            if *kind == THROW { (2, wide("System.FormatException")) } else { (1, vec![*kind, 0, 0, 0]) };
        record([id, *thread, stack, tick - std::mem::replace(&mut last_tick, *tick)], payload)
    });
    let rundown = methods.iter().flat_map(|&method| {
        let (class, name) = method.rsplit_once('.').unwrap();
        let place = [0, 0, address(method), 4096].map(u64::to_le_bytes).concat();
        record([3, 1, 0, 0], [place, vec![0; 4], wide(class), wide(name)].concat())
    });
    let blocks = [
        b"Nettrace\0\0\0\0\x06\0\0\0\0\0\0\0".to_vec(),
        block(1, &[0, 0, 0, 1000, 8].map(u64::to_le_bytes).concat()),
        block(3, &[0, 0].into_iter().chain(types).collect_vec()),
        block(5, &[1, stacks.len() as u32].map(u32::to_le_bytes).concat().into_iter().chain(addresses).collect_vec()),
        block(2, &[4, 0, 1, 0].into_iter().chain(records).chain(rundown).collect_vec()),
        block(0, &[]),
    ];
    open(blocks.concat())
}

#[test]
fn without_marks_a_stack_shows_whether_its_thread_runs() {
    let engine = trace(100, |tick| {
        let stacks = [
            "App.Main;App.Checksum".to_owned(),
            "App.Work;App.Copy;System.Threading.Thread.<PollGC>g__PollGCWorker|67_0".to_owned(),
            format!("App.Work;System.IO.StreamReader.ReadLine@{}", tick % 7),
            "App.Work;System.Net.Sockets.SocketAsyncEngine.EventLoop".to_owned(),
            format!("App.Work;Interop+Sys.Read@{}", tick % 7),
            SLEEP.to_owned(),
            format!("System.Threading.PortableThreadPool+WorkerThread.WorkerThreadStart@{}", tick % 7),
        ];
        (1..).zip(stacks).map(|(thread, stack)| (thread, EXTERNAL, stack)).collect()
    });
    assert_eq!(
        leaves(&engine, "managed"),
        json!({"App.Checksum": 100, "App.Copy": 100, "System.IO.StreamReader.ReadLine": 100})
    );
}

#[test]
fn a_few_stray_marks_are_not_trusted() {
    let running = |every: u64| {
        let kind = |tick: u64| if tick.is_multiple_of(every) { MANAGED } else { EXTERNAL };
        leaves(&trace(120, |tick| vec![(1, kind(tick), format!("App.Crunch@{}", tick % 7))]), "managed")["App.Crunch"]
            .clone()
    };
    assert_eq!([running(6), running(4)], [120, 30]);
}

#[test]
fn a_program_in_its_own_native_call_is_not_called_idle() {
    let engine =
        |stack: &str| trace(200, |tick| vec![(1, if tick == 0 { MANAGED } else { EXTERNAL }, stack.to_owned())]);
    engine("App.Main").answer().assert_verdict("profile.native_code", json!({"name": "App.Main"}));
    engine("App.Main;Interop+Sys.Read").answer().assert_verdict("profile.healthy", json!({}));
}

#[test]
fn with_marks_a_sleep_is_still_no_work_and_a_throw_is() {
    let engine = trace(100, |_| {
        let stacks = [
            (MANAGED, SLEEP),
            (MANAGED, "App.Sum"),
            (EXTERNAL, "App.Native"),
            (EXTERNAL, "System.Number.ThrowFormatException"),
        ];
        (1..).zip(stacks).map(|(thread, (kind, stack))| (thread, kind, stack.to_owned())).collect()
    });
    assert_eq!(leaves(&engine, "managed"), json!({"App.Sum": 100, "System.Number.ThrowFormatException": 100}));
}

/// The main thread sleeps, and so many other threads have one stack.
fn beside_main(threads: u64, stack: &str) -> Engine {
    trace(100, |_| (1..=threads + 1).map(|it| (it, EXTERNAL, if it == 1 { SLEEP } else { stack }.to_owned())).collect())
}

#[test]
fn threads_of_the_pool_that_wait_for_tasks_are_a_cause() {
    let wait = "App.GetOrder;System.Threading.Tasks.Task.SpinThenBlockingWait;System.Threading.Monitor.Wait";
    let in_pool = format!("System.Threading.ThreadPoolWorkQueue.Dispatch;{wait}");
    beside_main(3, &in_pool)
        .answer()
        .assert_verdict("profile.blocked_pool", json!({"name": "App.GetOrder", "threads": 3.0}));
    beside_main(2, &in_pool).answer().assert_silent("profile.blocked_pool");
    let consuming = in_pool.replace(
        "System.Threading.Tasks.Task.SpinThenBlockingWait",
        "System.Collections.Concurrent.BlockingCollection`1.Take",
    );
    beside_main(3, &consuming).answer().assert_silent("profile.blocked_pool");
    beside_main(3, wait).answer().assert_silent("profile.blocked_pool");
}

#[test]
fn a_finalizer_that_blocks_is_a_cause() {
    let answer = beside_main(1, "App.Handle.Finalize;System.Threading.Thread.Sleep").answer();
    answer.assert_verdict("profile.finalizers", json!({"name": "App.Handle.Finalize", "share": 1.0}));
}

#[test]
fn a_main_thread_that_only_sleeps_says_nothing_while_other_threads_work() {
    let rules = |working: u64| {
        let worker = |tick| (tick < working).then(|| (2, MANAGED, "App.Serve".to_owned()));
        trace(200, |tick| worker(tick).into_iter().chain([(1, EXTERNAL, SLEEP.to_owned())]).collect())
            .answer()
            .rules()
            .contains(&"profile.waiting")
    };
    assert_eq!([rules(29), rules(30)], [true, false]);
}

#[test]
fn a_wait_for_a_server_is_no_idleness() {
    let engine =
        |stack: &str| trace(200, |tick| vec![(1, EXTERNAL, if tick == 0 { "App.Main" } else { stack }.to_owned())]);
    engine("App.Query;System.Net.Sockets.Socket.Receive")
        .answer()
        .assert_verdict("profile.waiting", json!({"name": "App.Query"}));
    engine("App.Main;System.Threading.Monitor.Wait").answer().assert_verdict("profile.healthy", json!({}));
}

#[test]
fn one_thread_does_not_contend_with_itself() {
    let stack = |tick| {
        if tick % 2 == 0 {
            (MANAGED, "App.Sum")
        } else {
            (EXTERNAL, "App.Build;System.Threading.Monitor.Enter_Slowpath")
        }
    };
    let answer = |threads| {
        trace(100, |tick| (1..=threads).map(|it| (it, stack(tick + it).0, stack(tick + it).1.to_owned())).collect())
            .answer()
    };
    answer(1).assert_silent("profile.lock");
    answer(2).assert_finds("profile.lock", json!({"name": "App.Build"}));
}

#[test]
fn exceptions_are_a_cause_from_a_rate_on() {
    let answer = |per_tick| {
        let event = |kind| (1, kind, "App.Main;App.Parse".to_owned());
        trace(101, |tick| [vec![event(MANAGED)], vec![event(THROW); if tick > 0 { per_tick } else { 0 }]].concat())
            .answer()
    };
    answer(11).assert_verdict("profile.exceptions", json!({"name": "App.Parse", "count": 1100, "rate": 11_000.0}));
    answer(9).assert_silent("profile.exceptions");
}
