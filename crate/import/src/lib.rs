//! From files to fragments: unpacking, format detection, and one module a format.
//!
//! ```
//! use tracedrop_import::{Loader, Options};
//!
//! let json = br#"[{"ph":"X","name":"parse","ts":1,"dur":5}]"#;
//! let mut loader = Loader::new(Options::default());
//! loader.read("trace.json", &mut std::io::Cursor::new(json));
//!
//! let trace = loader.finish()?;
//! assert_eq!(trace.spans.len(), 1);
//! # Ok::<(), tracedrop_import::LoadError>(())
//! ```

mod argument_keys;
mod bytes;
mod calendar;
mod chrome_json;
mod clog2;
mod collected;
mod ctf;
mod decimal;
mod decoration;
mod detect;
mod dotnet;
mod error;
mod format;
mod ftrace;
mod gc;
mod id_map;
mod interleaved_runs;
mod json;
mod lines;
mod loader;
mod near_miss;
mod perfetto;
mod pump;
mod reread;
mod saved_report;
mod scan;
mod set_format;
mod strace;
mod system;
mod unpack;
mod unpacker;

pub use chrome_json::digest::Digester;
pub use detect::FileImport;
pub use error::{ImportError, LoadError};
pub use format::{Options, format_title};
pub use loader::Loader;
pub use reread::Files;
pub use unpack::HEAD_BYTES;
pub use unpack::stored::Stored;
pub use unpacker::{LARGEST_SMALL_FILE, pushable_content, small_content};
