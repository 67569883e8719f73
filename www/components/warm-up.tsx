import { render } from "preact";
import type { View } from "../wasm/tracedrop";
import { Blocks } from "./blocks";
import { Findings } from "./findings";
import { Loading } from "./loading";
import { Overview } from "./overview";

/**
 * Lays a view out and drops it unpainted, so that the first real view finds its code compiled and its fonts loaded.
 * Each part gets its own task, to keep the page responsive.
 */
export async function warmUpView({ findings, overview, blocks }: View) {
  const parts = [
    <Loading
      key=""
      progress={{ name: "", bytes: 1, totalBytes: 2, seconds: 1 }}
      isOverReport={false}
      onCancel={() => {}}
    />,
    <Findings key="" kind="verdict" findings={findings} isStale={false} />,
    overview && <Overview key="" chart={overview} rangeText={null} />,
    ...blocks.map((block) => <Blocks key="" blocks={[block]} />),
  ];
  for (const part of parts) {
    await new Promise((resolve) => setTimeout(resolve));
    if (document.body.dataset.state !== "idle") return;
    const stage = document.body.appendChild(document.createElement("div"));
    render(<div class="report">{part}</div>, stage);
    // A chart is drawn in a second rendering, once its width is known. Nothing is painted between microtasks.
    await Promise.resolve();
    stage.getBoundingClientRect();
    render(null, stage);
    stage.remove();
  }
}
