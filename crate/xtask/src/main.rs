//! Build steps. `cargo xtask bindgen WASM FOLDER` writes the page's wasm module, packed, and its JavaScript bindings.
//!
//! Using the generator as a library lets Cargo.lock keep it level with the `wasm-bindgen` crate.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use lzma_rust2::{CheckType, XzOptions, XzWriter};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.as_slice() {
        [step, wasm, folder] if step == "bindgen" => bindgen(wasm, Path::new(folder)),
        _ => bail!("usage: cargo xtask bindgen WASM FOLDER"),
    }
}

fn bindgen(wasm: &str, folder: &Path) -> Result<()> {
    // Profilers need the functions' names, which make the page 70 KB larger.
    let is_stripped = std::env::var_os("KEEP_NAMES").is_none();
    Bindgen::new()
        .input_path(wasm)
        .out_name("tracedrop")
        .web(true)?
        .typescript(true)
        .remove_name_section(is_stripped)
        .generate(folder)?;

    // The module is packed as xz. With gzip, which browsers unpack by themselves, it would be a third larger.
    let mut options = XzOptions::with_preset(6);
    // WebAssembly has no alignment for the packer to model.
    options.lzma_options.pb = 0;
    (options.lzma_options.lc, options.lzma_options.nice_len) = (4, 128);
    options.set_check_sum_type(CheckType::Crc32);
    let mut packed = XzWriter::new(File::create(folder.join("tracedrop_bg.wasm.xz"))?, options)?;
    packed.write_all(&fs::read(folder.join("tracedrop_bg.wasm"))?)?;
    Ok(packed.finish().map(drop)?)
}
