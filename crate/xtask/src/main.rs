//! Build steps. `cargo xtask bindgen WASM FOLDER` writes the JavaScript bindings of the page's wasm module.
//!
//! Using the generator as a library lets Cargo.lock keep it level with the `wasm-bindgen` crate.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.as_slice() {
        [step, wasm, folder] if step == "bindgen" => {
            Bindgen::new().input_path(wasm).out_name("tracedrop").web(true)?.typescript(true).generate(folder)
        }
        _ => bail!("usage: cargo xtask bindgen WASM FOLDER"),
    }
}
