//! An importer knows no analysis, an analysis no format, and the page neither.

use std::fs;

use crate::support::project_root;

#[test]
fn each_crate_depends_only_on_those_beneath_it() {
    for (name, allowed) in [
        ("trace", ""),
        ("report", ""),
        ("import", "trace"),
        ("analysis", "report trace"),
        ("compat", "analysis report trace"),
        ("export", "analysis trace"),
        ("web", "engine report"),
    ] {
        let manifest = fs::read_to_string(project_root().join(format!("crate/{name}/Cargo.toml"))).unwrap();
        let ours = manifest.lines().filter_map(|line| line.strip_prefix("tracedrop-")?.split(['.', ' ']).next());
        assert_eq!(ours.collect::<Vec<_>>().join(" "), allowed, "{name}");
    }
}

#[test]
fn the_page_names_no_format_and_no_table() {
    let entries = walkdir::WalkDir::new(project_root().join("www")).into_iter().flatten();
    let is_source = |path: &std::path::Path| {
        path.extension().is_some_and(|it| it == "ts" || it == "tsx") && !path.iter().any(|part| part == "wasm")
    };
    let sources: Vec<_> = entries.filter(|entry| is_source(entry.path())).collect();
    assert!(!sources.is_empty());
    for source in sources {
        let text = fs::read_to_string(source.path()).unwrap().to_lowercase();
        for word in ["chrome-json", "perfetto", "hotspot", "strace", "clog2", "nettrace", "\"spans.", "\"gc.", "\"io."]
        {
            assert!(!text.contains(word), "{} has {word}", source.path().display());
        }
    }
}
