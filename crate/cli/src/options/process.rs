//! `--process`.

use std::str::FromStr;

use itertools::Itertools;
use tracedrop_trace::{GcRun, Trace};

use crate::failure::{Failure, list_or_none};

#[derive(Clone)]
pub enum Process {
    Name(String),
    Id(i64),
}

impl FromStr for Process {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Process, Self::Err> {
        match text.split_once(':') {
            Some(("name", name)) => Ok(Process::Name(name.to_lowercase())),
            Some(("id", id)) => id.parse().map(Process::Id).map_err(|_| "an id is a number"),
            _ => Err("expected name:X or id:N"),
        }
    }
}

impl Process {
    /// The index of the only GC run whose process matches. A name may lack its `.exe` or `.dll`.
    pub fn find(&self, trace: &Trace) -> Result<usize, Failure> {
        let matches = |run: &GcRun| match self {
            Process::Id(id) => run.pid == Some(*id),
            Process::Name(name) => matches!(run.name.to_lowercase().strip_prefix(name), Some("" | ".exe" | ".dll")),
        };
        let found = trace.gc.iter().positions(matches).collect_vec();
        let (lead, listed) = match found[..] {
            [only] => return Ok(only),
            [] => ("No process with collections matches --process; the trace has", trace.gc.iter().collect_vec()),
            _ => {
                ("Several processes match --process; choose one of", found.iter().map(|&run| &trace.gc[run]).collect())
            }
        };
        let names = listed.iter().filter_map(|run| Some(format!("id:{} {}", run.pid?, run.name).trim_end().to_owned()));
        Err(Failure::Input(format!("{lead} {}.", list_or_none(names))))
    }
}
