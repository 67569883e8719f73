import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { tableSource } from "../client/table-source";
import { ReportContext, type ReportState } from "../state/report-context";
import { following, MOVING } from "../state/selection";
import type { OpenTrace } from "../state/use-trace";
import { type Reread, useView } from "../state/use-view";
import { moved } from "../state/zoom";
import type { View } from "../wasm/tracedrop";
import type { Engine } from "../worker/engine-worker";
import { CopyButton } from "./copy-button";
import { Overview } from "./overview";
import { SectionContent } from "./section-content";

declare global {
  interface Window {
    tracedrop: { report(): Promise<unknown> };
  }
}

const NO_TRACE = { report: () => Promise.reject(new Error("No trace is open.")) };
window.tracedrop = NO_TRACE;

export type ReportForm = Parameters<Engine["report"]>[2];

/** The whole report as it is chosen now, in UTF-8. */
export type WriteReport = (form: ReportForm) => Promise<Uint8Array>;

interface Props {
  writeReport: RefObject<WriteReport | null>;
  opened: OpenTrace;
  reread: Reread;
  /** Called when the view shows another run. */
  onTitle(view: View): void;
  onError(error: unknown): void;
}

export function Report({ writeReport, opened, reread, onTitle, onError }: Props) {
  const { connection } = opened;
  const section = useRef<HTMLElement>(null);
  const { view, shown, areFindingsStale, selection, select } = useView(opened, reread, onError);
  const current = view.tabs.some(({ id }) => id === selection.section) ? selection.section : view.section;
  const state: ReportState = {
    selection,
    select,
    follow: (link) => select(following(link)),
    setRange: (range) => select(() => ({ range, target: null })),
    move: (movement) => select(({ range }) => ({ range: moved(range, movement, view.overview?.x.max ?? 0) }), MOVING),
    sourceOf: (id) => tableSource(connection, view.name, id, selection.tables[id] ?? {}, onError),
  };

  useLayoutEffect(() => {
    const { range, choices } = selection;
    const report = (section: string, form: ReportForm) =>
      connection.call((engine) => engine.report({ range, choices }, section, form));
    writeReport.current = (form) => report(current, form);
    window.tracedrop = { report: async () => JSON.parse(new TextDecoder().decode(await report("", "json"))) };
    return () => {
      window.tracedrop = NO_TRACE;
    };
  }, [selection]);

  useEffect(() => {
    document.body.dataset.state = "ready";
  }, []);

  // Scrolling after the paint would show the new section at the old position, and then move it under the pointer.
  useLayoutEffect(() => {
    if (!shown.target) return;
    const { block } = shown.target;
    if (block)
      document
        .querySelector(`[data-block="${CSS.escape(block)}"]`)
        ?.scrollIntoView({ block: "nearest", behavior: "smooth" });
    else if (shown.section === "detail") window.scrollTo({ top: 0 });
  }, [shown.target]);

  // Following a link removes the link's section, and with it the focused element.
  useEffect(() => {
    if (shown.target && document.activeElement === document.body) section.current?.focus({ preventScroll: true });
  }, [view.section]);

  useEffect(() => onTitle(view), [view.name]);

  return (
    <main class="report">
      <ReportContext.Provider value={state}>
        {view.overview && <Overview chart={view.overview} rangeText={view.range_text} />}
        <nav aria-label="Sections">
          {view.tabs.map(({ id, title, badge }) => (
            <button
              key={id}
              type="button"
              aria-current={id === current ? "page" : undefined}
              onClick={() => select(() => ({ section: id, target: null }))}
            >
              {title} {badge !== null && <span class="badge">{badge}</span>}
            </button>
          ))}
          {view.findings.length > 0 && (
            <CopyButton label="Copy findings" text={view.findings_markdown} disabled={areFindingsStale} />
          )}
        </nav>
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
