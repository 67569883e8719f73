import { useEffect, useLayoutEffect } from "preact/hooks";
import { following } from "../state/selection";
import type { Opened } from "../state/use-trace";
import { type Reread, useView } from "../state/use-view";
import type { Range } from "../wasm/tracedrop";
import { Blocks } from "./blocks";
import { Findings } from "./findings";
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
  onError(error: unknown): void;
}

export function Report({ opened, reread, onError }: Props) {
  const { connection } = opened;
  const { view, shown, selection, select } = useView(opened, reread, onError);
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
    const block = shown.target && document.querySelector(`[data-block="${CSS.escape(shown.target.block)}"]`);
    block?.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }, [shown.target]);

  return (
    <main class="report">
      <Findings findings={view.findings} onFollow={(link) => select(following(link))} />
      {view.overview && (
        <Overview chart={view.overview} range={selection.range} text={view.range_text} onRange={setRange} />
      )}
      <nav aria-label="Sections">
        {view.tabs.map(({ id, title, badge }) => (
          <button
            key={id}
            type="button"
            aria-current={id === (selection.section || view.section) ? "page" : undefined}
            onClick={() => select(() => ({ section: id, target: null }))}
          >
            {title} {badge !== null && <span class="badge">{badge}</span>}
          </button>
        ))}
      </nav>
      <section
        key={view.section}
        class="section"
        aria-busy={shown !== selection}
        aria-label={view.tabs.find(({ id }) => id === view.section)?.title}
      >
        <Blocks blocks={view.blocks} selection={selection} select={select} connection={connection} onError={onError} />
      </section>
    </main>
  );
}
