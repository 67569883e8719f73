import { createContext } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Theme } from "../wasm/tracedrop";

export const ThemeContext = createContext<Theme>("light");

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (prefersDark.matches ? "dark" : "light");

/** The system's theme, until the user switches. */
export function useTheme(): [Theme, () => void] {
  const [theme, setTheme] = useState(systemTheme);
  useEffect(() => {
    const follow = () => setTheme(systemTheme());
    prefersDark.addEventListener("change", follow);
    return () => prefersDark.removeEventListener("change", follow);
  }, []);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  return [theme, () => setTheme(theme === "dark" ? "light" : "dark")];
}
