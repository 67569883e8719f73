//! `py-spy record -f chrometrace`, whose spans are made from samples.

use super::{PLAIN, Pattern, Producer, Sign};

pub const PY_SPY: Producer = Producer { title: "py-spy", signs: &[Sign::Span(Pattern::Category("py-spy"))], ..PLAIN };
