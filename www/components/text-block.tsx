import { useEffect, useState } from "preact/hooks";
import { copy, save } from "../client/save-and-copy";
import type { Preformatted } from "../wasm/tracedrop";
import { Heading } from "./heading";

/** Laying out more text would freeze the page. Copy and Save take the whole text. */
const MAX_SHOWN_CHARACTERS = 50_000;

export function TextBlock({ block: { title, text, file_name } }: { block: Preformatted }) {
  const [copyLabel, setCopyLabel] = useState("Copy");
  useEffect(() => setCopyLabel("Copy"), [text]);

  return (
    <>
      <Heading title={title}>
        <button type="button" onClick={() => copy(text).then(setCopyLabel)}>
          {copyLabel}
        </button>
        <button type="button" onClick={() => save(file_name, text)}>
          Save
        </button>
      </Heading>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre tabIndex={0}>
        {text.slice(0, MAX_SHOWN_CHARACTERS)}
        {text.length > MAX_SHOWN_CHARACTERS && "\n… Copy or save to get all of it."}
      </pre>
    </>
  );
}
