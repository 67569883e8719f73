//! .NET's GC events, laid out as the runtime's LTTng provider declares them.

use serde_json::json;

use crate::support::{Ask, try_open};

const EVENTS: [(&str, &str); 8] = [
    ("GCSuspendEEBegin_V1", "word _Reason, _Count;"),
    ("GCStart_V2", "word _Count, _Depth, _Reason, _Type;"),
    ("GCEnd_V1", "word _Count, _Depth;"),
    ("GCRestartEEEnd_V1", ""),
    ("GCHeapStats_V2", "word _length, ____data___length; integer { size = 8; } ___data__[____data___length];"),
    ("GCJoin_V2", "word _Heap, _JoinTime, _JoinType, _ClrInstanceID, _JoinID;"),
    ("GCGlobalHeapHistory_V2", "word _NumHeaps, _GlobalMechanisms;"),
    ("GCStart_V9", "word _Number;"),
];

fn open(context: &str, records: &[Vec<u32>]) -> tracedrop_engine::Engine {
    let event = |(id, (name, fields))| {
        format!("event {{ name = \"DotNETRuntime:{name}\"; id = {id}; fields := struct {{ {fields} }}; }};")
    };
    let metadata = format!(
        "typealias integer {{ size = 32; }} := word; trace {{ byte_order = le; }};
         stream {{ event.header := struct {{ word id, timestamp; }}; event.context := struct {{ word {context}; }}; }}; {}",
        EVENTS.into_iter().enumerate().map(event).collect::<String>()
    );
    let mut records = records.to_vec();
    records.sort_by_key(|record| record[1]);
    let stream: Vec<_> = records.concat().into_iter().flat_map(u32::to_le_bytes).collect();
    try_open(&[("t/metadata", metadata.as_bytes()), ("t/channel0_0", &stream)]).unwrap()
}

/// Each record is an id, a time, a pid, a tid and the fields. Generation 0 holds 1,000 bytes afterwards.
fn collection(pid: u32, number: u32, start: u32, end: u32) -> Vec<Vec<u32>> {
    vec![
        vec![0, start, pid, pid, 1, 0],
        vec![1, start + 1, pid, pid, number, 2, 1, 0],
        vec![2, end - 2, pid, pid, number, 2],
        [&[4, end - 1, pid, pid, 56, 56, 1000][..], &[0; 13]].concat(),
        vec![3, end, pid, pid],
    ]
}

#[test]
fn processes_that_collect_at_once_are_separate_runs() {
    let mut engine = open("_vpid, _vtid", &[collection(10, 1, 100, 200), collection(20, 1, 150, 400)].concat());
    let runs =
        engine.trace().gc.iter().map(|run| json!([run.pid, run.pauses().map(|(_, it)| it.duration.0).sum::<i64>()]));
    assert_eq!(runs.collect::<Vec<_>>(), [json!([10, 100]), json!([20, 250])]);
    let answer = engine.answer();
    let row = answer.rows("gc.collections").into_iter().find(|row| row["pid"] == 20).unwrap();
    assert_eq!(json!([row["kind"], row["cause"], row["heap_after"]]), json!(["gen2", "induced", 1000]));
    assert_eq!(answer.problems(), json!({}));
}

#[test]
fn joins_give_each_heaps_time() {
    let join = |time, heap, is_end, kind, stage| vec![5, time, 10, 11 + heap, heap, is_end, kind, 0, stage];
    let joins = [
        join(110, 0, 0, 1, 2),
        join(150, 1, 0, 0, 2),
        join(155, 1, 0, 2, 255),
        join(160, 1, 1, 2, 255),
        join(160, 0, 1, 1, 2),
    ];
    let records = [&collection(10, 1, 100, 200)[..], &joins, &[vec![6, 170, 10, 11, 2, 0]]].concat();
    let answer = open("_vpid, _vtid", &records).choosing(&[("joins.kind", "stages")]);
    assert_eq!(answer.cells("joins.stage1", "working waiting_in_join"), json!([[10, 50], [50, 0]]));
}

#[test]
fn an_unknown_layout_and_processes_without_ids_are_lost() {
    let records = [collection(10, 1, 100, 200), vec![vec![7, 300, 10, 10, 2]]].concat();
    assert_eq!(open("_vpid, _vtid", &records).answer().problems(), json!({"unknown_record": 1}));
    let records = [collection(10, 7, 100, 200), collection(20, 1, 300, 400)].concat();
    assert_eq!(open("_a, _b", &records).answer().problems(), json!({"mixed_processes": 1}));
}
