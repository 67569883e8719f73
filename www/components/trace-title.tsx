import { useContext, useLayoutEffect } from "preact/hooks";
import { ReportContext } from "../state/report-context";
import { corrected } from "../state/selection";
import type { View } from "../wasm/tracedrop";

/** The trace's name and facts, and a chip for each choice in force. */
export function TraceTitle({ view: { name, facts, chips, range_text, is_saved } }: { view: View }) {
  const { select, setRange } = useContext(ReportContext);
  useLayoutEffect(() => {
    document.title = `${name} · tracedrop`;
    return () => {
      document.title = "tracedrop";
    };
  }, [name]);
  const clear = (control: string) => select(({ choices }) => ({ choices: corrected(choices, { [control]: [] }) }));
  return (
    <>
      <h1 title={name}>{name}</h1>
      <span title={facts.join(" · ")}>{facts.join(" · ")}</span>
      {range_text && !is_saved && <Chip text={range_text} label="Clear range" onClear={() => setRange(null)} />}
      {chips.map(({ control, text }) => (
        <Chip key={control} text={text} label="Clear" onClear={() => clear(control)} />
      ))}
    </>
  );
}

function Chip({ text, label, onClear }: { text: string; label: string; onClear(): void }) {
  return (
    <button type="button" class="chip" title={text} onClick={onClear}>
      <span class="unseen">{label} </span>
      <span>{text}</span>
    </button>
  );
}
