//! Chart colours. Any two of a palette stay apart under each kind of colour blindness, which a test holds.

use plotters::style::RGBColor;
use serde::Deserialize;

/// The page's colour scheme.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    /// Dark marks on white.
    Light,
    /// Light marks on near-black.
    Dark,
}

const LIGHT: [u32; 10] =
    [0x4378eb, 0xd6903a, 0x129579, 0xd63c5e, 0x6ac4f3, 0x6c36c9, 0xbecd04, 0x8c5a30, 0xbe81b0, 0x1b3e73];
const DARK: [u32; 10] =
    [0x578ab9, 0xe7a21d, 0x31b599, 0xff2363, 0xa7e0ff, 0xb69aff, 0xdce67a, 0xba855a, 0xe3a6c2, 0xeff1f5];

/// From this position on, each round of the palette is a paler tint of the round before.
pub const FIRST_TINT: usize = 1_000_000;

impl Theme {
    /// The CSS colour of a series.
    pub fn css_color(self, position: Option<usize>) -> String {
        let RGBColor(red, green, blue) = self.series(position);
        format!("#{red:02x}{green:02x}{blue:02x}")
    }

    pub(super) fn series(self, position: Option<usize>) -> RGBColor {
        match position {
            Some(position @ FIRST_TINT..) => {
                let (own, back) = (self.series(Some(position % LIGHT.len())), self.background());
                let paleness = ((position - FIRST_TINT) / LIGHT.len()).min(3) as u32;
                let mix =
                    |own: u8, back: u8| ((u32::from(own) * (6 - paleness) + u32::from(back) * paleness) / 6) as u8;
                RGBColor(mix(own.0, back.0), mix(own.1, back.1), mix(own.2, back.2))
            }
            Some(position) => {
                // Each further round of the palette is blended with another of its colours.
                let at = |position: usize| self.pick(LIGHT[position % LIGHT.len()], DARK[position % DARK.len()]);
                let (own, other) = (at(position), at(position % LIGHT.len() + position / LIGHT.len() * 3));
                RGBColor(own.0.midpoint(other.0), own.1.midpoint(other.1), own.2.midpoint(other.2))
            }
            None => self.pick(0xb4bcc8, 0x566070),
        }
    }

    pub(super) fn text(self) -> RGBColor {
        self.pick(0x566070, 0x9aa5b5)
    }

    pub(super) fn title(self) -> RGBColor {
        self.pick(0x1a212c, 0xe4e8ef)
    }

    pub(super) fn background(self) -> RGBColor {
        self.pick(0xffffff, 0x171b22)
    }

    pub(super) fn grid(self) -> RGBColor {
        self.pick(0xe9ecf1, 0x262c36)
    }

    pub(super) fn axis(self) -> RGBColor {
        self.pick(0xb4bcc8, 0x4a5362)
    }

    fn pick(self, light: u32, dark: u32) -> RGBColor {
        let [_, red, green, blue] = if matches!(self, Theme::Light) { light } else { dark }.to_be_bytes();
        RGBColor(red, green, blue)
    }
}

/// Black or white, whichever reads better.
pub(super) fn text_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let lightness = 299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue);
    if lightness > 128_000 { RGBColor(0, 0, 0) } else { RGBColor(255, 255, 255) }
}
