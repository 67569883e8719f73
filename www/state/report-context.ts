import { createContext } from "preact";
import type { TableSource } from "../client/table-source";
import type { LaneWindow, Link, Range } from "../wasm/tracedrop";
import { NOTHING_CHOSEN, type Select, type Selection } from "./selection";
import type { Movement } from "./zoom";

/** What the user has chosen in the open report, and the ways to change it. */
export interface ReportState {
  selection: Selection;
  select: Select;
  follow(link: Link, finding?: string): void;
  setRange(range: Range | null): void;
  move(movement: Movement): void;
  /** The length of the trace in nanoseconds, if it is known. */
  duration: number | undefined;
  showLanes(lanes: LaneWindow): void;
  /** `hidden` names the series that a chart leaves out. */
  sourceOf(blockId: string, hidden?: string[]): TableSource;
}

const ignore = async () => undefined;

/** The default does nothing. It serves the warm-up, which lays blocks out without a report. */
export const ReportContext = createContext<ReportState>({
  selection: NOTHING_CHOSEN,
  select: ignore,
  follow: ignore,
  setRange: ignore,
  move: ignore,
  duration: undefined,
  showLanes: ignore,
  sourceOf: () => ({ rows: ignore, exportTable: ignore, save: ignore }),
});
