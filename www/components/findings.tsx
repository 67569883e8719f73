import { useEffect, useState } from "preact/hooks";
import { copy } from "../client/save-and-copy";
import type { Finding, Link, View } from "../wasm/tracedrop";

export function Findings({
  findings,
  isStale,
  onFollow,
}: {
  findings: Finding[];
  isStale: boolean;
  onFollow(link: Link): void;
}) {
  return (
    <ul class="findings" aria-label="Findings" aria-busy={isStale}>
      {findings.map(({ text, tone, link }) => (
        <li key={text}>
          <button type="button" class={tone} title="Show the evidence" onClick={() => onFollow(link)}>
            {text}
          </button>
        </li>
      ))}
    </ul>
  );
}

export function CopyFindings({ view: { findings_markdown }, isStale }: { view: View; isStale: boolean }) {
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => setOutcome(undefined), [findings_markdown]);
  return (
    <button type="button" class="aside" disabled={isStale} onClick={() => copy(findings_markdown).then(setOutcome)}>
      {outcome ?? "Copy findings"}
    </button>
  );
}
