import type { Finding, Link } from "../wasm/tracedrop";

export function Findings({ findings, onFollow }: { findings: Finding[]; onFollow(link: Link): void }) {
  return (
    <ul class="findings" aria-label="Findings">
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
