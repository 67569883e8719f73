// What the user has chosen, with each step in the browser's history.

import { useEffect, useRef, useState } from "preact/hooks";
import { MOVING, type Select, type Selection } from "./selection";
import { totalSize, urlOf } from "./url-hash";
import { useListener } from "./use-listener";
import type { LoadRequest } from "./use-trace";

const SETTLING_MS = 250;

export function useSelection({ drop, files, selection: first }: LoadRequest) {
  const [state, setState] = useState({ selection: first, isMoving: false });
  const latest = useRef<{ selection: Selection; gesture?: string | undefined; settling?: number }>({
    selection: first,
  }).current;

  const record = (how: "pushState" | "replaceState") =>
    history[how]({ drop, selection: latest.selection }, "", urlOf(latest.selection, totalSize(files)));

  function show(selection: Selection, gesture?: string) {
    clearTimeout(latest.settling);
    Object.assign(latest, { selection, gesture });
    setState({ selection, isMoving: gesture === MOVING });
  }

  useEffect(() => {
    record("replaceState");
    return () => clearTimeout(latest.settling);
  }, []);
  useListener("popstate", ({ state }) => state?.drop === drop && show(state.selection));

  const select: Select = (change, gesture) => {
    const goesOn = gesture !== undefined && gesture === latest.gesture;
    show({ ...latest.selection, ...change(latest.selection) }, gesture);
    // Browsers limit how often the history may change, so a movement is recorded once it stops.
    if (gesture === MOVING) latest.settling = window.setTimeout(() => select(() => ({})), SETTLING_MS);
    else record(goesOn ? "replaceState" : "pushState");
  };

  return { ...state, select };
}
