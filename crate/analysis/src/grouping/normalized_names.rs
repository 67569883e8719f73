//! Names that differ only in their numbers.

use itertools::Itertools;

/// Runs of digits, and the runs of other characters between them.
fn pieces(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        let is_number = rest.chars().next()?.is_ascii_digit();
        let piece;
        (piece, rest) = rest.split_at(rest.find(|c: char| c.is_ascii_digit() != is_number).unwrap_or(rest.len()));
        Some(piece)
    })
}

/// The name with `N` in place of every number.
pub fn normalized(name: &str) -> String {
    pieces(name).map(|piece| if piece.starts_with(|c: char| c.is_ascii_digit()) { "N" } else { piece }).collect()
}

/// One name for several that are normalised alike, with `N` only for the numbers in which they differ.
pub fn shared_name<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let mut shared = pieces(names.next().unwrap_or_default()).collect_vec();
    for name in names {
        shared
            .iter_mut()
            .zip(pieces(name))
            .filter(|(known, piece)| *known != piece)
            .for_each(|(known, _)| *known = "N");
    }
    shared.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_that_differ_are_lost() {
        assert_eq!(normalized("x86/pärt12.bin3"), "xN/pärtN.binN");
        assert_eq!(shared_name(["x86/part1.bin", "x86/part12.bin"].into_iter()), "x86/partN.bin");
    }
}
