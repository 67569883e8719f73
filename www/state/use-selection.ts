// What the user has chosen, with each step in the browser's history.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { placeNow } from "./place";
import { corrected, MOVING, NOTHING_CHOSEN, type Select, type Selection } from "./selection";
import { selectionIn, urlOf } from "./url-hash";
import { useListener } from "./use-listener";
import type { LoadRequest } from "./use-trace";

const SETTLING_MS = 250;

interface Latest {
  selection: Selection;
  /** The choices that the address may hold. */
  linkChoices: Selection["choices"];
  gesture?: string | undefined;
  settling?: number;
}

export function useSelection(request: LoadRequest, setAway: (isAway: boolean) => void) {
  const { drop, selection: first } = request;
  const [state, setState] = useState({ selection: first, isMoving: false });
  const latest = useRef<Latest>({ selection: first, linkChoices: first.choices }).current;

  function record(how: "pushState" | "replaceState") {
    if (how === "pushState" && history.state?.drop === drop)
      history.replaceState({ ...history.state, place: placeNow() }, "");
    history[how]({ drop, selection: latest.selection }, "", urlOf(latest.selection, latest.linkChoices, request));
  }

  function show(selection: Selection, gesture?: string) {
    clearTimeout(latest.settling);
    Object.assign(latest, { selection, gesture });
    setState({ selection, isMoving: gesture === MOVING });
  }

  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    // A link has its own entry already. Any other trace gets a new entry, so that Back leads to the start page.
    record(first === NOTHING_CHOSEN ? "pushState" : "replaceState");
    return () => clearTimeout(latest.settling);
  }, []);

  // An entry from before a reload, or a link that was pasted, has only its address.
  useListener("popstate", ({ state }) => {
    const selection: Selection | undefined =
      state?.drop === drop ? state.selection : selectionIn(location.hash, request);
    setAway(!selection);
    if (!selection) return;
    show({ ...selection, target: state?.place ? { block: null, place: state.place } : null });
    if (state?.drop !== drop) history.replaceState({ drop, selection }, "");
  });

  const select: Select = (change, gesture) => {
    const goesOn = gesture !== undefined && gesture === latest.gesture;
    show({ ...latest.selection, ...change(latest.selection) }, gesture);
    // Browsers limit how often the history may change, so a movement is recorded once it stops.
    if (gesture === MOVING) latest.settling = window.setTimeout(() => select(() => ({})), SETTLING_MS);
    else record(goesOn ? "replaceState" : "pushState");
  };

  /** Takes in what the engine says about the choices of `answered`. That is no step of the user's. */
  function settle(answered: Selection, linkChoices: Selection["choices"], corrections: Selection["choices"]) {
    if (answered !== latest.selection || latest.gesture === MOVING || history.state?.drop !== drop) return;
    const isCorrected = Object.keys(corrections).length > 0;
    if (isCorrected) show({ ...answered, choices: corrected(answered.choices, corrections) }, latest.gesture);
    const hasChanged = JSON.stringify(linkChoices) !== JSON.stringify(latest.linkChoices);
    latest.linkChoices = linkChoices;
    if (isCorrected || hasChanged) record("replaceState");
  }

  return { ...state, select, settle };
}
