import { useEffect, useState } from "preact/hooks";
import { copy } from "../client/save-and-copy";

/** The label tells the outcome until the text changes. */
export function CopyButton({ label, text, disabled = false }: { label: string; text: string; disabled?: boolean }) {
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => setOutcome(undefined), [text]);
  return (
    <button type="button" class="copy" disabled={disabled} onClick={() => copy(text).then(setOutcome)}>
      {outcome ?? label}
    </button>
  );
}
