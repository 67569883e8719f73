import { useContext } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import type { Finding } from "../wasm/tracedrop";

interface Props {
  findings: Finding[];
  isStale: boolean;
}

/** Splits the findings after the verdict. Findings about missing data come before the verdict. */
export function splitAfterVerdict(findings: Finding[]): [Finding[], Finding[]] {
  const verdict = findings.findIndex(({ rule }) => !rule?.startsWith("data."));
  const count = verdict < 0 ? findings.length : verdict + 1;
  return [findings.slice(0, count), findings.slice(count)];
}

/** Each finding with its title, its evidence and its next step. The last finding of a verdict's list is the verdict. */
export function Findings({ findings, isStale, kind }: Props & { kind: "verdict" | "also" | "equals" }) {
  const { follow } = useContext(ReportContext);
  return (
    <ul class={`findings ${kind}`} aria-label={kind === "also" ? "Also" : "Findings"} aria-busy={isStale}>
      {findings.map(({ title, text, advice, tone, link }) => (
        <li key={text} class={tone}>
          <div>
            {title && (
              <h2>
                <Flag tone={tone} />
                {title}
              </h2>
            )}
            <p>{text}</p>
            {advice && (
              <p class="advice">
                <b>What to do:</b> {advice}
              </p>
            )}
          </div>
          <button type="button" onClick={() => follow(link, text)}>
            Show the evidence
          </button>
        </li>
      ))}
    </ul>
  );
}

/**
 * One line with the finding whose evidence is open, or else with the verdict, so that another section gets the window.
 * A click opens `home`, which has all findings.
 */
export function FindingsLine({ findings, isStale, isOutdated, home }: Props & { isOutdated: boolean; home: string }) {
  const { select, selection } = useContext(ReportContext);
  const followed = findings.filter(({ text }) => text === selection.target?.finding);
  const [verdict] = splitAfterVerdict(findings);
  const leading = followed.some((finding) => !verdict.includes(finding)) ? followed : verdict;
  const others = findings.length - leading.length;
  const goHome = () => select(() => ({ section: home, target: null }));
  if (isOutdated) {
    return (
      <button type="button" class="findings-line plain" onClick={goHome}>
        <span>Show the findings for the current range and choices</span>
      </button>
    );
  }
  if (findings.length === 0) return null;
  return (
    <button
      type="button"
      class={`findings-line ${leading.some(({ tone }) => tone === "warning") ? "warning" : "plain"}`}
      title="Show all findings"
      aria-busy={isStale}
      onClick={goHome}
    >
      <span>
        <b>{leading.map(({ title }) => title).join(" ")}</b> {leading.at(-1)?.text}
      </span>
      {others > 0 && <span class="hint">{others} more</span>}
    </button>
  );
}

const Flag = ({ tone }: Pick<Finding, "tone">) => (tone === "warning" ? <span class="flag">Warning </span> : null);
