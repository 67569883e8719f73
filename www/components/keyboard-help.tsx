import { useRef } from "preact/hooks";
import { useListener } from "../state/use-listener";
import { Heading } from "./heading";

const KEYS = [
  ["Tab, Shift+Tab", "Go to the next or the previous control, table or chart"],
  ["Enter, Space", "Press the focused button"],
  ["Arrows", "In a table or among the names of tracks: go to the next button"],
  ["Page Up, Page Down", "In a table or on the timeline: scroll"],
  ["Arrows", "On a chart: move the pointer, and show its values"],
  ["Shift+Arrows", "On a chart: mark a range. On the timeline: mark an area"],
  ["Enter", "On a chart: choose what is marked, or open the bar under the pointer"],
  ["W, S", "On a chart: zoom in, zoom out"],
  ["A, D", "On a chart: go earlier, go later"],
  ["Escape", "Close a menu or this list"],
  ["?", "Show this list"],
];

export function KeyboardHelp() {
  const dialog = useRef<HTMLDialogElement>(null);
  const show = () => dialog.current?.open || dialog.current?.showModal();

  useListener("keydown", ({ key, target }) => key === "?" && !(target instanceof HTMLInputElement) && show());

  return (
    <>
      <button type="button" aria-label="List of keys" title="List of keys" onClick={show}>
        ?
      </button>
      <dialog ref={dialog} aria-label="Keys">
        <Heading title="Keys">
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </Heading>
        <dl class="glossary">
          {KEYS.flatMap(([keys, effect]) => [<dt key={keys}>{keys}</dt>, <dd key={effect}>{effect}</dd>])}
        </dl>
      </dialog>
    </>
  );
}
