import { useContext, useState } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import type { Tab, View } from "../wasm/tracedrop";
import { CopyButton } from "./copy-button";

export function SectionList({
  view,
  current,
  areFindingsStale,
}: {
  view: View;
  current: string;
  areFindingsStale: boolean;
}) {
  const { select } = useContext(ReportContext);
  const [isUnfolded, setUnfolded] = useState(false);
  const minor = view.tabs.filter(({ is_minor }) => is_minor);
  const button = ({ id, title, badge }: Tab) => (
    <button
      key={id}
      type="button"
      aria-current={id === current ? "page" : undefined}
      onClick={() => select(() => ({ section: id, target: null }))}
    >
      {title} {badge !== null && <span class="badge">{badge}</span>}
    </button>
  );
  return (
    <nav aria-label="Sections">
      {view.tabs.filter(({ is_minor }) => !is_minor).map(button)}
      {minor.length > 0 && (
        <details
          open={isUnfolded || minor.some(({ id }) => id === current)}
          onToggle={(event) => setUnfolded(event.currentTarget.open)}
        >
          <summary>More</summary>
          {minor.map(button)}
        </details>
      )}
      {view.findings.length > 0 && (
        <CopyButton
          label="Copy findings"
          text={view.findings_markdown}
          disabled={areFindingsStale || view.are_findings_outdated}
        />
      )}
    </nav>
  );
}
