import type { TableSource } from "../client/table-source";
import { following, type Select, type Selection } from "../state/selection";
import type { Movement } from "../state/zoom";
import type { BlockView, TableQuery } from "../wasm/tracedrop";
import { ChartBlock } from "./chart-block";
import { ControlBlock } from "./control-block";
import { FiguresBlock } from "./figures-block";
import { TableBlock } from "./table-block";
import { TextBlock } from "./text-block";

interface Props {
  blocks: BlockView[];
  selection: Selection;
  select: Select;
  onMove(movement: Movement): void;
  sourceOf(id: string): TableSource;
}

export function Blocks({ blocks, selection, select, onMove, sourceOf }: Props) {
  function draw(block: BlockView) {
    switch (block.kind) {
      case "note":
        if (block.link) {
          const follow = following(block.link);
          return (
            <button type="button" onClick={() => select(follow)}>
              {block.text}
            </button>
          );
        }
        return <p class={`note ${block.tone}`}>{block.text}</p>;
      case "text":
        return <TextBlock block={block} />;
      case "chart":
        return (
          <ChartBlock
            chart={block}
            source={sourceOf(block.id)}
            onMove={onMove}
            onRange={(range) => select(() => ({ range, target: null }))}
            onFollow={(link) => select(following(link))}
          />
        );
      case "control": {
        const choose = (id: string, values: string[], isTyped = false) =>
          select(({ choices }) => ({ choices: { ...choices, [id]: values } }), isTyped ? id : undefined);
        return <ControlBlock control={block} choices={selection.choices} onChoose={choose} />;
      }
      case "table": {
        const [query, source] = [selection.tables[block.id] ?? {}, sourceOf(block.id)];
        if (block.layout === "figures") return <FiguresBlock table={block} source={source} />;
        const ask = (query: TableQuery, isTyped = false) =>
          select(({ tables }) => ({ tables: { ...tables, [block.id]: query } }), isTyped ? block.id : undefined);
        return (
          <TableBlock
            table={block}
            query={query}
            onQuery={ask}
            source={source}
            onFollow={(link) => select(following(link))}
          />
        );
      }
    }
  }

  // Empty tables are there for scripts.
  const shown = blocks.filter((block) => block.kind !== "table" || block.total_rows > 0);
  return shown.map((block) => {
    const id = block.kind === "note" ? block.text : block.id;
    return (
      <div key={id} class={`block ${block.kind === "note" && block.link ? "action" : block.kind}`} data-block={id}>
        {draw(block)}
      </div>
    );
  });
}
