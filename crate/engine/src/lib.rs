//! Opens trace files, owns the trace, and answers queries with reports.
//!
//! ```
//! use tracedrop_engine::Engine;
//! use tracedrop_report::{Cell, Query};
//!
//! let json = br#"[{"ph":"X","name":"parse","ts":1,"dur":5}]"#;
//! let mut loader = Engine::loader();
//! loader.read("trace.json", &mut std::io::Cursor::new(json));
//!
//! let report = Engine::new(loader)?.report(&Query::default());
//! let spans = report.table("spans.by_name").unwrap();
//! assert_eq!(spans.rows[0][..3], ["parse".into(), Cell::Integer(1), Cell::Integer(5_000)]);
//! # Ok::<(), tracedrop_engine::LoadError>(())
//! ```

mod choices;
mod engine;
mod host;
mod opened;
pub mod runs;
mod screen;
mod summary;

pub use engine::Engine;
pub use opened::Opened;
pub use screen::{ReportForm, Request, Screen, TableForm};
pub use tracedrop_analysis::{
    GROUP_BY, KEEP, LEAVE_OUT, chosen_argument, compare, filter_error, gc_joins, grouping_named,
};
pub use tracedrop_import::{
    Chunk, ChunkParser, FileImport, HEAD_BYTES, Interruption, LoadError, Loader, MAX_SMALL_FILE_BYTES, Schedule,
    Stored, Task, WARM_UP_TRACES, format_titles, pushable_content, read_chunk, small_content,
};
pub use tracedrop_trace::memory_needed_later;
