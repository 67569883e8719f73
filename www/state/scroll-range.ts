/** Browsers cap an element's height, so past this a pixel scrolls more than a pixel's worth of rows. */
const MAX_SCROLL_PIXELS = 8_000_000;

/** How far a list of rows can scroll, and the first row in view at `scrollTop`. */
export function scrollRange(rowsOutOfView: number, rowPixels: number, scrollTop: number) {
  const scrollPixels = Math.min(rowsOutOfView * rowPixels, MAX_SCROLL_PIXELS);
  return { scrollPixels, first: Math.round(Math.min(scrollTop / (scrollPixels || 1), 1) * rowsOutOfView) };
}
