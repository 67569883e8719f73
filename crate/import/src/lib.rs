//! From files to fragments: unpacking, format detection, and one module per format.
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

mod error;
mod file_set_format;
mod format;
mod formats;
mod limits;
mod load;
mod outcomes;
mod parse;
mod unpack;

pub use error::{ImportError, LoadError};
pub use format::{Chunk, Options};
pub use formats::warm_up::{WARM_UP_TRACES, WarmUpTrace};
pub use formats::{format_title, format_titles};
pub use load::chunk_parser::{ChunkParser, Task};
pub use load::detect::FileImport;
pub use load::loader::{Interruption, Loader};
pub use load::read_parallel::read_chunk;
pub use load::reread::Files;
pub use load::schedule::{Schedule, Turn};
pub use load::small_files::{MAX_SMALL_FILE_BYTES, pushable_content, small_content};
pub use unpack::HEAD_BYTES;
pub use unpack::stored::Stored;
