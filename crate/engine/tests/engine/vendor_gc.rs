//! The GC logs of OpenJ9, Android's ART and GraalVM. The logs are synthetic, and expected values are read off by hand.

use proptest::prelude::*;
use serde_json::json;

use crate::support::{Ask, open, seeded, try_open};

const MS: i64 = 1_000_000;
const MIB: i64 = 1 << 20;

const OPENJ9: &str = r#"<verbosegc xmlns="http://www.ibm.com/j9/verbosegc" version="1_CMPRSS">
<initialized id="1" timestamp="2026-02-03T09:00:00.000">
  <attribute name="gcPolicy" value="-Xgcpolicy:gencon" />
</initialized>
<exclusive-start id="2" timestamp="2026-02-03T09:00:03.000" intervalms="3000.000">
</exclusive-start>
<af-start id="3" totalBytesRequested="24" timestamp="2026-02-03T09:00:03.000" type="nursery" />
<gc-start id="4" type="scavenge" contextid="4" timestamp="2026-02-03T09:00:03.000">
  <mem-info id="5" free="100" total="1000" percent="10" />
</gc-start>
<gc-op id="6" type="scavenge" timems="9.000" contextid="4" timestamp="2026-02-03T09:00:03.009" />
<gc-end id="7" type="scavenge" durationms="10.000" usertimems="15.000" systemtimems="1.000" timestamp="2026-02-03T09:00:03.010">
  <mem-info id="8" free="150" total="1000" percent="15" />
</gc-end>
<gc-start id="9" type="global" contextid="9" timestamp="2026-02-03T09:00:03.010">
  <mem-info id="10" free="150" total="1000" percent="15" />
</gc-start>
<gc-op id="11" type="mark" timems="18.000" contextid="9" timestamp="2026-02-03T09:00:03.028" />
<gc-end id="12" type="global" durationms="20.000" usertimems="30.000" systemtimems="0.000" timestamp="2026-02-03T09:00:03.030">
  <mem-info id="13" free="1600" total="2000" percent="80" />
</gc-end>
<exclusive-end id="14" timestamp="2026-02-03T09:00:03.031" durationms="30.500" />
"#;

const ART_MESSAGE: &str = "Background young concurrent copying GC freed 176(39KB) AllocSpace objects, 4(80KB) LOS objects, \
                           49% free, 10MB/21MB, paused 781us,5.417ms total 1.250s";

const GRAAL: &str = "[0.100s] GC(0) Collect on allocation\n[0.120s] GC(0)   Eden: 4.50M->0.00M\n\
                     [0.120s] GC(0) Pause Incremental GC (Collect on allocation) 40.00M->30.50M 20.000ms\n\
                     [1.180s] GC(1) Full GC (java.lang.System.gc()) 48.00M->8.00M 80.000ms\n";

#[test]
fn an_openj9_pause_is_the_whole_exclusive_access() {
    let mut engine = open(OPENJ9);
    let answer = engine.answer();
    assert_eq!(
        answer.cells("gc.collections", "kind cause start pause cpu heap_before heap_after heap_capacity"),
        json!([["global", "allocation failure", 3000 * MS, 30_500_000, 46 * MS, 900, 400, 2000]])
    );
    assert_eq!(answer.cells("gc.phases_by_mode", "mode count"), json!([["full", 1], ["full", 1]]));
    assert_eq!((answer.problems(), engine.trace().gc[0].name.as_str()), (json!({}), "gencon"));
    assert_eq!(open(OPENJ9.repeat(2)).trace().gc.len(), 2);
}

#[test]
fn openj9_pauses_that_cannot_be_read_are_losses() {
    let unclosed = OPENJ9.replace("<af-start id", "<exclusive-start id");
    assert_eq!(open(unclosed).answer().problems(), json!({"damaged": 1}));
    let metronome = format!("{OPENJ9}<quanta quantumCount=\"171\" meanTimeMs=\"1.4\" />\n");
    assert_eq!(open(metronome).answer().problems(), json!({"unknown_record": 1}));
}

#[test]
fn every_logcat_layout_gives_the_pid_and_the_time() {
    for layout in [
        "03-14 10:20:0S.145  PID  4421 I com.example.shop: ",
        "2026-03-14 10:20:0S.145 +0100 u0_a12  PID  4421 I art     : ",
        "03-14 10:20:0S.145 10123  PID  4421 I zygote64: ",
        "03-14 10:20:0S.145 I/example.shop( PID): ",
        "         179067117S.794 PID 22335 I example.shop: ",
        "2026-03-14 10:20:0S.145 PID-4421/com.example.shop I/example.shop: ",
        "2026-03-14 10:20:0S.145  PID-4421  example.shop  com.example.shop  I  ",
        "[ 03-14 10:20:0S.145  PID: 4421 I/example.shop ]\n",
    ] {
        let line = |(second, pid)| layout.replace('S', second).replace("PID", pid) + ART_MESSAGE + "\n";
        let engine = open([("2", "4410"), ("3", "977"), ("6", "4410")].map(line).concat());
        let runs = engine.trace().gc.iter().map(|run| (run.pid, run.pauses().count(), run.range.unwrap().length().0));
        assert_eq!(runs.collect::<Vec<_>>(), [(Some(4410), 4, 5250 * MS), (Some(977), 2, 1250 * MS)], "{layout}");
    }
}

#[test]
fn art_gives_pauses_cycles_and_stalls() {
    let log = format!(
        "I/shop( 7): {ART_MESSAGE}\nI/shop( 7): WaitForGcToComplete blocked Alloc on Background for 12.500ms\n\
         I/shop( 7): WaitForGcToComplete blocked ProfileSaver on Background for 9ms\nD/Cart( 7): redrawn"
    );
    let answer = open(log).answer();
    assert_eq!(
        answer.cells("gc.collections", "pid kind cause pause heap_after"),
        json!([[7, "young concurrent copying", "Background", 6_198_000, 10 * MIB]])
    );
    assert_eq!((answer.sum("gc.cycles", "total"), answer.sum("gc.stalls", "total")), (1250 * MS, 12_500_000));
    assert_eq!(answer.problems(), json!({"other_output": 1, "slow_collections_only": 1}));
}

#[test]
fn graal_is_read_in_each_layout() {
    let cells = |log: &str| {
        let answer = open(log).answer();
        assert_eq!(answer.problems(), json!({}), "{log}");
        answer.cells("gc.collections", "kind start pause heap_after")
    };
    let expected = json!([["Incremental GC", 0, 20 * MS, 61 * MIB / 2], ["Full GC", 1000 * MS, 80 * MS, 8 * MIB]]);
    assert_eq!(cells(GRAAL), expected);
    let older = "[120 msec: Incremental GC (CollectOnAllocation) 40960K->31232K, 0.0200000 secs]\n\
                 [1180 msec: Full GC (java.lang.System.gc()) 49152K->8192K, 0.0800000 secs]\n";
    assert_eq!(cells(older), expected);
    let verbose = |summary: &str| {
        format!(
            "[[5000000 GC: before  epoch: 3  cause: CollectOnAllocation]\n{summary} \
             [5900000 GC: after   epoch: 3  cause: CollectOnAllocation  policy: adaptive  type: complete\n  \
             collection time: 850000 nanoSeconds]]\n"
        )
    };
    assert_eq!(cells(&verbose("")), json!([["Full GC", 0, 850_000, null]]));
    let both = verbose("[Full GC (CollectOnAllocation) 2048K->1024K, 0.0008500 secs]\n");
    assert_eq!(cells(&both), json!([["Full GC", 0, 850_000, MIB]]));
}

fn art_line() -> String {
    format!("03-14 10:20:04.145  4410  4421 I shop: {ART_MESSAGE}\n")
}

#[test]
fn every_cut_within_a_record_is_reported() {
    let openj9_pause = OPENJ9[OPENJ9.find("<exclusive-start").unwrap()..].replacen("id=\"2\"", "id=\"20\"", 1);
    for (before, record) in [
        (OPENJ9, openj9_pause.as_str()),
        (&art_line(), &art_line()),
        (GRAAL, "[2.000s] GC(2) Pause Full GC (Collect on allocation) 9.00M->8.00M 10.000ms"),
        (GRAAL, "[2000 msec: Full GC (CollectOnAllocation) 9216K->8192K, 0.0100000 secs]"),
    ] {
        let record = record.trim_end();
        for cut in 1..=record.len() {
            let reports = open(format!("{before}{}", &record[..cut])).trace().problems.count("truncated");
            assert_eq!(reports, u64::from(cut < record.len()), "{}", &record[..cut]);
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn damage_gives_a_report_or_a_sentence(
        log in prop::sample::select(vec![OPENJ9.to_owned(), art_line().repeat(2), GRAAL.to_owned()]),
        changes in prop::collection::vec((any::<prop::sample::Index>(), r#"[<>"\[(\- \n]|9{1,19}"#), 1..5),
    ) {
        let mut log = log;
        for (at, new) in changes {
            log.insert_str(at.index(log.len()), &new);
        }
        match try_open(&[("log", log.as_bytes())]) {
            Ok(mut engine) => prop_assert!(engine.answer().blocks().count() > 0),
            Err(error) => prop_assert!(error.to_string().starts_with("log is ")),
        }
    }
}
