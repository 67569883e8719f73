//! The sizes of generations, as each runtime logs them.

use proptest::prelude::*;

use super::*;
use crate::support::seeded;

/// One young collection in each format. Each takes 1 s, empties `young` MiB and moves `promoted` MiB to `old` MiB.
fn logs(young: i64, old: i64, promoted: i64) -> [String; 6] {
    let (before, after) = (young + old, old + promoted);
    let unified = |details: [String; 2]| {
        let details = details.map(|line| format!("[1000ms][gc,heap] GC(0) {line}\n")).concat();
        format!(
            "[0ms][gc] Using G1\n[0ms][gc,init] Heap Region Size: 1M\n{details}{}",
            pause(0, 1000, YOUNG, [before, after], 1000)
        )
    };
    let [y, o, b, a] = [young, old, before, after].map(|size| size << 10);
    let spaces = |young: i64, old: i64| {
        let space =
            |name, used| format!("<mem type=\"{name}\" free=\"{}\" total=\"{}\" />\n", (100 - used) * MIB, 100 * MIB);
        let free = (200 - young - old) * MIB;
        format!(
            "<mem-info free=\"{free}\" total=\"{}\">\n{}{}</mem-info>\n",
            200 * MIB,
            space("nursery", young),
            space("tenure", old)
        )
    };
    [
        unified([format!("Eden regions: {young}->0(9)"), format!("Old regions: {old}->{after}")]),
        unified([format!("PSYoungGen: {y}K(99999K)->0K(99999K)"), format!("ParOldGen: {o}K(99999K)->{a}K(99999K)")]),
        format!(
            "0.000: [GC (Allocation Failure) [PSYoungGen: {y}K->0K(99999K)] {b}K->{a}K(204800K), 1.0000000 secs] [Times: user=1.00 sys=0.00, real=1.00 secs] \n"
        ),
        format!(
            "0.000: [GC (Allocation Failure) 0.000: [ParNew: {y}K->0K(99999K), 1.0000000 secs] {b}K->{a}K(204800K), 1.0000000 secs] [Times: user=1.00 sys=0.00, real=1.00 secs] \n"
        ),
        format!(
            "0.000: [GC pause (G1 Evacuation Pause) (young), 1.0000000 secs]\n   [Eden: {young}.0M(99.0M)->0.0B(99.0M) Survivors: 0.0B->0.0B Heap: {before}.0M(200.0M)->{after}.0M(200.0M)]\n [Times: user=1.00 sys=0.00, real=1.00 secs] \n"
        ),
        format!(
            "<verbosegc xmlns=\"http://www.ibm.com/j9/verbosegc\">\n<exclusive-start id=\"1\" timestamp=\"2026-01-01T00:00:00.000\" intervalms=\"1\">\n\
             <gc-start id=\"2\" type=\"scavenge\">\n{}<gc-end id=\"3\" type=\"scavenge\">\n{}\
             <exclusive-end id=\"4\" timestamp=\"2026-01-01T00:00:01.000\" durationms=\"1000.000\" />\n</verbosegc>\n",
            spaces(young, old),
            spaces(0, after)
        ),
    ]
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_format_gives_the_same_generations(young in 20..90_i64, old in 0..70_i64, promoted in 0..20_i64) {
        let expected = json!([([young, old + promoted, promoted].map(|size| (size * MIB) as f64))]);
        for log in logs(young, old, promoted) {
            prop_assert_eq!(&open(&log).answer().cells("gc.memory", "young old promotion_rate"), &expected, "{}", log);
        }
    }
}

#[test]
fn survivors_that_are_logged_in_whole_regions_do_not_pass_for_promotion() {
    let promotion = |sizes: &[[i64; 2]]| {
        let record = |(second, [before, after]): (usize, &[i64; 2])| {
            format!(
                "{second}.000: [GC pause (G1 Evacuation Pause) (young), 1.0000000 secs]\n   [Eden: 2048.0K(2048.0K)->0.0B(2048.0K) \
                 Survivors: 1024.0K->1024.0K Heap: {before}.0K(32768.0K)->{after}.0K(32768.0K)]\n"
            )
        };
        open(sizes.iter().enumerate().map(record).join("")).answer().cells("gc.memory", "promotion_rate")
    };
    // The survivors swing by 250 K within their region, and 8 K are promoted in 4 s.
    assert_eq!(promotion(&[[4048, 2250], [4298, 2000], [4048, 2258], [4306, 2008]]), json!([[2048.0]]));
    // Freeing a humongous object of 8 M takes nothing from the 100 K that were promoted in 2 s.
    assert_eq!(promotion(&[[4048, 2100], [12340, 2100]]), json!([[51200.0]]));
}

#[test]
fn zgc_is_judged_by_what_it_marked_and_by_its_logged_limit() {
    let lines = |n: i64| {
        let at = format!("[{}ms][gc] GC({n})", n * 1000);
        format!(
            "{at} Pause Mark Start 0.010ms\n{at}      Live:         -    20M (8%)   20M (8%)\n{at} Garbage Collection (Proactive) 200M(80%)->{}M(50%)\n",
            20 + 5 * n
        )
    };
    let answer = judge(jvm(20, lines).replacen('\n', "\n[0ms][gc,init] Max Capacity: 256M\n", 1));
    assert_eq!(answer.cells("gc.memory", "live limit"), json!([[(20 * MIB) as f64, (256 * MIB) as f64]]));
    assert_eq!(answer.rules(), ["gc.healthy"]);
}

#[test]
fn concurrent_collectors_give_the_live_bytes_without_their_floating_garbage() {
    let live = |lines: &[&str]| {
        let log = jvm(1, |_| lines.iter().map(|line| format!("[1000ms][gc] GC(1) {line}\n")).join(""));
        judge(log).rows("gc.memory")[0]["live"].as_f64().map(|bytes| bytes as i64 / MIB)
    };
    let zgc = [
        "Y:      Live:   -   7M (5%)   7M (5%)",
        "O:      Live:   -   20M (9%)   20M (9%)",
        "Major Collection (Warmup) 90M(70%)->86M(67%) 0.5s",
    ];
    assert_eq!(live(&zgc), Some(27));
    let shenandoah = [
        "Collectable Garbage: 20M (40%), Immediate: 0B (0%), CSet: 20M (40%)",
        "Concurrent cleanup 80M->80M(96M) 0.011ms",
        "Concurrent cleanup 84M->60M(96M) 0.011ms",
    ];
    assert_eq!(live(&shenandoah), Some(30));
}
