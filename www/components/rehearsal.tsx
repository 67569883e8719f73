import { render } from "preact";
import type { Connection } from "../engine/connection";
import { NOTHING_CHOSEN } from "../state/selection";
import { tableSource } from "../state/tables";
import type { View } from "../wasm/tracedrop";
import { Blocks } from "./blocks";
import { Findings } from "./findings";
import { Loading } from "./loading";
import { Overview } from "./overview";

const ignore = () => {};

/** Lays a view out and drops it unpainted. The first real one then finds its code compiled and its fonts loaded. */
export function rehearseView({ findings, overview, blocks }: View, connection: Connection) {
  const source = tableSource(connection, "", "", {}, ignore);
  const stage = document.body.appendChild(document.createElement("div"));
  render(
    <main class="report">
      <Loading progress={{ name: "", bytes: 1, totalBytes: 2, seconds: 1 }} onCancel={ignore} />
      <Findings findings={findings} isStale={false} onFollow={ignore} />
      {overview && (
        <Overview chart={overview} source={source} range={null} text={null} onRange={ignore} onMove={ignore} />
      )}
      <section class="section">
        <Blocks blocks={blocks} selection={NOTHING_CHOSEN} select={ignore} onMove={ignore} sourceOf={() => source} />
      </section>
    </main>,
    stage,
  );
  stage.getBoundingClientRect();
  render(null, stage);
  stage.remove();
}
