import type { Connection } from "../engine/connection";
import { following, type Select, type Selection } from "../state/selection";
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
  connection: Connection;
  onError(error: unknown): void;
}

export function Blocks({ blocks, selection, select, connection, onError }: Props) {
  function draw(block: BlockView) {
    switch (block.kind) {
      case "note":
        return <p class={`note ${block.tone}`}>{block.text}</p>;
      case "text":
        return <TextBlock block={block} />;
      case "chart":
        return (
          <ChartBlock
            chart={block}
            onRange={(range) => select(() => ({ range, target: null }))}
            onFollow={(link) => select(following(link))}
          />
        );
      case "control": {
        const choose = (id: string, values: string[]) =>
          select(({ choices }) => ({ choices: { ...choices, [id]: values } }));
        return <ControlBlock control={block} choices={selection.choices} onChoose={choose} />;
      }
      case "table": {
        if (block.layout === "figures") return <FiguresBlock table={block} />;
        const query = selection.tables[block.id] ?? {};
        const ask = (query: TableQuery) => select(({ tables }) => ({ tables: { ...tables, [block.id]: query } }));
        const rowsFrom = (first_row: number) =>
          connection
            .call((engine) => engine.rows(block.id, { ...query, first_row }))
            .catch((error) => void onError(error));
        return (
          <TableBlock
            table={block}
            query={query}
            onQuery={ask}
            rowsFrom={rowsFrom}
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
      <div key={id} class={`block ${block.kind}`} data-block={id}>
        {draw(block)}
      </div>
    );
  });
}
