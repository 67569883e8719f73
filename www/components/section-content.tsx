import type { BlockView, View } from "../wasm/tracedrop";
import { Blocks } from "./blocks";
import { Findings, FindingsLine, splitAfterVerdict } from "./findings";

/** A section's blocks, with as much of the findings as belongs in that section. */
export function SectionContent({ view, areFindingsStale: isStale }: { view: View; areFindingsStale: boolean }) {
  const { section, tabs, blocks, aside, findings } = view;
  if (section === "summary") {
    const [leading, others] = splitAfterVerdict(findings);
    return (
      <>
        <Blocks blocks={blocks.filter(({ kind }) => kind === "note")} />
        <Findings kind="verdict" findings={leading} isStale={isStale} />
        <Blocks blocks={blocks.filter(({ kind }) => kind === "chart")} />
        <Findings kind="also" findings={others} isStale={isStale} />
        <Blocks blocks={blocks.filter(({ kind }) => kind !== "chart" && kind !== "note")} />
      </>
    );
  }
  // A comparison has findings of its own, and a saved report may have no Summary.
  const first = tabs[0]?.id ?? section;
  const line = <FindingsLine findings={findings} isStale={isStale} home={tabs.some(isSummary) ? "summary" : first} />;
  if (blocks.some(isTimeline)) {
    return (
      <>
        <div class="tools">
          <Blocks blocks={blocks.filter((block) => !isTimeline(block))} />
          {line}
        </div>
        <div class="split">
          <Blocks blocks={blocks.filter(isTimeline)} />
          {aside.length > 0 && (
            <section class="aside" aria-label="Selection">
              <Blocks blocks={aside} />
            </section>
          )}
        </div>
      </>
    );
  }
  const isEmpty = blocks.every(
    (block) => block.kind === "control" || (block.kind === "table" && block.total_rows === 0),
  );
  return (
    <>
      {section === first ? <Findings kind="equals" findings={findings} isStale={isStale} /> : line}
      <Blocks blocks={blocks} />
      {isEmpty && <p class="note block">This section has nothing to show for the range and the choices in force.</p>}
    </>
  );
}

export const isTimeline = ({ kind }: BlockView) => kind === "timeline";

const isSummary = ({ id }: { id: string }) => id === "summary";
