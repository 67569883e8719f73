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
    /// As [`Engine::new`], but a saved report is no error.
    pub fn new(loader: Loader) -> Result<Opened, LoadError> {
        match Engine::new(loader) {
            Err(LoadError::File { name, cause: ImportError::SavedReport(json) }) => match Report::from_json(&json) {
                Ok(report) => Ok(Opened::Saved(report.into())),
                Err(fault) => Err(LoadError::File { name, cause: ImportError::Unusable(fault) }),
            },
            other => other.map(|engine| Opened::Trace(engine.into())),
        }
    }
}
