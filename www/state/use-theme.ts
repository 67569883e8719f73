import { createContext } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Theme } from "../wasm/tracedrop";
import { useListener } from "./use-listener";

export const ThemeContext = createContext<Theme>("light");

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (prefersDark.matches ? "dark" : "light");

/** The system's theme, until the user switches. Paper is white, so printing is light. */
export function useTheme(): [Theme, () => void] {
  const [chosen, setChosen] = useState(systemTheme);
  const [isPrinting, setIsPrinting] = useState(false);
  const theme = isPrinting ? "light" : chosen;
  useEffect(() => {
    prefersDark.onchange = () => matchMedia("print").matches || setChosen(systemTheme());
  }, []);
  useListener("beforeprint", () => setIsPrinting(true));
  useListener("afterprint", () => setIsPrinting(false));
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  return [theme, () => setChosen(theme === "dark" ? "light" : "dark")];
}
