//! `--output`.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use tracedrop_engine::{Engine, HEAD_BYTES};

use super::replace::{replace, write_buffered};
use crate::failure::Failure;
use crate::input::file_id::FileId;
use crate::input::listing::{self, STANDARD_INPUT};

/// How much of an existing output is read to see whether it is a trace, if it cannot be among the inputs.
const MAX_PROBED_BYTES: u64 = 1 << 20;
/// How far into a report its warnings may be.
const MAX_WARNINGS_BYTES: u64 = 64 << 10;

#[derive(clap::Args)]
pub struct Destination {
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Destination {
    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != "-")
    }

    pub fn extension(&self) -> Option<String> {
        Some(self.file()?.extension()?.to_str()?.to_lowercase())
    }

    pub fn takes_color(&self) -> bool {
        self.file().is_none()
            && io::stdout().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty())
    }

    /// Refuses to write over an input or a trace.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<(), Failure> {
        self.file().map_or(Ok(()), |output| check_overwrite(output, inputs))
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        match self.file() {
            Some(path) => write_file(path, content),
            None => Ok(write_buffered(io::stdout().lock(), content)?),
        }
    }
}

pub fn write_file(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    replace(path, content).map_err(|cause| Failure::Input(format!("{} could not be written: {cause}.", path.display())))
}

/// Refuses an output that is a named input or a trace. Any other output is left out of the folders that are read.
pub fn check_overwrite(output: &Path, inputs: &[PathBuf]) -> Result<(), Failure> {
    let Some(file_id) = FileId::of(output).filter(|_| output.is_file()) else { return Ok(()) };
    for input in inputs {
        let (name, read) = if input == STANDARD_INPUT {
            ("standard input".into(), FileId::of_stream(io::stdin()))
        } else {
            (input.to_string_lossy(), FileId::of(input))
        };
        if read.as_ref() == Some(&file_id) {
            return Err(Failure::Usage(format!("That would overwrite what is read from {name}; name another file.")));
        }
    }
    let probed_bytes = if inputs.iter().any(|input| input.is_dir()) { u64::MAX } else { MAX_PROBED_BYTES };
    if looks_like_trace(output, probed_bytes).unwrap_or(false) {
        return Err(Failure::Usage(format!(
            "That would overwrite {}, which looks like a trace; name another file, or remove that file first.",
            output.display()
        )));
    }
    listing::leave_out(file_id);
    Ok(())
}

fn looks_like_trace(path: &Path, probed_bytes: u64) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(MAX_WARNINGS_BYTES).read_to_end(&mut start)?;
    // An earlier report may quote a log's record in a warning, and its CSV may quote any byte.
    if start.starts_with(b"\"") || String::from_utf8_lossy(&start).contains("Example: “") {
        return Ok(false);
    }
    // The files of a CTF trace cannot be read alone.
    let name = path.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    if name == "metadata" || start.iter().take(HEAD_BYTES).any(|&byte| byte == 0) {
        return Ok(true);
    }
    let mut loader = Engine::loader().expecting(1);
    loader.read(&name, &mut File::open(path)?.take(probed_bytes));
    Ok(loader.found_trace())
}
