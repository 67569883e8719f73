//! A loaded trace, in the worker.

use std::io::{self, BufWriter, Write};

use js_sys::{Array, Uint8Array};
use serde_wasm_bindgen::from_value;
use tracedrop_engine::{ReportForm, Request, Screen, TableForm};
use wasm_bindgen::prelude::*;

use crate::{JsQuery, JsTableQuery, to_js};

const PART_BYTES: usize = 1 << 20;

/// Hands text to JavaScript part by part, since all of a large table might not fit in WebAssembly's memory.
struct JsParts(Array);

impl Write for JsParts {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.push(&Uint8Array::from(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Answers the page's queries.
#[wasm_bindgen]
pub struct Session(pub(crate) Screen);

#[wasm_bindgen]
impl Session {
    /// The view of one section.
    #[wasm_bindgen(unchecked_return_type = "View")]
    pub fn view(
        &mut self,
        query: JsQuery,
        section: &str,
        #[wasm_bindgen(unchecked_param_type = "Record<string, TableQuery>")] tables: JsValue,
        skip_findings: bool,
    ) -> Result<JsValue, JsError> {
        let (query, tables) = (&from_value(query.into())?, &from_value(tables)?);
        to_js(&self.0.view(Request { query, section, tables, skip_findings }))
    }

    /// A window of a table in the latest view, or of a chart's data.
    #[wasm_bindgen(unchecked_return_type = "TableWindow | null")]
    pub fn rows(&mut self, table: &str, query: JsTableQuery) -> Result<JsValue, JsError> {
        to_js(&self.0.rows(table, &from_value(query.into())?))
    }

    /// A table of the latest view, as parts of UTF-8. Markdown has at most `max_rows` rows.
    #[wasm_bindgen(unchecked_return_type = "Uint8Array<ArrayBuffer>[]")]
    pub fn export(
        &mut self,
        table: &str,
        query: JsTableQuery,
        #[wasm_bindgen(unchecked_param_type = "'markdown' | 'cells' | 'csv'")] form: &str,
        max_rows: usize,
    ) -> Result<Array, JsError> {
        let form = match form {
            "markdown" => TableForm::Markdown(max_rows),
            "cells" => TableForm::Cells,
            _ => TableForm::Csv,
        };
        let mut out = BufWriter::with_capacity(PART_BYTES, JsParts(Array::new()));
        self.0.export(table, &from_value(query.into())?, form, &mut out)?;
        out.flush()?;
        Ok(out.get_ref().0.clone())
    }

    /// The whole report, as UTF-8. It also has `section`, if a whole report would leave that out. Its tables
    /// are sorted and filtered as `tables` says.
    pub fn report(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "Pick<Query, 'range' | 'choices'>")] query: JsValue,
        section: &str,
        #[wasm_bindgen(unchecked_param_type = "Record<string, TableQuery>")] tables: JsValue,
        #[wasm_bindgen(unchecked_param_type = "'html' | 'markdown' | 'json'")] form: &str,
    ) -> Result<Vec<u8>, JsError> {
        let form = match form {
            "html" => ReportForm::Html,
            "markdown" => ReportForm::Markdown,
            _ => ReportForm::Json,
        };
        Ok(self.0.report(&from_value(query)?, section, &from_value(tables)?, form)?)
    }
}
