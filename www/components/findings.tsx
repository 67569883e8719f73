import { useContext } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import type { Finding } from "../wasm/tracedrop";

export function Findings({ findings, isStale }: { findings: Finding[]; isStale: boolean }) {
  const { follow } = useContext(ReportContext);
  return (
    <ul class="findings" aria-label="Findings" aria-busy={isStale}>
      {findings.map(({ text, tone, link }) => (
        <li key={text}>
          <button type="button" class={tone} title="Show the evidence" onClick={() => follow(link)}>
            {text}
          </button>
        </li>
      ))}
    </ul>
  );
}
