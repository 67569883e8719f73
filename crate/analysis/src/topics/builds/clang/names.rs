//! Gives each header, template and function one readable name.

use std::borrow::Cow;

/// clang writes a template's arguments straight after an operator, so `operator<<char>` is an instance of `operator<`.
pub fn without_arguments(instance: &str) -> &str {
    let Some((name, _)) = instance.split_once('<') else { return instance };
    let is_operator = name.strip_suffix("operator").is_some_and(|scope| scope.is_empty() || scope.ends_with("::"));
    let is_followed_by_arguments = |symbol: &&str| {
        instance[name.len()..]
            .strip_prefix(symbol)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['<', ' ', '(']))
    };
    let symbol = ["<=>", "<<=", "<<", "<=", "<"].into_iter().filter(|_| is_operator).find(is_followed_by_arguments);
    &instance[..name.len() + symbol.map_or(0, str::len)]
}

/// Resolves `.` and `..`, so that one header has one name.
pub fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for (index, part) in path.split(['/', '\\']).enumerate() {
        match (part, parts.last()) {
            (".", _) => {}
            ("", _) if index > 0 => {}
            ("..", Some(&last)) if !matches!(last, ".." | "") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The qualified name in a mangled symbol, so `_ZN2vm3runEi` is `vm::run`. Only plain names are decoded. An instance of a
/// template or an operator keeps its symbol after the part that was decoded.
pub fn readable(symbol: &str) -> Cow<'_, str> {
    let Some(rest) = symbol.strip_prefix("_Z") else { return symbol.into() };
    let (is_nested, mut parts) = (rest.starts_with('N'), Vec::new());
    let mut rest = rest.trim_start_matches(['N', 'K', 'L']);
    if let Some(after) = rest.strip_prefix("St") {
        parts.push("std");
        rest = after;
    }
    loop {
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let part = rest[..digits].parse().ok().and_then(|length| rest[digits..].split_at_checked(length));
        let Some((part, after)) = part else { break };
        if !part.starts_with("_GLOBAL__N") {
            parts.push(part);
        }
        // `B` starts a tag such as that of the C++11 ABI, and `L` marks internal linkage.
        rest = after.strip_prefix("B5cxx11").or(after.strip_prefix('L').filter(|_| is_nested)).unwrap_or(after);
        if !is_nested {
            break;
        }
    }
    let is_whole = if is_nested { rest.starts_with('E') } else { !rest.starts_with('I') };
    match parts.join("::") {
        name if name.is_empty() => symbol.into(),
        name if is_whole && name != "std" => name.into(),
        name => format!("{name}… ({symbol})").into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn operators_that_start_like_arguments_are_separate_templates() {
        for (instance, expected) in [
            ("std::operator<<<std::char_traits<char>>", "std::operator<<"),
            ("std::operator<<int, long>", "std::operator<"),
            ("std::operator<=<int>", "std::operator<="),
            ("std::operator<=><int>", "std::operator<=>"),
            ("operator<<", "operator<<"),
            ("std::vector<int>::operator<", "std::vector"),
            ("my_operator<<int>", "my_operator"),
        ] {
            assert_eq!(super::without_arguments(instance), expected);
        }
    }

    #[test]
    fn one_header_has_one_name() {
        for (path, expected) in
            [("/usr/lib/gcc/../../include//map", "/usr/include/map"), ("./a.h", "a.h"), ("../../a\\b.h", "../../a/b.h")]
        {
            assert_eq!(super::normalised(path), expected);
        }
    }

    #[test]
    fn plain_symbols_are_decoded_and_others_are_kept() {
        for (symbol, expected) in [
            ("main", "main"),
            ("_Z3run6Config", "run"),
            ("_ZL4stepv", "step"),
            ("_ZNK2vm7Machine4nameB5cxx11Ev", "vm::Machine::name"),
            ("_ZN12_GLOBAL__N_14stepEv", "step"),
            ("_ZSt4sortIPiEvT_S1_", "std::sort… (_ZSt4sortIPiEvT_S1_)"),
            ("_ZN3BoxC2Ev", "Box… (_ZN3BoxC2Ev)"),
            ("_Z99999999999999999999999a", "_Z99999999999999999999999a"),
            ("_ZN1é", "_ZN1é"),
        ] {
            assert_eq!(super::readable(symbol), expected);
        }
    }
}
