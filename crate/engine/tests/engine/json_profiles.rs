use crate::corpus_profiles::check;

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_has_its_expected_figures() {
    for name in ["node-search", "node-idle", "node-render-before", "node-render-after", "chromium-minified"] {
        check(&format!("{name}.cpuprofile"));
    }
    check("node-cache.heapprofile");
    check("pyspy-threads.speedscope.json");
    check("pyinstrument-report.speedscope.json");
    check("samply-imaging.json.gz");
}
