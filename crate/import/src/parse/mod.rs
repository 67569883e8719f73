//! Parsers that several formats share.

pub mod argument_keys;
pub mod binary;
pub mod dates;
pub mod decimal;
pub mod id_map;
pub mod json;
pub mod lines;
pub mod log_prefixes;

pub mod parsed_lines;
pub mod protobuf;
pub mod scan;
pub mod wire;
