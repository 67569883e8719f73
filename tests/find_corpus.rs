//! The build script of the crates whose tests read the corpus. It sets `has_corpus` where the corpus is present.
//!
//! Rust decides at compile time whether a test is ignored, so a test cannot skip itself.

use std::path::Path;

fn main() {
    let corpus = "../../../shared/corpus";
    println!("cargo::rustc-check-cfg=cfg(has_corpus)");
    if Path::new(corpus).exists() {
        println!("cargo::rustc-cfg=has_corpus");
        println!("cargo::rerun-if-changed={corpus}");
    } else {
        // Cargo would compile the crate on every build if it watched a path that is absent.
        println!("cargo::rerun-if-changed=Cargo.toml");
    }
}
