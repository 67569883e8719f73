import { useContext } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import type { BlockView, Note } from "../wasm/tracedrop";
import { ChartBlock } from "./chart-block";
import { ControlBlock } from "./control-block";
import { FiguresBlock } from "./figures-block";
import { TableBlock } from "./table-block";
import { TextBlock } from "./text-block";
import { TimelineBlock } from "./timeline-block";

export function Blocks({ blocks }: { blocks: BlockView[] }) {
  // Empty tables are there for scripts.
  const shown = blocks.filter((block) => block.kind !== "table" || block.total_rows > 0);
  return shown.map((block) => {
    const id = block.kind === "note" ? block.text : block.id;
    return (
      <div key={id} class={`block ${block.kind === "note" && block.link ? "action" : block.kind}`} data-block={id}>
        {contentOf(block)}
      </div>
    );
  });
}

function contentOf(block: BlockView) {
  switch (block.kind) {
    case "note":
      return <NoteBlock note={block} />;
    case "text":
      return <TextBlock block={block} />;
    case "chart":
      return <ChartBlock chart={block} />;
    case "timeline":
      return <TimelineBlock timeline={block} />;
    case "control":
      return <ControlBlock control={block} />;
    case "table":
      return block.layout === "figures" ? <FiguresBlock table={block} /> : <TableBlock table={block} />;
  }
}

function NoteBlock({ note: { text, tone, link } }: { note: Note }) {
  const { follow } = useContext(ReportContext);
  if (!link) return <p class={`note ${tone}`}>{text}</p>;
  return (
    <button type="button" onClick={() => follow(link)}>
      {text}
    </button>
  );
}
