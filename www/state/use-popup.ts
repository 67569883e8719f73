import { useRef } from "preact/hooks";
import { useListener } from "./use-listener";

/** For a `<details>` that closes on Escape, and on a press or the focus outside it. */
export function usePopup() {
  const popup = useRef<HTMLDetailsElement>(null);
  const closeIfOutside = ({ target }: Event) =>
    popup.current?.contains(target as Node) || popup.current?.removeAttribute("open");

  /** Closes the popup, and returns the focus to its summary. */
  function close() {
    popup.current?.removeAttribute("open");
    popup.current?.querySelector("summary")?.focus();
  }

  useListener("pointerdown", closeIfOutside);
  useListener("focusin", closeIfOutside);
  useListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    if (popup.current?.contains(event.target as Node)) close();
    else closeIfOutside(event);
  });
  return { popup, close };
}
