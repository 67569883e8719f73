//! A loaded trace, in the worker.

use serde_wasm_bindgen::from_value;
use tracedrop_engine::{Engine, Request, Screen};
use tracedrop_report::render;
use wasm_bindgen::prelude::*;

use crate::to_js;

/// Answers the page's queries.
#[wasm_bindgen]
pub struct Session(Screen);

impl Session {
    pub fn new(engine: Engine) -> Session {
        Session(Screen::new(engine))
    }
}

#[wasm_bindgen]
impl Session {
    /// One screen.
    #[wasm_bindgen(unchecked_return_type = "View")]
    pub fn view(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Query")] query: JsValue,
        section: &str,
        #[wasm_bindgen(unchecked_param_type = "Record<string, TableQuery>")] tables: JsValue,
    ) -> Result<JsValue, JsError> {
        to_js(&self.0.view(Request { query: &from_value(query)?, section, tables: &from_value(tables)? }))
    }

    /// Another window of a table on that screen.
    #[wasm_bindgen(unchecked_return_type = "TableWindow | null")]
    pub fn rows(
        &mut self,
        table: &str,
        #[wasm_bindgen(unchecked_param_type = "TableQuery")] query: JsValue,
    ) -> Result<JsValue, JsError> {
        to_js(&self.0.rows(table, &from_value(query)?))
    }

    /// The whole report, as the bytes of the command's JSON.
    pub fn report(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Pick<Query, 'range' | 'choices'>")] query: JsValue,
    ) -> Result<Vec<u8>, JsError> {
        let mut json = Vec::new();
        render::json(&self.0.engine.report(&from_value(query)?), &mut json)?;
        Ok(json)
    }
}
