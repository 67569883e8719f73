import { useEffect, useRef } from "preact/hooks";

/** For a `<details>` that closes on Escape, and on a press or the focus outside it. */
export function usePopup() {
  const details = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    const listeners = new AbortController();
    const close = () => details.current?.removeAttribute("open");
    const closeIfOutside = ({ target }: Event) => details.current?.contains(target as Node) || close();
    const closeOnEscape = ({ key, target }: KeyboardEvent) => {
      if (key !== "Escape") return;
      if (details.current?.contains(target as Node)) details.current.querySelector("summary")?.focus();
      close();
    };
    window.addEventListener("pointerdown", closeIfOutside, listeners);
    window.addEventListener("focusin", closeIfOutside, listeners);
    window.addEventListener("keydown", closeOnEscape, listeners);
    return () => listeners.abort();
  }, []);
  return details;
}
