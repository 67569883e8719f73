import { useState } from "preact/hooks";
import { usePopup } from "../state/use-popup";

/** The actions by their labels. An action may return a few words on its outcome. */
type Actions = Record<string, () => Promise<string | undefined> | undefined>;

const OUTCOME_MS = 2000;

export function Menu({ title, label = title, actions }: { title: string; label?: string; actions: Actions }) {
  const { popup, close } = usePopup();
  const [outcome, setOutcome] = useState<string>();

  async function take(action: Actions[string]) {
    close();
    setOutcome(await action());
    setTimeout(() => setOutcome(undefined), OUTCOME_MS);
  }

  return (
    <details ref={popup} class="menu">
      <summary aria-label={label}>
        <span aria-live="polite">{outcome ?? title}</span>
      </summary>
      <div>
        {Object.entries(actions).map(([name, action]) => (
          <button key={name} type="button" onClick={() => take(action)}>
            {name}
          </button>
        ))}
      </div>
    </details>
  );
}
