//! What goes to standard error, and the exit status that goes with it.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use itertools::Itertools;
use tracedrop_engine::LoadError;
use tracedrop_report::render::printable;
use tracedrop_report::{ProblemSummary, SourceSummary, counted};

pub enum Failure {
    Input(String),
    Usage(String),
    Regression(String),
    Output(io::Error),
}

impl Failure {
    pub fn no_such<'a>(thing: &str, id: &str, known: impl Iterator<Item = &'a str>) -> Failure {
        Failure::Usage(format!("This report has no {thing} “{id}”; it has {}.", list_or_none(known)))
    }

    pub fn print(self) -> ExitCode {
        let (status, message) = match self {
            // Whoever reads the output, such as `head`, has had enough.
            Failure::Output(error) if error.kind() == ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
            Failure::Output(error) => (1, format!("The report could not be written: {error}.")),
            Failure::Input(message) => (1, message),
            Failure::Usage(message) => (2, message),
            Failure::Regression(message) => (3, message),
        };
        warn(&message);
        ExitCode::from(status)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Output(error)
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Failure {
        Failure::Input(error.to_string())
    }
}

pub fn list_or_none(mut items: impl Iterator<Item = impl Display>) -> String {
    let list = items.join(", ");
    if list.is_empty() { "none".to_owned() } else { list }
}

pub fn warn(message: &str) {
    // There is nowhere left to complain if this fails.
    writeln!(io::stderr(), "tracedrop: {}", printable(message)).ok();
}

/// Prints problems to standard error, for formats that cannot show them.
pub fn warn_of_problems<'a>(problems: impl Iterator<Item = &'a ProblemSummary>) {
    for problem in problems {
        warn(&format!("{} ({}): {}", problem.kind, counted(problem.count, "time"), problem.message));
    }
}

pub fn warn_of_losses(source: &SourceSummary) {
    warn_of_problems(source.problems.iter().filter(|problem| problem.severity == "lost"));
}
