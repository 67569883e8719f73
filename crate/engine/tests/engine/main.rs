//! From bytes to reports. The `corpus_*` modules also run the shared corpus, where it is present.

mod archives;
mod bigslice;
mod chrome_json;
mod chrome_json_properties;
mod corpus_bigslice;
mod corpus_chrome_json;
mod corpus_clog2;
mod corpus_dotnet;
mod corpus_gc;
mod corpus_io;
mod ctf;
mod every_format;
mod files;
mod findings;
mod gc;
mod io;
mod joins;
mod mpi;
mod rendering;
mod sections;
mod support;
