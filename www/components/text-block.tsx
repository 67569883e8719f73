import { useEffect, useState } from "preact/hooks";
import type { Preformatted } from "../wasm/tracedrop";
import { Heading } from "./heading";

/** Laying out more would freeze the page. Copy and Save take all. */
const MOST_SHOWN_CHARACTERS = 50_000;

export function TextBlock({ block: { title, text, file_name } }: { block: Preformatted }) {
  const [copyLabel, setCopyLabel] = useState("Copy");
  useEffect(() => setCopyLabel("Copy"), [text]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopyLabel("Copied");
    } catch {
      setCopyLabel("The browser refused; use Save");
    }
  }

  function save() {
    const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
    Object.assign(document.createElement("a"), { href, download: file_name }).click();
    URL.revokeObjectURL(href);
  }

  return (
    <>
      <Heading title={title}>
        <button type="button" onClick={copy}>
          {copyLabel}
        </button>
        <button type="button" onClick={save}>
          Save
        </button>
      </Heading>
      <pre>
        {text.slice(0, MOST_SHOWN_CHARACTERS)}
        {text.length > MOST_SHOWN_CHARACTERS && "\n… Copy or save to get all of it."}
      </pre>
    </>
  );
}
