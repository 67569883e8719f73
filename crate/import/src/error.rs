//! Why a file, or a whole drop, could not be used.

use thiserror::Error;

/// Why one file gave nothing. Each message continues a sentence that starts with the file's name.
#[derive(Debug, Error)]
pub enum ImportError {
    /// What the file seems to be, and what to do.
    #[error("{0}")]
    Unusable(String),
    /// The file holds nothing.
    #[error("is empty; check that the program had finished writing it")]
    Empty,
    /// The content does not show whether a trace was meant, so the file's name decides whether data is lost.
    #[error("{0}")]
    Unidentified(String),
    /// The file is a trace, and this is wrong with it.
    #[error("{0}")]
    Damaged(String),
    /// The file is a whole trace whose list of events is empty.
    #[error(
        "is a trace without any events; check that tracing was on for the right categories, and that the program had \
             finished writing the file"
    )]
    NoEvents,
    /// The file is a whole profile that has caught nothing, as a mutex profile of a program without contention.
    #[error("{0}")]
    NoSamples(&'static str),
    /// Archives are nested too deep.
    #[error("is an archive inside three others, which is past what tracedrop reads; unpack the outer ones")]
    Nested,
    /// The file passes a stated limit.
    #[error("has {what} at byte {offset}, which is past what tracedrop reads; remove that part and try again")]
    PastLimit {
        /// The limit that it passes.
        what: &'static str,
        /// Where, in decoded bytes.
        offset: u64,
    },
    /// The system could not read it.
    #[error("could not be read: {0}")]
    Io(#[from] std::io::Error),
}

/// Why there is no report, in one sentence.
#[derive(Debug, Error)]
pub enum LoadError {
    /// There was nothing to read.
    #[error("There are no files to read; choose a trace, or a folder that holds one.")]
    NoFiles,
    /// More files than the limit.
    #[error("There are more than 100,000 files, which is past what tracedrop reads; choose fewer.")]
    TooManyFiles,
    /// More than the limit would have to be held in memory.
    #[error(
        "{name} is binary data that needs more than 2 GB of memory to unpack; unpack it first, and open the result."
    )]
    TooMuchToBuffer {
        /// The file at which the limit was passed.
        name: String,
    },
    /// A file unpacks to far more than any trace does.
    #[error(
        "{name} unpacks to over 1 GB and over 2,000 times its size, which is past what tracedrop reads; \
         if it is a trace, unpack it first."
    )]
    Inflates {
        /// The file at which the limit was passed.
        name: String,
    },
    /// The only file could not be used.
    #[error("{name} {cause}.")]
    File {
        /// The file.
        name: String,
        /// What is wrong with it.
        cause: ImportError,
    },
    /// None of several files could be used.
    #[error("None of the {count} files could be used: {name}, for one, {cause}.")]
    AllFiles {
        /// How many there were.
        count: usize,
        /// The first that seems to be a trace, or else the first of all.
        name: String,
        /// What is wrong with it.
        cause: ImportError,
    },
}

/// What is wrong with a saved report where a trace is needed.
pub const SAVED_REPORT: &str =
    "is a saved report, which holds no trace; open it by itself, or use the trace that it was made from";

impl ImportError {
    /// Whether the file is a saved report.
    pub fn is_saved_report(&self) -> bool {
        matches!(self, ImportError::Unusable(text) if text == SAVED_REPORT)
    }
}

impl LoadError {
    /// Whether the only file is a whole trace whose list of events is empty.
    pub fn is_empty_trace(&self) -> bool {
        matches!(self, LoadError::File { cause: ImportError::NoEvents, .. })
    }
}
