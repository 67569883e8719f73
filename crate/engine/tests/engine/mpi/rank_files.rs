//! The files that ranks write before they are merged.

use serde_json::json;

use super::{S, binary};
use crate::support::{Answer, Ask, try_open};

const DEFINITION: &str = "sdef state=300 s_et=600 e_et=601 color=red name=solve fmt=";

/// `solve` starts at the second that is the rank's number, and takes 1, 5 or 9 s.
fn rank_file(header: &str, job: &str, rank: usize, more: &[&str]) -> String {
    let line = |time: usize, record: &str| format!("ts={time}.000000 icomm=0 rank={rank} thd=0 type={record}\n");
    let world = format!("comm et=CommWorldCreate icomm=0 rank={rank} wrank={rank} gcomm={job}");
    let records = [world.as_str(), if rank == 0 { DEFINITION } else { "shft shift=0.000000" }, "bare et=600"];
    let records: String = records.iter().chain(more).map(|record| line(rank, record)).collect();
    format!("CLOG-02.44\n{header}max_comm_world_size = 3\n{records}{}", line(5 * rank + 1, "bare et=601"))
}

fn own(job: &str, rank: usize) -> String {
    rank_file("is_finalized = FALSE\n", job, rank, &[])
}

fn open_all<T: AsRef<[u8]>>(files: &[T]) -> Answer {
    let names: Vec<_> = (0..files.len()).map(|index| format!("logs/{index}")).collect();
    let files: Vec<_> = names.iter().zip(files).map(|(name, file)| (name.as_str(), file.as_ref())).collect();
    try_open(&files).unwrap().answer()
}

#[test]
fn rank_files_are_one_job_with_the_definitions_of_rank_0() {
    for header in ["is_finalized = FALSE\n", ""] {
        let answer = open_all(&[2, 0, 1].map(|rank| rank_file(header, "a", rank, &[])));
        assert_eq!(answer.cells("mpi.ranks", "rank busy"), json!([[2, 9 * S], [1, 5 * S], [0, S]]));
        assert_eq!(answer.cells("mpi.by_state", "name total imbalance"), json!([["solve", 15 * S, 1.8]]));
        assert_eq!((&answer.0["source"]["duration_ns"], answer.problems()), (&json!(11 * S), json!({})));
    }
}

#[test]
fn binary_rank_files_share_definitions_too() {
    let rank_1 = binary(&[10, 20], false, false);
    let name = rank_1.windows(4).position(|bytes| bytes == b"work").unwrap();
    let mut without_definition = rank_1;
    // The definition becomes the end of the log.
    without_definition[name - 44] = 0;
    without_definition[name - 64] = 1;
    let mut rank_0 = binary(&[], false, false);
    for record in [1024, 1024 + 32] {
        rank_0[record + 12] = 0;
    }
    assert_eq!(open_all(&[&without_definition]).0["source"]["problems"][0]["severity"], "lost");
    let answer = open_all(&[without_definition, rank_0]);
    assert_eq!(answer.cells("mpi.by_rank", "name rank total"), json!([["work", 1, 30_000_000]]));
    assert_eq!(answer.problems(), json!({}));
}

#[test]
fn communicators_are_matched_by_their_uuids() {
    let send = "msg  et=send icomm=2 rank=0 tag=1 sz=64";
    let answer = open_all(&[
        rank_file("", "a", 0, &["comm et=IntraCommCreate icomm=2 rank=1 wrank=0 gcomm=pair", send]),
        rank_file("", "a", 1, &["comm et=IntraCommCreate icomm=3 rank=0 wrank=1 gcomm=pair"]),
        rank_file("", "a", 2, &["comm et=IntraCommCreate icomm=2 rank=0 wrank=2 gcomm=alone"]),
    ]);
    assert_eq!(answer.cells("mpi.messages", "sender receiver bytes"), json!([[0, 1, 64]]));
}

#[test]
fn missing_ranks_are_lost_and_jobs_stay_apart() {
    assert_eq!(open_all(&[own("a", 0), own("a", 2)]).problems(), json!({"missing_ranks": 1}));
    let two_jobs = [own("a", 0), own("b", 1), own("b", 0), own("a", 1), own("a", 2), own("b", 2)];
    let answer = open_all(&two_jobs);
    assert_eq!((answer.sum("mpi.ranks", "busy"), answer.sum("spans.by_name", "total")), (15 * S, 30 * S));
    assert_eq!(answer.problems(), json!({}));
}
