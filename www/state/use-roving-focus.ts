// Makes a grid of buttons one stop for the Tab key. The arrow keys move within it.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const STEPS: Record<string, [number, number]> = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
};

/** `rows` is the selector of the rows. An arrow past the first or the last row is left to scroll. */
export function useRovingFocus(container: RefObject<HTMLElement | null>, rows: string) {
  const stop = useRef<HTMLElement | null>(null);
  const grid = () =>
    Array.from(container.current?.querySelectorAll(rows) ?? [], (row) => [...row.querySelectorAll("button")]).filter(
      (buttons) => buttons.length > 0,
    );

  function keepOneStop() {
    const buttons = grid().flat();
    const current = buttons.find((button) => button === stop.current) ?? buttons[0];
    for (const button of buttons) button.tabIndex = button === current ? 0 : -1;
  }
  useLayoutEffect(keepOneStop);

  return {
    onFocusIn({ target }: FocusEvent) {
      if (target instanceof HTMLButtonElement) stop.current = target;
      keepOneStop();
    },
    onKeyDown(event: KeyboardEvent) {
      const [all, [down, right] = []] = [grid(), STEPS[event.key]];
      const row = all.findIndex((buttons) => buttons.some((button) => button === event.target));
      const buttons = down === undefined || event.altKey || row < 0 ? undefined : all[row + down];
      if (!buttons) return;
      event.preventDefault();
      const column = (all[row] ?? []).indexOf(event.target as HTMLButtonElement) + (right ?? 0);
      buttons[Math.min(Math.max(column, 0), buttons.length - 1)]?.focus();
    },
  };
}
