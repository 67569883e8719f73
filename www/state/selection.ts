import type { Link, Query, Range, TableQuery } from "../wasm/tracedrop";

/** All that the user has chosen. */
export interface Selection {
  /** Empty for the trace's first section. */
  section: string;
  range: Range | null;
  choices: Record<string, string[]>;
  tables: Record<string, TableQuery>;
  /** The block that a link led to. Each visit is a new object, so that following a link again scrolls again. */
  target: { block: string | null } | null;
}

/**
 * Changes the selection. Changes in a row that name the same `gesture`, such as the keys typed into one field, are one
 * step for Back and Forward.
 */
export type Select = (change: (selection: Selection) => Partial<Selection>, gesture?: string) => void;

/** The gesture of zooming and panning. */
export const MOVING = "moving";

export const NOTHING_CHOSEN: Selection = { section: "", range: null, choices: {}, tables: {}, target: null };

export function following(link: Link) {
  return ({ section, range, choices, tables }: Selection): Selection => ({
    section: link.section || section,
    range: link.range ?? range,
    choices: { ...choices, ...link.choices },
    tables: link.block ? { ...tables, [link.block]: { ...tables[link.block], filter: link.filter ?? "" } } : tables,
    target: { block: link.block },
  });
}

const WIDTH_STEP = 400;

/** The width grows in steps, so that resizing the window seldom asks for new series. */
export function chartWidth(): number {
  return Math.ceil(window.innerWidth / WIDTH_STEP) * WIDTH_STEP;
}

export function queryOf({ range, choices }: Selection): Query {
  return { range, choices, width: chartWidth() };
}
