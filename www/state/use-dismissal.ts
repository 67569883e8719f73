import { useEffect, useRef } from "preact/hooks";

/** For a `<details>` that closes on Escape, and on a press outside it. */
export function useDismissal() {
  const details = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    const listeners = new AbortController();
    const close = () => details.current?.removeAttribute("open");
    window.addEventListener(
      "pointerdown",
      ({ target }) => details.current?.contains(target as Node) || close(),
      listeners,
    );
    window.addEventListener("keydown", ({ key }) => key === "Escape" && close(), listeners);
    return () => listeners.abort();
  }, []);
  return details;
}
