import type { View } from "../wasm/tracedrop";
import { Blocks } from "./blocks";
import { Findings, FindingsLine, splitAfterVerdict } from "./findings";
import { isTimeline, TimelineSection } from "./timeline-section";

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
  // Other sections get new findings in a moment, but a timeline never waits for them.
  const isOutdated = view.are_findings_outdated && blocks.some(isTimeline);
  const line = (
    <FindingsLine
      findings={findings}
      isStale={isStale}
      isOutdated={isOutdated}
      home={tabs.some(isSummary) ? "summary" : first}
    />
  );
  if (blocks.some(isTimeline)) return <TimelineSection blocks={blocks} aside={aside} findingsLine={line} />;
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

const isSummary = ({ id }: { id: string }) => id === "summary";
