import { createPortal, type RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { saveNamedAfter } from "../client/save-and-copy";
import { tableSource } from "../client/table-source";
import { blockNamed, returnTo } from "../state/place";
import { ReportContext, type ReportState } from "../state/report-context";
import { following, MOVING } from "../state/selection";
import type { OpenTrace, TraceActions } from "../state/use-trace";
import { useView } from "../state/use-view";
import { moved } from "../state/zoom";
import type { Engine } from "../worker/engine-worker";
import { Overview } from "./overview";
import { SectionContent } from "./section-content";
import { SectionList } from "./section-list";
import { isTimeline } from "./timeline-section";
import { TraceTitle } from "./trace-title";

declare global {
  interface Window {
    tracedrop: { report(): Promise<unknown> };
  }
}

const NO_TRACE = { report: () => Promise.reject(new Error("No trace is open.")) };
window.tracedrop = NO_TRACE;

type ReportForm = Parameters<Engine["report"]>[3];

/** Saves the whole report as it is chosen and sorted now. */
export type SaveReport = (form: ReportForm, ending: string) => Promise<undefined>;

interface Props {
  opened: OpenTrace;
  actions: TraceActions;
  /** Whether the start page is shown instead. */
  isAway: boolean;
  /** The place in the header for the trace's name. */
  titleSlot: HTMLElement | null;
  saveReport: RefObject<SaveReport | null>;
}

export function Report({ opened, actions, isAway, titleSlot, saveReport }: Props) {
  const { connection } = opened;
  const section = useRef<HTMLElement>(null);
  const { view, shown, areFindingsStale, selection, select, showLanes } = useView(opened, actions);
  const current = view.tabs.some(({ id }) => id === selection.section) ? selection.section : view.section;
  const [duration, onError] = [view.overview?.x.max, (error: unknown) => actions.crash(connection, error)];
  const state: ReportState = {
    selection,
    select,
    duration,
    showLanes,
    follow: (link, finding) => select(following(link, finding)),
    setRange: (range) => select(() => ({ range, target: null })),
    move: (movement) => select(({ range }) => ({ range: moved(range, movement, duration ?? 0) }), MOVING),
    sourceOf: (id, hidden = []) => tableSource(connection, view.name, id, { ...selection.tables[id], hidden }, onError),
  };

  useLayoutEffect(() => {
    const { range, choices, tables } = selection;
    saveReport.current = async (form, ending) => {
      const text = await connection
        .call((engine) => engine.report({ range, choices }, current, tables, form))
        .catch(onError);
      return text ? void saveNamedAfter(view.name, `report.${ending}`, new Uint8Array(text)) : undefined;
    };
    const json = () => connection.call((engine) => engine.report({ range, choices }, "", {}, "json"));
    window.tracedrop = { report: async () => JSON.parse(new TextDecoder().decode(await json())) };
    return () => {
      window.tracedrop = NO_TRACE;
    };
  }, [selection, connection, view.name]);

  useEffect(() => actions.markPainted(), [connection]);

  // Scrolling after the paint would show the new section at the old position, and then move it under the pointer.
  useLayoutEffect(() => {
    const { block, place, finding } = shown.target ?? {};
    const evidence = block && finding ? blockNamed(block) : null;
    evidence?.toggleAttribute("data-is-evidence", true);
    if (place) returnTo(place);
    else if (block) scrollToBlock(block);
    else if (shown.target && shown.section === "detail") scrollToStart(section.current);
    return () => evidence?.removeAttribute("data-is-evidence");
  }, [shown.target]);

  // Following a link removes the link's section, and with it the focused element.
  useEffect(() => {
    if (shown.target && document.activeElement === document.body) section.current?.focus({ preventScroll: true });
  }, [view.section]);

  return (
    <main class={view.blocks.some(isTimeline) ? "report fills" : "report"} hidden={isAway}>
      <ReportContext.Provider value={state}>
        {titleSlot && !isAway && createPortal(<TraceTitle view={view} />, titleSlot)}
        {view.overview && <Overview chart={view.overview} rangeText={view.range_text} />}
        <SectionList view={view} current={current} areFindingsStale={areFindingsStale} />
        <section
          key={view.section}
          ref={section}
          tabIndex={-1}
          class="section"
          aria-busy={shown !== selection}
          aria-label={view.tabs.find(({ id }) => id === view.section)?.title}
        >
          <SectionContent view={view} areFindingsStale={areFindingsStale} />
        </section>
      </ReportContext.Provider>
    </main>
  );
}

/** The scroll is not animated, because any other scroll would cancel it. Charts are measured before the next frame. */
function scrollToBlock(id: string) {
  const scroll = () => blockNamed(id)?.scrollIntoView({ block: "nearest" });
  scroll();
  requestAnimationFrame(scroll);
}

/** On a narrow screen the header and the list of sections fill the window, so there the section itself is the start. */
function scrollToStart(section: HTMLElement | null) {
  if (matchMedia("(max-width: 760px)").matches) section?.scrollIntoView();
  else window.scrollTo({ top: 0 });
}
