//! Small programs with one planted problem each: `planted NAME sick|healthy OUTPUT`.

use std::sync::{Barrier, Mutex};
use std::time::{Duration, Instant};

use tracing::info_span;
use tracing_subscriber::prelude::*;

/// Sleeping stands for work, so that the number of cores does not matter.
fn pause(micros: u64) {
    std::thread::sleep(Duration::from_micros(micros));
}

fn spin(micros: u64) {
    let start = Instant::now();
    while start.elapsed() < Duration::from_micros(micros) {}
}

macro_rules! span {
    ($name:literal, $body:expr) => {
        info_span!($name).in_scope(|| $body)
    };
}

fn on_threads(work: impl Fn(u64) + Sync) {
    std::thread::scope(|scope| {
        for index in 0..4 {
            let work = &work;
            scope.spawn(move || work(index));
        }
    });
}

fn run(name: &str, is_sick: bool) {
    let (lock, barrier) = (Mutex::new(()), Barrier::new(4));
    let pick = |sick, healthy| if is_sick { sick } else { healthy };
    match name {
        "mutex" => on_threads(|thread| {
            for item in 0..50 {
                span!("decode", pause(300));
                span!("update_index", {
                    let _guard = is_sick.then(|| lock.lock());
                    pause(pick(3000, 1000 + (item * 7 + thread * 3) % 11 * 600));
                });
            }
        }),
        "lock_span" => on_threads(|_| {
            for _ in 0..50 {
                span!("job", {
                    span!("prepare", pause(pick(300, 3000)));
                    let _guard = span!("lock_ledger", lock.lock());
                    span!("write_ledger", pause(pick(3000, 30)));
                });
            }
        }),
        "queries" => {
            for _ in 0..12 {
                span!("request", {
                    span!("load_page", (0..pick(60, 2)).for_each(|_| span!("db_query", pause(pick(500, 3000)))));
                    span!("render", spin(4000));
                });
            }
        }
        "skew" => on_threads(|thread| {
            span!(
                "partition",
                (0..pick(if thread == 2 { 150 } else { 8 }, 40)).for_each(|_| span!("row_group", pause(3000)))
            )
        }),
        "rounds" => on_threads(|thread| {
            for _ in 0..20 {
                span!("relax", pause(pick(if thread == 1 { 20_000 } else { 5000 }, 8000)));
                span!("barrier", barrier.wait());
            }
        }),
        "serial" => {
            on_threads(|_| (0..30).for_each(|_| span!("map_chunk", pause(5000))));
            span!("merge_results", pause(pick(600_000, 20_000)));
        }
        "warm_up" => {
            for index in 0..80 {
                span!("draw", {
                    if index == 0 {
                        span!("load_fonts", pause(pick(500_000, 2000)));
                    }
                    span!("shape", spin(2000));
                });
            }
        }
        "gap" => {
            (0..30).for_each(|_| span!("extract", spin(3000)));
            pause(pick(600_000, 100));
            (0..30).for_each(|_| span!("publish", spin(3000)));
        }
        "wrapper" => {
            for _ in 0..20 {
                span!("convert", {
                    span!("read_image", spin(2000));
                    pause(pick(25_000, 10));
                    span!("write_image", spin(3000));
                });
            }
        }
        "stalls" => {
            (0..300).for_each(|index| span!("append", pause(if index % 70 == 50 { pick(150_000, 1500) } else { 1000 })))
        }
        _ => panic!("there is no program {name}"),
    }
}

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    let (layer, _guard) = tracing_chrome::ChromeLayerBuilder::new().file(&arguments[3]).build();
    tracing_subscriber::registry().with(layer).init();
    span!("main", run(&arguments[1], arguments[2] == "sick"));
}
