//! Names a function by its source file, for the profiles that give the two apart.

use tracedrop_trace::{Function, NameId, Names};

use super::builder::ProfileBuilder;

/// The function `name (file:position)`, with the last part of the file's path. The `position` starts with its colon.
///
/// Many packages have an `index.js` or an `__init__.py`, so a namesake in another folder gets its whole path.
pub fn function_in_file(
    profile: &mut ProfileBuilder,
    name: &str,
    file: NameId,
    position: &str,
    names: &mut Names,
) -> u32 {
    let mut add = |place: fn(&str) -> &str| {
        let name = names.intern(&format!("{name} ({}{position})", place(&names[file])));
        let function = profile.function(Function { name, file, ..Function::default() });
        (function, profile.table.functions[function as usize].file == file)
    };
    match add(last_part) {
        (function, true) => function,
        _ => add(|path| path).0,
    }
}

pub fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}
