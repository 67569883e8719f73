// Keeps the view in step with the selection.

import { useEffect, useState } from "preact/hooks";
import { chartWidth, queryOf } from "./selection";
import { useLatestTask } from "./use-latest-task";
import { useListener } from "./use-listener";
import { useSelection } from "./use-selection";
import type { LoadRequest, OpenTrace } from "./use-trace";

/** Reads files again. Cancelling goes back to `earlier`. */
export type Reread = (order: LoadRequest, earlier: OpenTrace) => void;

export function useView(opened: OpenTrace, reread: Reread, onError: (error: unknown) => void) {
  const { connection, firstView } = opened;
  const { selection, isMoving, select } = useSelection(opened);
  const [width, setWidth] = useState(chartWidth);
  const [shown, setShown] = useState({ view: firstView, selection, width, skipFindings: false });
  const runLatest = useLatestTask();

  useListener("resize", () => setWidth(chartWidth()));

  useEffect(() => {
    if (shown.selection === selection && shown.width === width) return;
    runLatest(async () => {
      const { section, tables } = selection;
      const ask = (skipFindings: boolean) =>
        connection.call((engine) => engine.view(queryOf(selection), section, tables, skipFindings)).catch(onError);
      // A new range shows its section first, since the findings take passes of their own.
      const skipFindings = isMoving || selection.range !== shown.selection.range;
      const view = await ask(skipFindings);
      if (view?.needs_reading)
        return reread({ ...opened, selection }, { ...opened, selection: shown.selection, firstView: shown.view });
      if (view) setShown({ view, selection, width, skipFindings });
      const whole = skipFindings && !isMoving && (await ask(false));
      if (view && whole) setShown({ view: { ...whole, blocks: view.blocks }, selection, width, skipFindings: false });
    });
  }, [selection, width]);

  return { view: shown.view, shown: shown.selection, areFindingsStale: shown.skipFindings, selection, select };
}
