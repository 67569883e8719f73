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

/// Each source file of a crate with the paths that it names from the crate's root, such as `stats::Quantiles`.
fn paths_used(name: &str) -> Vec<(Vec<String>, Vec<Vec<String>>)> {
    let root = project_root().join(format!("crate/{name}/src"));
    let files = walkdir::WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.path().is_file());
    let of_file = |entry: walkdir::DirEntry| {
        let relative = entry.path().strip_prefix(&root).unwrap().with_extension("");
        let mut module: Vec<String> = relative.iter().map(|part| part.to_str().unwrap().to_owned()).collect();
        module.pop_if(|last| last == "mod");
        let text = fs::read_to_string(entry.path()).unwrap();
        let code = text.split("#[cfg(test)]").next().unwrap().lines().filter(|line| !line.trim().starts_with("//"));
        let words = code.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_' && it != ':'));
        let from_root = |word: &str| {
            let parts: Vec<String> = word.split("::").map(str::to_owned).collect();
            match parts.iter().take_while(|part| *part == "super").count() {
                0 => (parts[0] == "crate").then(|| parts[1..].to_vec()),
                steps => Some([&module[..module.len().saturating_sub(steps)], &parts[steps..]].concat()),
            }
        };
        let paths = words.filter_map(from_root).collect();
        (module, paths)
    };
    files.map(of_file).filter(|(module, _)| module[0] != "lib").collect()
}

#[test]
fn each_layer_of_a_crate_uses_only_those_beneath_it() {
    for (name, layers) in [
        ("analysis", "stats producers wording grouping derived blocks rule topic topics diagnosis run_topics"),
        ("import", "limits error unpack format file_set_format parse outcomes formats load"),
    ] {
        let lib = fs::read_to_string(project_root().join(format!("crate/{name}/src/lib.rs"))).unwrap();
        let exports: Vec<_> = lib.split("pub use ").skip(1).collect();
        let height = |module: &str| layers.split(' ').position(|layer| layer == module);
        // An item that is named straight from the root belongs to the layer that the root takes it from.
        let height_of_item = |item: &str| {
            let export =
                exports.iter().find(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == item));
            height(item).or_else(|| height(export?.split("::").next()?))
        };
        for (module, paths) in paths_used(name) {
            let own = height(&module[0]).unwrap_or_else(|| panic!("{name}::{} is in no layer", module[0]));
            let text = fs::read_to_string(source_of(name, &module)).unwrap();
            let listed = text.split("use crate::{").skip(1).flat_map(|list| list.split('}').next().unwrap().split(','));
            for item in paths.iter().filter_map(|path| path.first()).map(String::as_str).chain(listed.map(str::trim)) {
                assert!(item.is_empty() || height_of_item(item) <= Some(own), "{name}: {module:?} uses {item}");
            }
        }
    }
}

fn source_of(name: &str, module: &[String]) -> std::path::PathBuf {
    let path = project_root().join(format!("crate/{name}/src/{}", module.join("/")));
    if path.is_dir() { path.join("mod.rs") } else { path.with_extension("rs") }
}

#[test]
fn a_topic_uses_no_other_topic() {
    for (module, paths) in paths_used("analysis").into_iter().filter(|(it, _)| it[0] == "topics" && it.len() > 1) {
        for path in paths.iter().filter(|path| path.first().is_some_and(|it| it == "topics")) {
            assert_eq!(path.get(1), Some(&module[1]), "{module:?} uses {path:?}");
        }
    }
}

#[test]
fn no_crate_has_more_than_eight_loose_files() {
    for folder in fs::read_dir(project_root().join("crate")).unwrap() {
        let source = folder.unwrap().path().join("src");
        let loose = fs::read_dir(&source).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_file());
        assert!(loose.count() <= 8, "{}", source.display());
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
