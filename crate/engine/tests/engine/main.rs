//! From bytes to reports. The `corpus_*` modules also run the shared corpus, where it is present.

mod bigslice;
mod chrome_json;
mod chrome_json_properties;
mod corpus_bigslice;
mod corpus_chrome_json;
mod corpus_clog2;
mod corpus_gc;
mod every_format;
mod files;
mod findings;
mod gc;
mod mpi;
mod rendering;
mod sections;
mod support;
