//! A canvas for plotters that sets a colour or a font only when it changes.
//!
//! plotters-canvas sets both for every shape, which takes most of the time of a timeline with thousands of bars.

use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind};
use plotters_canvas::CanvasBackend;
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

type Drawn = Result<(), DrawingErrorKind<<CanvasBackend as DrawingBackend>::ErrorType>>;

pub struct Surface {
    inner: CanvasBackend,
    context: CanvasRenderingContext2d,
    /// The colour that the context fills with, if it is known.
    fill: Option<((u8, u8, u8), f64)>,
    /// The size of the plain, left-aligned text that the context is set up for, if it is.
    text_size: Option<f64>,
}

impl Surface {
    /// Sizes the canvas in device pixels, and clears it.
    pub fn sized(canvas: HtmlCanvasElement, (width, height): (u32, u32)) -> Result<Surface, JsError> {
        let context = canvas.get_context("2d").ok().flatten().map(JsCast::unchecked_into::<CanvasRenderingContext2d>);
        if (canvas.width(), canvas.height()) != (width, height) {
            canvas.set_width(width);
            canvas.set_height(height);
        }
        let (context, inner) =
            context.zip(CanvasBackend::with_canvas_object(canvas)).ok_or_else(|| JsError::new("no 2D canvas"))?;
        context.clear_rect(0.0, 0.0, width.into(), height.into());
        Ok(Surface { inner, context, fill: None, text_size: None })
    }

    fn fill_with(&mut self, BackendColor { rgb, alpha }: BackendColor) {
        if self.fill.replace((rgb, alpha)) != Some((rgb, alpha)) {
            self.context.set_fill_style_str(&format!("rgba({},{},{},{alpha})", rgb.0, rgb.1, rgb.2));
        }
    }

    /// The other back end changes the context as it likes.
    fn inner(&mut self) -> &mut CanvasBackend {
        (self.fill, self.text_size) = (None, None);
        &mut self.inner
    }
}

impl DrawingBackend for Surface {
    type ErrorType = <CanvasBackend as DrawingBackend>::ErrorType;

    fn get_size(&self) -> (u32, u32) {
        self.inner.get_size()
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_rect<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S, fill: bool) -> Drawn {
        if !fill {
            return self.inner().draw_rect(from, to, style, fill);
        }
        self.fill_with(style.color());
        self.context.fill_rect(from.0.into(), from.1.into(), (to.0 - from.0).into(), (to.1 - from.1).into());
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, at: BackendCoord) -> Drawn {
        let is_plain = matches!((style.anchor().h_pos, style.anchor().v_pos), (HPos::Left, VPos::Center))
            && style.style().as_str() == "normal";
        if !is_plain || self.text_size != Some(style.size()) {
            let drawn = self.inner().draw_text(text, style, at);
            self.text_size = is_plain.then(|| style.size());
            return drawn;
        }
        self.fill_with(style.color());
        // Text at whole coordinates cannot fail to be drawn.
        self.context.fill_text(text, at.0.into(), at.1.into()).ok();
        Ok(())
    }

    fn draw_pixel(&mut self, point: BackendCoord, color: BackendColor) -> Drawn {
        self.inner().draw_pixel(point, color)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.inner().draw_line(from, to, style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, path: I, style: &S) -> Drawn {
        self.inner().draw_path(path, style)
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, path: I, style: &S) -> Drawn {
        self.inner().fill_polygon(path, style)
    }

    fn draw_circle<S: BackendStyle>(&mut self, centre: BackendCoord, radius: u32, style: &S, fill: bool) -> Drawn {
        if !fill {
            return self.inner().draw_circle(centre, radius, style, fill);
        }
        self.fill_with(style.color());
        self.context.begin_path();
        // Only a negative radius makes an arc fail.
        self.context.arc(centre.0.into(), centre.1.into(), radius.into(), 0.0, std::f64::consts::TAU).ok();
        self.context.fill();
        Ok(())
    }
}
