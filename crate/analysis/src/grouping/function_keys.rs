//! Matches the functions of two builds of one program.

/// A function's name without what changes between builds and runs: lines, columns, addresses and hashes. The numbers that
/// were left out give the function's place among those of the same key.
pub fn loose_key(name: &str) -> (String, Vec<u64>) {
    let generated = ["$$Lambda", "lambda$", "Accessor", "DisplayClass", ">b__", ">d__", "$Proxy"];
    // Rust ends a symbol with `::h` and 16 hex digits.
    let name = name.rsplit_once("::h").filter(|it| it.1.len() == 16).map_or(name, |it| it.0);
    let start =
        generated.iter().filter_map(|it| name.find(it)).min().or(name.rfind(" (").filter(|_| name.ends_with(')')));
    let (mut key, mut numbers) = (name[..start.unwrap_or(name.len())].to_owned(), Vec::new());
    let rest = &name[key.len()..];
    for word in rest.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric()) {
        let stem = word.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
        let is_hash = stem.len() >= 8
            && stem.contains(|it: char| it.is_ascii_digit())
            && !stem.contains("Accessor")
            && !stem.contains("Display");
        let kept = if is_hash { "" } else { stem.trim_end_matches(|it: char| it.is_ascii_digit()) };
        // The digits of a file's name, as in `sha256.js`, are a part of the key.
        let kept = if !is_hash && word.ends_with('.') && rest.starts_with(" (") { stem } else { kept };
        numbers.extend(stem[kept.len()..].parse::<u64>());
        key.extend([kept, &word[stem.len()..]]);
    }
    (key, numbers)
}

#[cfg(test)]
mod tests {
    use super::loose_key;

    #[test]
    fn a_loose_key_survives_moved_lines_and_generated_numbers_but_keeps_names_apart() {
        for (a, b, is_same) in [
            ("tags (render.js:3:20)", "tags (render.js:6:21)", true),
            ("t (main.3fa9c2d1.js:1:51)", "t (main.77b0e1aa.js:1:60)", true),
            ("App$$Lambda$90+0x00007f1a.run()", "App$$Lambda$7+0x00007f9c.run()", true),
            ("App.lambda$main$3(int)", "App.lambda$main$4(int)", true),
            ("app::run::h0123456789abcdef", "app::run::hfedcba9876543210", true),
            ("GeneratedMethodAccessor7.invoke()", "GeneratedMethodAccessor12.invoke()", true),
            ("hash (sha1.js:3:1)", "hash (sha256.js:3:1)", false),
            ("main.step1", "main.step2", false),
            ("app::hash1", "app::hash2", false),
        ] {
            assert_eq!(loose_key(a).0 == loose_key(b).0, is_same, "{a} and {b}");
        }
    }
}
