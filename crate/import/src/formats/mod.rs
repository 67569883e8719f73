//! One module per format, or per family of formats.

pub mod chrome_json;
pub mod dotnet;
pub mod gc_log;
pub mod linux;
pub mod mpe;
pub mod perfetto;
pub mod profiles;
pub mod saved_report;
