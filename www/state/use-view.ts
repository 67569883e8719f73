// Keeps the view in step with the selection.

import { useEffect, useState } from "preact/hooks";
import type { Connection } from "../engine/connection";
import type { View } from "../wasm/tracedrop";
import { NOTHING_CHOSEN, type Select } from "./selection";
import { useLatest } from "./use-latest";

const WIDTH_STEP = 400;

/** In steps, so that resizing the window seldom asks for new series. */
export function chartWidth(): number {
  return Math.ceil(window.innerWidth / WIDTH_STEP) * WIDTH_STEP;
}

export function useView(connection: Connection, firstView: View, onError: (error: unknown) => void) {
  const [selection, setSelection] = useState(NOTHING_CHOSEN);
  const [width, setWidth] = useState(chartWidth);
  const [shown, setShown] = useState({ view: firstView, selection, width });
  const runLatest = useLatest();

  useEffect(() => {
    const measure = () => setWidth(chartWidth());
    window.addEventListener("resize", measure);
    return () => window.removeEventListener("resize", measure);
  }, []);

  useEffect(() => {
    if (shown.selection === selection && shown.width === width) return;
    const { range, choices, section, tables } = selection;
    const request = () => connection.call((engine) => engine.view({ range, choices, width }, section, tables));
    runLatest(() => request().then((view) => setShown({ view, selection, width }), onError));
  }, [selection, width]);

  const select: Select = (change) => setSelection((selection) => ({ ...selection, ...change(selection) }));
  return { view: shown.view, shown: shown.selection, selection, select };
}
