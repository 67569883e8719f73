//! Splits a list of files into the entries of the folder that holds them all.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// A file or a subfolder.
pub struct Entry {
    /// Its path, as the files' names have it.
    pub name: String,
    /// The positions of its files among all files.
    pub files: Vec<usize>,
}

/// The entries in the order of their names, where numbers count by their values.
pub fn entries(names: &[impl AsRef<str>]) -> Vec<Entry> {
    let start = shared_folder(names).len();
    let mut by_name = BTreeMap::<_, Entry>::new();
    for (position, name) in names.iter().map(AsRef::as_ref).enumerate() {
        let name = &name[..name[start..].find('/').map_or(name.len(), |at| start + at)];
        // Files that were picked from several folders may have one name.
        let key = (natural_key(name), name, (name == names[position].as_ref()).then_some(position));
        by_name.entry(key).or_insert_with(|| Entry { name: name.to_owned(), files: Vec::new() }).files.push(position);
    }
    by_name.into_values().collect()
}

/// The folder that holds all files, with its final slash. It may be empty.
pub fn shared_folder(names: &[impl AsRef<str>]) -> &str {
    let first = names.first().map_or("", AsRef::as_ref);
    let mut folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
    folders.find(|folder| names.iter().all(|name| name.as_ref().starts_with(folder))).unwrap_or_default()
}

/// Paths without the folders that all of them start with.
pub fn distinct_names(paths: &[PathBuf]) -> Vec<String> {
    let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy().trim_end_matches('/').to_owned()).collect();
    let start = shared_folder(&paths).len();
    paths.iter().map(|path| path[start..].to_owned()).collect()
}

/// A shell sorts `run-10` before `run-2`. This sorts the paths that came in such an order by their numbers instead.
pub fn in_order_of_numbers(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let text = |path: &PathBuf| path.to_string_lossy().into_owned();
    // Most locales ignore punctuation.
    let letters = |path: &PathBuf| text(path).replace(|it: char| !it.is_alphanumeric(), "");
    for numbered in paths.chunk_by_mut(|a, b| pattern(&text(a)) == pattern(&text(b))) {
        let is_from_shell = numbered.is_sorted_by_key(text) || numbered.is_sorted_by_key(letters);
        if is_from_shell && differ_in_whole_numbers(&numbered.iter().map(text).collect::<Vec<_>>()) {
            numbered.sort_by(|a, b| natural_key(&text(a)).cmp(&natural_key(&text(b))));
        }
    }
    paths
}

/// Whether the names first differ in a number that is neither a fraction nor the start of a hash.
fn differ_in_whole_numbers(names: &[String]) -> bool {
    let shared = |name: &String| name.bytes().zip(names[0].bytes()).take_while(|(a, b)| a == b).count();
    let start = &names[0].as_bytes()[..names.iter().map(shared).min().unwrap_or(0)];
    let start = &start[..start.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1)];
    let is_number = |name: &String| {
        let rest = &name.as_bytes()[start.len()..];
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        digits > 0 && !rest.get(digits).is_some_and(u8::is_ascii_alphabetic)
    };
    !matches!(start, [.., b'0'..=b'9', b'.']) && names.iter().all(is_number)
}

/// Each run of digits gets its length before it, so that 9 sorts before 10.
fn natural_key(name: &str) -> Vec<(usize, &[u8])> {
    let pieces = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    pieces.map(|piece| (if piece[0].is_ascii_digit() { piece.len() } else { usize::MAX }, piece)).collect()
}

/// The name without its numbers, dates and hashes, which is all that the names of repeated runs usually differ in.
pub fn pattern(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.contains(|letter: char| letter.is_ascii_digit())).collect()
}
