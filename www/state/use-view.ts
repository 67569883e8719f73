// Keeps the view in step with the selection.

import { useEffect, useState } from "preact/hooks";
import { chartWidth, queryOf } from "./selection";
import { useLatest } from "./use-latest";
import { useSelection } from "./use-selection";
import type { Opened, Order } from "./use-trace";

/** Reads files again. Cancelling goes back to `earlier`. */
export type Reread = (order: Order, earlier: Opened) => void;

export function useView(opened: Opened, reread: Reread, onError: (error: unknown) => void) {
  const { connection, firstView } = opened;
  const { selection, isMoving, select } = useSelection(opened);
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
    runLatest(async () => {
      const { section, tables } = selection;
      const view = await connection
        .call((engine) => engine.view(queryOf(selection), section, tables, isMoving))
        .catch(onError);
      if (view?.needs_reading)
        reread({ ...opened, selection }, { ...opened, selection: shown.selection, firstView: shown.view });
      else if (view) setShown({ view, selection, width });
    });
  }, [selection, width]);

  return { view: shown.view, shown: shown.selection, selection, select };
}
