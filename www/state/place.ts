// Where the user was on the page, for Back to return to.

export interface Place {
  scrollY: number;
  /** How far each table was scrolled, by the id of its block. */
  scrolls: Record<string, number>;
  /** The block that held the focus, and the position of the focused element in it. */
  focus: [string, number] | undefined;
}

const FOCUSABLE = "button, input, select, summary, canvas";
const SCROLLER = "[data-scroller]";

export const blockNamed = (id: string) => document.querySelector(`[data-block="${CSS.escape(id)}"]`);

const idOf = (element: Element | null) => element?.closest<HTMLElement>("[data-block]")?.dataset.block;

export function placeNow(): Place {
  const [active, id] = [document.activeElement, idOf(document.activeElement)];
  const scrolls = Array.from(document.querySelectorAll(SCROLLER), (it) => [idOf(it), it.scrollTop]);
  const focusable = id === undefined ? [] : [...(blockNamed(id)?.querySelectorAll(FOCUSABLE) ?? [])];
  const focus: Place["focus"] = id !== undefined && active ? [id, focusable.indexOf(active)] : undefined;
  return { scrollY, scrolls: Object.fromEntries(scrolls), focus };
}

export function returnTo({ scrollY, scrolls, focus }: Place) {
  for (const [id, top] of Object.entries(scrolls)) blockNamed(id)?.querySelector(SCROLLER)?.scrollTo({ top });
  if (focus) blockNamed(focus[0])?.querySelectorAll<HTMLElement>(FOCUSABLE)[focus[1]]?.focus({ preventScroll: true });
  window.scrollTo({ top: scrollY });
}
