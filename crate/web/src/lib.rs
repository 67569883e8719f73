//! The WebAssembly boundary of the page. The worker opens files and answers queries; the main thread draws charts.

#[cfg(target_family = "wasm")]
mod allocator;
mod blob;
mod helper;
mod load_session;
mod memory;
mod plan;
mod plot;
mod session;

use js_sys::{Array, Uint8Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::Blob;

#[wasm_bindgen]
extern "C" {
    /// A `Query` from the page.
    #[wasm_bindgen(typescript_type = "Query")]
    pub type JsQuery;
    /// A `TableQuery` from the page.
    #[wasm_bindgen(typescript_type = "TableQuery")]
    pub type JsTableQuery;
    /// A function that is called with the size of each read.
    #[wasm_bindgen(extends = js_sys::Function, typescript_type = "(bytes: number) => void")]
    pub type OnRead;

    /// The page's helpers, as they read ahead in the streams of a set.
    #[wasm_bindgen(typescript_type = r#"import("../worker/prefetcher").Prefetcher"#)]
    #[derive(Clone)]
    pub type Prefetcher;
    #[wasm_bindgen(method, js_name = willRead)]
    fn will_read(this: &Prefetcher, blob: &Blob, start: f64, end: f64);
    #[wasm_bindgen(method, js_name = bytesFrom)]
    fn bytes_from(this: &Prefetcher, blob: &Blob, offset: f64) -> Option<Uint8Array>;
}

/// A panic ends in a bare trap, so its message goes to the console first.
#[wasm_bindgen(start)]
fn log_panics() {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
}

/// Converts a value to plain objects and `null`, as the generated TypeScript types say.
fn to_js(value: &impl Serialize) -> Result<JsValue, JsError> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

/// A time that the user has typed, in nanoseconds. Throws what it expected.
#[wasm_bindgen(js_name = parseTime)]
pub fn parse_time(text: &str) -> Result<i64, JsError> {
    tracedrop_report::parse_time(text).map_err(|expected| JsError::new(&expected))
}

/// What people call each format that can be read.
#[wasm_bindgen(js_name = formatTitles)]
pub fn format_titles() -> Vec<String> {
    tracedrop_engine::format_titles().into_iter().map(str::to_owned).collect()
}

/// How many synthetic traces an idle page should read.
#[wasm_bindgen(js_name = warmUpCount)]
pub fn warm_up_count() -> usize {
    tracedrop_engine::WARM_UP_TRACES.len()
}

/// The synthetic trace at this position. Each part becomes a blob at once, so the text is never held whole.
#[wasm_bindgen(js_name = warmUpTrace)]
pub fn warm_up_trace(position: usize) -> Result<Blob, JsValue> {
    let blob = |part: Vec<u8>| Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(&part[..])));
    let parts: Array = tracedrop_engine::WARM_UP_TRACES[position].parts().map(blob).collect::<Result<_, _>>()?;
    Blob::new_with_blob_sequence(&parts)
}
