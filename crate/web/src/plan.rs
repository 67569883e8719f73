//! Says which files to load next, and makes the session once all are loaded.

use tracedrop_engine::runs;
use wasm_bindgen::prelude::*;

use crate::load_session::LoadSession;
use crate::session::Session;
use crate::{JsQuery, memory};

/// A drop is one load. A comparison or a trend is one load per run.
#[wasm_bindgen]
pub struct Plan(runs::Plan);

#[wasm_bindgen]
impl Plan {
    /// The last `compared_count` of `names` are compared with the others.
    #[wasm_bindgen(constructor)]
    pub fn new(names: Vec<String>, compared_count: usize, query: JsQuery) -> Result<Plan, JsError> {
        Plan::check_count(names.len())?;
        Ok(Plan(runs::Plan::new(&names, compared_count, &serde_wasm_bindgen::from_value(query.into())?)))
    }

    /// Throws one sentence if a drop has too many files.
    #[wasm_bindgen(js_name = checkCount)]
    pub fn check_count(files: usize) -> Result<(), JsError> {
        Ok(tracedrop_engine::Loader::check_count(files)?)
    }

    /// The positions of the files to load next, if there are any.
    pub fn wanted(&self) -> Option<Vec<usize>> {
        self.0.wanted()
    }

    /// Whether the helpers are no longer needed once the wanted files are loaded.
    #[wasm_bindgen(js_name = isAtLastStep)]
    pub fn is_at_last_step(&self) -> bool {
        self.0.is_at_last_step()
    }

    /// Assembles what was loaded. Throws one sentence if it cannot be used.
    pub fn take(&mut self, load: LoadSession) -> Result<(), JsError> {
        let taken = self.0.take(load.into_loader());
        memory::set_loading(false);
        crate::blob::drop_what_was_read_ahead();
        Ok(taken?)
    }

    /// The session of all that was loaded.
    pub fn finish(self) -> Session {
        Session(self.0.finish().within_memory(memory::available_memory))
    }
}
