import { render } from "preact";
import type { Connection } from "../client/connection";
import { tableSource } from "../client/table-source";
import { NOTHING_CHOSEN } from "../state/selection";
import type { View } from "../wasm/tracedrop";
import { Blocks } from "./blocks";
import { Findings } from "./findings";
import { Loading } from "./loading";
import { Overview } from "./overview";

const ignore = () => {};

/**
 * Lays a view out and drops it unpainted, so that the first real view finds its code compiled and its fonts loaded.
 * Each part gets its own task, to keep the page responsive.
 */
export async function warmUpView({ findings, overview, blocks }: View, connection: Connection) {
  const source = tableSource(connection, "", "", {}, ignore);
  const parts = [
    <Loading key="" progress={{ name: "", bytes: 1, totalBytes: 2, seconds: 1 }} onCancel={ignore} />,
    <Findings key="" findings={findings} isStale={false} onFollow={ignore} />,
    overview && (
      <Overview key="" chart={overview} source={source} range={null} text={null} onRange={ignore} onMove={ignore} />
    ),
    ...blocks.map((block) => (
      <Blocks
        key=""
        blocks={[block]}
        selection={NOTHING_CHOSEN}
        select={ignore}
        onMove={ignore}
        sourceOf={() => source}
      />
    )),
  ];
  for (const part of parts) {
    await new Promise((resolve) => setTimeout(resolve));
    if (document.body.dataset.state !== "idle") return;
    const stage = document.body.appendChild(document.createElement("div"));
    render(<div class="report">{part}</div>, stage);
    stage.getBoundingClientRect();
    render(null, stage);
    stage.remove();
  }
}
