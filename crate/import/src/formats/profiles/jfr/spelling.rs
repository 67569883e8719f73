//! Turns the JVM's names of classes and methods into those of the source code.

/// `java.util.HashMap` for `java/util/HashMap`, and `byte[]` for `[B`.
pub fn class_name(internal: &str) -> String {
    let array = internal.starts_with('[').then(|| take_type(&mut { internal })).flatten();
    let (name, dimensions) = array.unwrap_or((internal, 0));
    name.replace('/', ".") + &"[]".repeat(dimensions)
}

/// Such as `Ledger.find(long[], String)`. `None` for native code, to which async-profiler gives no valid descriptor.
pub fn method_name(class: &str, method: &str, descriptor: &str) -> Option<String> {
    let (mut parameters, _) = descriptor.strip_prefix('(')?.split_once(')').filter(|(_, result)| *result != "L;")?;
    let mut name = class.replace('/', ".") + if class.is_empty() { "" } else { "." } + method + "(";
    while let Some((parameter, dimensions)) = take_type(&mut parameters) {
        name += parameter.rsplit('/').next()?;
        name += &"[]".repeat(dimensions);
        name += if parameters.is_empty() { "" } else { ", " };
    }
    Some(name + ")")
}

/// Takes one type off a descriptor, and gives its name and how many dimensions it has.
fn take_type<'a>(descriptor: &mut &'a str) -> Option<(&'a str, usize)> {
    const PRIMITIVES: [&str; 8] = ["byte", "char", "double", "float", "int", "long", "short", "boolean"];
    let element = descriptor.trim_start_matches('[');
    let (name, rest) = match element.split_at_checked(1)? {
        ("L", rest) => rest.split_once(';')?,
        (letter, rest) => (PRIMITIVES["BCDFIJSZ".find(letter)?], rest),
    };
    let dimensions = descriptor.len() - element.len();
    *descriptor = rest;
    Some((name, dimensions))
}
