//! The verdicts on real recordings.

use crate::support::{Ask, open_in_corpus};

#[test]
#[ignore = "needs the corpus"]
fn each_planted_problem_is_the_only_finding() {
    for (name, rule) in [
        ("java-g1-leak", "gc.leak"),
        ("java-g1-humongous", "gc.large_objects"),
        ("java-g1-explicit", "gc.explicit"),
        ("java-parallel-healthy", "gc.healthy"),
        ("java-busy-machine", "gc.off_cpu"),
        ("go-limit", "gc.memory_limit"),
        ("go-healthy", "gc.healthy"),
        ("node-leak", "gc.leak"),
    ] {
        assert_eq!(open_in_corpus(&format!("planted/{name}.log.gz")).answer().rules(), [rule], "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn findings_claim_only_what_the_trace_shows() {
    let text = |path| open_in_corpus(path).answer().findings().concat();
    let many = text("dotnet/multiprocess-gconly.etl.zip");
    assert!(many.contains("53 runs") && many.contains("takes 70.7") && !many.contains("the program"), "{many}");
    assert!(!text("dotnet/server2-net8-nojoins.nettrace").contains("suspension"));
    assert!(!text("reported/jdk8-g1.log").contains("100%"));
}
