//! What holds for every finding, on every fixture and on the corpus.

use std::path::Path;

use serde_json::json;
use tracedrop_analysis::rules_manual;
use tracedrop_engine::Engine;
use tracedrop_report::Query;

use crate::support::{Ask, corpus, fixture, list, open, project_root, section, try_open};

fn check(engine: &mut Engine, name: &str) {
    let answer = section(engine, "summary", &Query::default());
    let findings = list(&answer.0["findings"]);
    let of_data = answer.rules().iter().take_while(|rule| rule.starts_with("data.")).count();
    assert!(findings.len() <= of_data + 4 && !findings.is_empty(), "{name}: {:?}", answer.rules());
    assert!(findings.is_sorted_by(|a, b| a["weight"].as_f64() >= b["weight"].as_f64()), "{name}");
    for finding in findings {
        for words in ["title", "text"].map(|key| finding[key].as_str().unwrap_or_default()) {
            let is_broken = ["NaN", "inf%", " inf ", "  ", " . "].iter().any(|it| (unquoted(words) + " ").contains(it));
            assert!(words.ends_with('.') && !is_broken, "{name}: {finding:#}");
        }
        let is_on_data = finding["rule"].as_str().unwrap().starts_with("data.");
        assert!(finding["tone"] == "plain" || is_on_data || finding["advice"].is_string(), "{name}: {finding:#}");

        let link = &finding["link"];
        let query = serde_json::from_value(json!({"range": link["range"], "choices": link["choices"]})).unwrap();
        let evidence = section(engine, link["section"].as_str().unwrap(), &query);
        let is_shown = evidence.blocks().any(|block| link["block"].is_null() || block["id"] == link["block"]);
        assert!(is_shown, "{name}: the link of {finding:#} leads nowhere");
    }
}

/// A sentence without the names that it quotes from the trace.
fn unquoted(words: &str) -> String {
    words.split(['“', '”']).step_by(2).collect::<Vec<_>>().join("x")
}

fn check_files_in(folder: &Path) -> usize {
    let mut checked = 0;
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.path().is_file()) {
        let name = entry.path().to_str().unwrap();
        if let Ok(mut engine) = try_open(&[("trace", &std::fs::read(name).unwrap())]) {
            check(&mut engine, name);
            checked += 1;
        }
    }
    checked
}

#[test]
fn the_published_manual_is_that_of_the_rules() {
    assert_eq!(rules_manual::faults(), [""; 0]);
    let (page, published) = (rules_manual::page().unwrap(), project_root().join("docs/rules.md"));
    if std::env::var_os("WRITE_RULES").is_some() {
        std::fs::write(&published, &page).unwrap();
    }
    assert!(std::fs::read_to_string(published).unwrap() == page, "run `WRITE_RULES=1 cargo test --test engine manual`");
}

#[test]
fn every_finding_on_a_fixture_has_whole_sentences_and_leads_to_its_evidence() {
    assert!(check_files_in(&project_root().join("tests/fixtures")) > 30);
    assert!(check_files_in(&project_root().join("www/samples")) > 5);
}

#[test]
#[ignore = "needs the corpus"]
fn every_finding_on_the_corpus_has_whole_sentences_and_leads_to_its_evidence() {
    let folders = "planted misleading reported spec chrome-json perfetto hotspot-gc ark-gc dotnet strace ctf bigslice clog2 profiles links";
    for folder in folders.split(' ') {
        assert!(check_files_in(&corpus(folder)) > 0, "{folder}");
    }
}

#[test]
fn an_all_clear_on_a_cut_file_claims_only_the_part_that_was_read() {
    let log = String::from_utf8(fixture("straggler.clog2.log")).unwrap().replace("ts=9.", "ts=2.");
    let log = log.replace("ts=10.", "ts=2.").replace("ts=3.", "ts=2.").replace("ts=4.", "ts=2.");
    let log = log.replace("ts=1.", "ts=2.");
    assert_eq!(open(&log).answer().verdict()["title"], "The ranks' work is balanced.");
    let cut = open(log + "ts=2.000000 icomm=0 ra").answer();
    assert_eq!(cut.rules()[..2], ["data.lost", "mpi.healthy"]);
    assert_eq!(cut.verdict()["title"], "No problem shows in the part that was read.");
}

#[test]
#[ignore = "needs the corpus"]
fn the_misleading_jobs_name_their_late_rank() {
    for (file, rank) in [("serial-rank0.txt", 0), ("slow40.txt", 2)] {
        let answer = open(std::fs::read(corpus("misleading").join(file)).unwrap()).answer();
        answer.assert_verdict("mpi.straggler", json!({"rank": rank}));
    }
}
