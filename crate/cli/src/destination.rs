//! `--output`.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use crate::failure::Failure;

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

    /// Refuses to write over what is to be read.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<(), Failure> {
        self.file().map_or(Ok(()), |output| check_apart(output, inputs))
    }

    /// The file is touched only now, so that a failure before this leaves it as it was.
    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        let write = |out: &mut dyn Write| {
            let mut out = BufWriter::new(out);
            content(&mut out).and_then(|()| out.flush())
        };
        let Some(path) = self.file() else { return Ok(write(&mut io::stdout().lock())?) };
        File::create(path)
            .and_then(|mut file| write(&mut file))
            .map_err(|cause| Failure::Input(format!("{} could not be written: {cause}.", path.display())))
    }
}

pub fn check_apart(output: &Path, inputs: &[PathBuf]) -> Result<(), Failure> {
    let Ok(output) = output.canonicalize() else { return Ok(()) };
    match inputs.iter().find(|input| input.canonicalize().is_ok_and(|input| output.starts_with(input))) {
        Some(input) => Err(Failure::Usage(format!(
            "That would overwrite what is read from {}; name another file.",
            input.display()
        ))),
        None => Ok(()),
    }
}
