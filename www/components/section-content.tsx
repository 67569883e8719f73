import type { View } from "../wasm/tracedrop";
import { Blocks } from "./blocks";
import { Findings, FindingsLine, splitAfterVerdict } from "./findings";

/** A section's blocks, with as much of the findings as belongs in that section. */
export function SectionContent({ view, areFindingsStale: isStale }: { view: View; areFindingsStale: boolean }) {
  const { section, tabs, blocks, findings } = view;
  if (section === "summary") {
    const [leading, others] = splitAfterVerdict(findings);
    return (
      <>
        <Findings kind="verdict" findings={leading} isStale={isStale} />
        <Blocks blocks={blocks.filter(({ kind }) => kind === "chart")} />
        <Findings kind="also" findings={others} isStale={isStale} />
        <Blocks blocks={blocks.filter(({ kind }) => kind !== "chart")} />
      </>
    );
  }
  // A comparison has findings of its own, and a saved report may have no Summary.
  const first = tabs[0]?.id ?? section;
  return (
    <>
      {section === first ? (
        <Findings kind="equals" findings={findings} isStale={isStale} />
      ) : (
        <FindingsLine findings={findings} isStale={isStale} home={tabs.some(isSummary) ? "summary" : first} />
      )}
      <Blocks blocks={blocks} />
    </>
  );
}

const isSummary = ({ id }: { id: string }) => id === "summary";
