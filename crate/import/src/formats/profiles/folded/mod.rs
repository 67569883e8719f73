//! Folded stacks, also called collapsed: one stack per line, root first, and then its weight.
//!
//! ```text
//! <module> (report.py:31);main (report.py:28);load (report.py:19) 7
//! [worker-1 tid=812];java/lang/Thread.run_[0];Gateway.spin_[j] 52
//! ```

mod detect;
mod reader;
mod roots;

use tracedrop_trace::Fragment;

use crate::format::{Format, Importer};
use crate::formats::unknown_file;
use crate::parse::lines;
use crate::{HEAD_BYTES, ImportError};

pub const FORMAT: Format = Format {
    id: "folded",
    title: "folded stacks",
    starts: detect::may_start,
    importer: |input| {
        let lines = lines::importer(FORMAT, &input, |_| reader::Reader::default());
        Box::new(Folded { head: Vec::new(), is_folded: None, lines })
    },
};

/// The format has no mark of its own, and one line can be longer than [`HEAD_BYTES`]. So this much of a file is judged.
const JUDGED_BYTES: usize = 1 << 20;

/// Holds a file's first bytes back until they have been judged.
struct Folded {
    head: Vec<u8>,
    /// `None` until the head has been judged.
    is_folded: Option<bool>,
    lines: Box<dyn Importer>,
}

impl Folded {
    fn judge(&mut self) -> Result<(), ImportError> {
        self.is_folded = Some(detect::is_folded(&self.head[..self.head.len().min(JUDGED_BYTES)])?);
        if self.is_sure() { self.lines.push(&std::mem::take(&mut self.head)) } else { Ok(()) }
    }
}

impl Importer for Folded {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        match self.is_folded {
            Some(true) => self.lines.push(chunk),
            Some(false) => Ok(()),
            None => {
                self.head.extend_from_slice(chunk);
                if self.head.len() >= JUDGED_BYTES { self.judge() } else { Ok(()) }
            }
        }
    }

    fn is_sure(&self) -> bool {
        self.is_folded == Some(true)
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        if self.is_folded.is_none() {
            self.judge()?;
        }
        if !self.is_sure() {
            return Err(unknown_file::explain(&self.head[..self.head.len().min(HEAD_BYTES)]));
        }
        self.lines.finish()
    }
}
