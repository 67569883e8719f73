//! Draws charts in a second instance of the module, on the main thread, because plotters-canvas needs a page's canvas.

mod surface;

use serde_wasm_bindgen::from_value;
use tracedrop_report::plot::{self, Theme};
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

use crate::to_js;
use surface::Surface;

/// A chart, laid out.
#[wasm_bindgen]
pub struct Plot(plot::Plot);

#[wasm_bindgen]
impl Plot {
    /// Lays a chart out.
    #[wasm_bindgen(constructor)]
    pub fn new(
        #[wasm_bindgen(unchecked_param_type = "Chart")] chart: JsValue,
        #[wasm_bindgen(unchecked_param_type = "Appearance")] appearance: JsValue,
    ) -> Result<Plot, JsError> {
        Ok(Plot(plot::Plot::new(from_value(chart)?, from_value(appearance)?)))
    }

    /// Lays a timeline out, from its chart as JSON.
    #[wasm_bindgen(js_name = ofJson)]
    pub fn of_json(
        chart: &str,
        #[wasm_bindgen(unchecked_param_type = "Appearance")] appearance: JsValue,
    ) -> Result<Plot, JsError> {
        Ok(Plot(plot::Plot::new(serde_json::from_str(chart)?, from_value(appearance)?)))
    }

    /// The height of a timeline's lane, in CSS pixels.
    #[wasm_bindgen(js_name = laneHeight)]
    pub fn lane_height() -> f64 {
        plot::TIMELINE_LANE_HEIGHT
    }

    /// Moves a timeline to another time, and past `skipped` of its lanes that are not pinned.
    pub fn look(&mut self, from: f64, to: f64, pinned: usize, skipped: isize) {
        self.0.look((from, to), pinned, skipped);
    }

    /// The chart's height and the edges of its plot area.
    #[wasm_bindgen(unchecked_return_type = "Frame")]
    pub fn frame(&self) -> Result<JsValue, JsError> {
        to_js(&self.0.frame())
    }

    /// Sizes the canvas in device pixels, and draws.
    pub fn draw(&self, canvas: HtmlCanvasElement) -> Result<(), JsError> {
        Ok(self.0.draw(Surface::sized(canvas, self.0.device_size())?)?)
    }

    /// Sizes the canvas, and draws the chart with its title and legend.
    #[wasm_bindgen(js_name = drawFigure)]
    pub fn draw_figure(&self, canvas: HtmlCanvasElement) -> Result<(), JsError> {
        Ok(self.0.draw_figure(Surface::sized(canvas, self.0.figure_size())?)?)
    }

    /// The chart with its title and legend, as SVG.
    pub fn svg(&self) -> Result<String, JsError> {
        self.0.figure_as_svg().map_err(|cause| JsError::new(&cause))
    }

    /// The chart in words.
    pub fn summary(&self) -> String {
        self.0.summary()
    }

    /// What lies at a position, given in CSS pixels.
    #[wasm_bindgen(unchecked_return_type = "Hover | null")]
    pub fn hover(&self, x: f64, y: f64) -> Result<JsValue, JsError> {
        to_js(&self.0.hover(x, y))
    }
}

/// The CSS colour of a series, for its legend.
#[wasm_bindgen(js_name = seriesColor)]
pub fn series_color(
    #[wasm_bindgen(unchecked_param_type = "Theme")] theme: JsValue,
    position: Option<usize>,
) -> Result<String, JsError> {
    Ok(from_value::<Theme>(theme)?.css_color(position))
}
