// Keeps the view in step with the selection.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { LaneWindow, View } from "../wasm/tracedrop";
import { chartWidth, FIRST_LANES, queryOf } from "./selection";
import { useLatestTask } from "./use-latest-task";
import { useListener } from "./use-listener";
import { useSelection } from "./use-selection";
import type { OpenTrace, TraceActions } from "./use-trace";

/** Keeps the earlier overview if nothing in it has changed, so that it is not drawn again. */
function withOverviewOf(earlier: View, view: View): View {
  return JSON.stringify(earlier.overview) === JSON.stringify(view.overview)
    ? { ...view, overview: earlier.overview }
    : view;
}

export function useView(opened: OpenTrace, { read, cancel, crash, setAway }: TraceActions) {
  const { connection, firstView } = opened;
  const { selection, isMoving, select, settle } = useSelection(opened, setAway);
  const [width, setWidth] = useState(chartWidth);
  const [lanes, setLanes] = useState(FIRST_LANES);
  const asked = { connection, selection, width, lanes };
  const [shown, setShown] = useState({ ...asked, view: firstView, skipFindings: false });
  const isRereading = useRef(false);
  const rereads = useRef(0);
  const runLatest = useLatestTask();

  useListener("resize", () => setWidth(chartWidth()));

  async function reread() {
    isRereading.current = true;
    const number = ++rereads.current;
    const outcome = await read({ ...opened, selection });
    // If the user has cancelled, or the files could not be read, the choice that needed them is taken back.
    if (outcome === "stopped" && isRereading.current) select(() => shown.selection);
    if (rereads.current === number) isRereading.current = false;
  }

  useLayoutEffect(() => {
    if (Object.entries(asked).every(([key, value]) => Reflect.get(shown, key) === value)) return;
    runLatest(async () => {
      const ask = (skipFindings: boolean) =>
        connection
          .call((engine) => engine.view(queryOf(selection, lanes), selection.section, selection.tables, skipFindings))
          .catch((error) => crash(connection, error));
      const show = (view: View, skipFindings: boolean) =>
        setShown((earlier) => ({ ...asked, view: withOverviewOf(earlier.view, view), skipFindings }));
      // A new range shows its section first, since the findings take passes of their own.
      const skipFindings = isMoving || selection.range !== shown.selection.range;
      const view = await ask(skipFindings);
      if (!view) return;
      if (view.needs_reading) return void reread();
      if (isRereading.current) stopRereading();
      show(view, skipFindings);
      const whole = skipFindings && !isMoving && (await ask(false));
      if (whole) show({ ...whole, blocks: view.blocks }, false);
    });
  }, Object.values(asked));

  function stopRereading() {
    isRereading.current = false;
    cancel();
  }

  useLayoutEffect(() => settle(shown.selection, shown.view.link_choices, shown.view.settled), [shown]);

  const showLanes = (wanted: LaneWindow) =>
    setLanes((known) => (known.first === wanted.first && known.count === wanted.count ? known : wanted));

  return {
    view: shown.view,
    shown: shown.selection,
    areFindingsStale: shown.skipFindings,
    selection,
    select,
    showLanes,
  };
}
