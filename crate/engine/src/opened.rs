//! What files turn out to hold.

use tracedrop_import::{ImportError, LoadError, Loader};
use tracedrop_report::Report;

use crate::Engine;

/// A trace, or a report that was saved of one.
pub enum Opened {
    /// It answers any query.
    Trace(Box<Engine>),
    /// It can only be shown.
    Saved(Box<Report>),
}

impl Opened {
    /// Assembles the trace that `loader` has read, or parses its saved report.
    pub fn new(mut loader: Loader) -> Result<Opened, LoadError> {
        let Some((name, json)) = loader.take_saved_report() else {
            return Ok(Opened::Trace(Engine::new(loader)?.into()));
        };
        match Report::from_json(&json) {
            Ok(report) => Ok(Opened::Saved(report.into())),
            Err(fault) => Err(LoadError::File { name, cause: ImportError::Unusable(fault) }),
        }
    }
}
