import type { Connection } from "../engine/connection";
import { following, MOVING, type Select, type Selection } from "../state/selection";
import { moved } from "../state/zoom";
import type { BlockView, TableQuery } from "../wasm/tracedrop";
import { ChartBlock } from "./chart-block";
import { ControlBlock } from "./control-block";
import type { Exported } from "./export-menu";
import { FiguresBlock } from "./figures-block";
import { TableBlock } from "./table-block";
import { TextBlock } from "./text-block";

interface Props {
  blocks: BlockView[];
  /** The trace's, in nanoseconds. */
  duration: number;
  selection: Selection;
  select: Select;
  connection: Connection;
  onError(error: unknown): void;
}

export function Blocks({ blocks, duration, selection, select, connection, onError }: Props) {
  const exporting =
    (id: string): Exported =>
    (form, mostRows) =>
      connection
        .call((engine) => engine.exported(id, selection.tables[id] ?? {}, form, mostRows))
        .catch((error) => void onError(error));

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
            exported={exporting(block.id)}
            onMove={(movement) => select(({ range }) => ({ range: moved(range, movement, duration) }), MOVING)}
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
        const query = selection.tables[block.id] ?? {};
        if (block.layout === "figures") return <FiguresBlock table={block} exported={exporting(block.id)} />;
        const ask = (query: TableQuery, isTyped = false) =>
          select(({ tables }) => ({ tables: { ...tables, [block.id]: query } }), isTyped ? block.id : undefined);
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
            exported={exporting(block.id)}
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
