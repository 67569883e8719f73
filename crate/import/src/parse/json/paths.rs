//! The values of nested objects, under their keys joined by dots.

use super::Value;

const MAX_DEPTH: usize = 6;

/// Visits every value that is not an object with members.
pub fn for_each(object: Value<'_>, visit: &mut dyn FnMut(String, Value<'_>)) {
    walk(object, "", MAX_DEPTH, visit);
}

fn walk(object: Value<'_>, prefix: &str, depth: usize, visit: &mut dyn FnMut(String, Value<'_>)) {
    for (key, value) in object.members().filter(|(_, value)| !value.is_absent()) {
        let path = format!("{prefix}{}", String::from_utf8_lossy(&key));
        if depth > 1 && value.members().next().is_some() {
            walk(value, &(path + "."), depth - 1, visit);
        } else {
            visit(path, value);
        }
    }
}

/// A key may itself hold dots.
pub fn find<'a>(object: Value<'a>, path: &[u8]) -> Option<Value<'a>> {
    let within = |(key, value): (std::borrow::Cow<'_, [u8]>, Value<'a>)| match path.strip_prefix(&*key)? {
        [] => Some(value).filter(|value| !value.is_absent()),
        [b'.', rest @ ..] => find(value, rest),
        _ => None,
    };
    object.members().filter_map(within).last()
}
