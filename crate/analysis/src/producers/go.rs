//! `go build -debug-trace`.

use std::borrow::Cow;

use super::{PLAIN, Pattern, Producer, Role, Sign, first_word};

const COMMAND: Pattern = Pattern::Test(|name, _| name.starts_with("Running ") && name.ends_with(" command"));

pub const GO: Producer = Producer {
    title: "go build",
    signs: &[
        Sign::Span(Pattern::NameStart("exec.Builder.Do (")),
        Sign::Span(Pattern::NameStart("load.loadPackageData ")),
    ],
    roles: &[
        (COMMAND, Role::Wrapper),
        (Pattern::NameStart("exec.Builder.Do"), Role::Wrapper),
        (Pattern::Name("load.PackagesAndErrors"), Role::Wrapper),
    ],
    subject,
    shares_work: true,
    ..PLAIN
};

/// A name ends in its package, as in `Executing action (link example.com/cmd)`.
fn subject<'a>(name: &'a str, category: &'a str) -> Cow<'a, str> {
    match name.strip_prefix("Executing action (") {
        Some(action) => first_word(action).into(),
        None if COMMAND.matches(name, category) => name.into(),
        None => first_word(name).into(),
    }
}
