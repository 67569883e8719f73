//! The producers whose spans are on no thread, and are tied together by links.

use super::{PLAIN, Producer, Sign};

pub const REQUESTS: Producer = Producer {
    title: "distributed trace",
    signs: &[Sign::Formats(&["otlp-json", "otlp-protobuf", "otel-console", "jaeger", "zipkin"])],
    ..PLAIN
};

pub const NINJA: Producer = Producer { title: "ninja", signs: &[Sign::Formats(&["ninja"])], ..PLAIN };

pub const CARGO: Producer = Producer { title: "cargo", signs: &[Sign::Formats(&["cargo-timings"])], ..PLAIN };
