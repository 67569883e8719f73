import { createContext } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Theme } from "../wasm/tracedrop";

export const ThemeContext = createContext<Theme>("light");

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (prefersDark.matches ? "dark" : "light");

/** The system's theme, until the user switches. Paper is white, so printing is light. */
export function useTheme(): [Theme, () => void] {
  const [chosen, setChosen] = useState(systemTheme);
  const [isPrinting, setIsPrinting] = useState(false);
  const theme = isPrinting ? "light" : chosen;
  useEffect(() => {
    const listeners = new AbortController();
    prefersDark.addEventListener("change", () => matchMedia("print").matches || setChosen(systemTheme()), listeners);
    window.addEventListener("beforeprint", () => setIsPrinting(true), listeners);
    window.addEventListener("afterprint", () => setIsPrinting(false), listeners);
    return () => listeners.abort();
  }, []);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  return [theme, () => setChosen(theme === "dark" ? "light" : "dark")];
}
