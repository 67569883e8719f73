import type { LaneWindow, Link, Query, Range, TableQuery } from "../wasm/tracedrop";
import type { Place } from "./place";

/** All that the user has chosen. */
export interface Selection {
  /** Empty for the trace's first section. */
  section: string;
  range: Range | null;
  choices: Record<string, string[]>;
  tables: Record<string, TableQuery>;
  /** Where a link or Back led. Each visit is a new object, so that following a link again scrolls again. */
  target: { block: string | null; place?: Place; finding?: string | undefined } | null;
}

/**
 * Changes the selection. Changes in a row that name the same `gesture`, such as the keys typed into one field, are one
 * step for Back and Forward.
 */
export type Select = (change: (selection: Selection) => Partial<Selection>, gesture?: string) => void;

/** The gesture of zooming and panning. */
export const MOVING = "moving";

export const NOTHING_CHOSEN: Selection = { section: "", range: null, choices: {}, tables: {}, target: null };

/** `finding` is the text of the finding whose evidence the link shows. */
export function following(link: Link, finding?: string) {
  return ({ section, range, choices, tables }: Selection): Selection => ({
    section: link.section || section,
    range: link.range ?? (link.clears_range ? null : range),
    choices: { ...choices, ...link.choices },
    tables: link.block ? { ...tables, [link.block]: { ...tables[link.block], filter: link.filter ?? "" } } : tables,
    target: { block: link.block, finding },
  });
}

const WIDTH_STEP = 400;

/** The width grows in steps, so that resizing the window seldom asks for new series. */
export function chartWidth(): number {
  return Math.ceil(window.innerWidth / WIDTH_STEP) * WIDTH_STEP;
}

/** Enough of a timeline's lanes for any usual window, until the timeline knows its height. */
export const FIRST_LANES: LaneWindow = { first: 0, count: 64 };

export function queryOf({ range, choices }: Selection, window = FIRST_LANES): Query {
  return { range, choices, width: chartWidth(), window };
}

/** Corrects some choices. A correction without values removes its choice. */
export function corrected(choices: Selection["choices"], corrections: Selection["choices"]): Selection["choices"] {
  const isKept = ([control]: [string, string[]]) => corrections[control]?.length !== 0;
  return Object.fromEntries(Object.entries({ ...choices, ...corrections }).filter(isKept));
}
