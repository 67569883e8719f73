//! The corpus's sampled profiles give their expected figures.

use serde_json::{Value, json};

use crate::support::{Ask, assert_close, corpus, list, open_in_corpus};

/// Checks every measure of a file in `corpus/profiles` against the expected file of the same stem.
pub fn check(file: &str) {
    let expected = corpus(&format!("profiles/{}.expected.json", file.split('.').next().unwrap()));
    let expected: Value = serde_json::from_slice(&std::fs::read(expected).unwrap()).unwrap();
    // speedscope's weights are fractions of a second.
    let error = if file.contains("speedscope") { 2.0 } else { 0.0 };
    let mut engine = open_in_corpus(&format!("profiles/{file}"));
    let answer = engine.answer();
    assert_eq!(answer.block("profile.measure")["chosen"], json!([expected["default_measure"]]), "{file}");
    // The corpus has no figures for these measures.
    let mut measures = answer.rows("profile.measures");
    measures.retain(|it| ["thread_start", "system_gc", "blocked"].iter().all(|name| it["name"] != *name));
    assert_eq!(measures.len(), list(&expected["measures"]).len(), "{file}: {measures:?}");
    for measure in list(&expected["measures"]) {
        let (name, figures) = (measure["name"].as_str().unwrap(), ["unit", "total", "samples"]);
        let found = measures.iter().find(|it| it["name"] == name).unwrap_or_else(|| panic!("{file} has no {name}"));
        assert_close(&json!(figures.map(|it| &found[it])), &json!(figures.map(|it| &measure[it])), error, file);
        let functions = engine.choosing(&[("profile.measure", name)]).cells("profile.functions", "function self total");
        let top: Value =
            list(&measure["top"]).iter().map(|it| json!([it["function"], it["self"], it["total"]])).collect();
        assert_close(&json!(list(&functions)[..list(&top).len()]), &top, error, &format!("{file}: {name}"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn folded_stacks() {
    check("pyspy-report.folded");
    check("asprof-cpu.collapsed");
}
