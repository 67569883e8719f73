import { useEffect, useLayoutEffect } from "preact/hooks";
import { following } from "../state/selection";
import type { Opened } from "../state/use-trace";
import { type Reread, useView } from "../state/use-view";
import type { Range, View } from "../wasm/tracedrop";
import { Blocks } from "./blocks";
import { CopyFindings, Findings } from "./findings";
import { Overview } from "./overview";

declare global {
  interface Window {
    tracedrop: { report(): Promise<unknown> };
  }
}

const NO_TRACE = { report: () => Promise.reject(new Error("No trace is open.")) };
window.tracedrop = NO_TRACE;

interface Props {
  opened: Opened;
  reread: Reread;
  /** Told when the view is of another run. */
  onTitle(view: View): void;
  onError(error: unknown): void;
}

export function Report({ opened, reread, onTitle, onError }: Props) {
  const { connection } = opened;
  const { view, shown, areFindingsStale, selection, select } = useView(opened, reread, onError);
  const current = view.tabs.some(({ id }) => id === selection.section) ? selection.section : view.section;
  const setRange = (range: Range | null) => select(() => ({ range, target: null }));

  useLayoutEffect(() => {
    const { range, choices } = selection;
    const json = () => connection.call((engine) => engine.report({ range, choices }));
    window.tracedrop = { report: async () => JSON.parse(new TextDecoder().decode(await json())) };
    return () => {
      window.tracedrop = NO_TRACE;
    };
  }, [selection]);

  useEffect(() => {
    document.body.dataset.state = "ready";
  }, []);

  useEffect(() => {
    if (!shown.target) return;
    const { block } = shown.target;
    if (block)
      document
        .querySelector(`[data-block="${CSS.escape(block)}"]`)
        ?.scrollIntoView({ block: "nearest", behavior: "smooth" });
    else if (shown.section === "detail") window.scrollTo({ top: 0 });
  }, [shown.target]);

  useEffect(() => onTitle(view), [view.name]);

  return (
    <main class="report">
      <Findings findings={view.findings} isStale={areFindingsStale} onFollow={(link) => select(following(link))} />
      {view.overview && (
        <Overview chart={view.overview} range={selection.range} text={view.range_text} onRange={setRange} />
      )}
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
        {view.findings.length > 0 && <CopyFindings view={view} isStale={areFindingsStale} />}
      </nav>
      <section
        key={view.section}
        class="section"
        aria-busy={shown !== selection}
        aria-label={view.tabs.find(({ id }) => id === view.section)?.title}
      >
        <Blocks
          blocks={view.blocks}
          duration={view.overview?.x.max ?? 0}
          selection={selection}
          select={select}
          connection={connection}
          onError={onError}
        />
      </section>
    </main>
  );
}
