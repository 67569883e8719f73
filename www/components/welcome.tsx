import { useEffect, useState } from "preact/hooks";
import type { NamedFile } from "../client/list-files";
import { samples } from "../client/samples";
import { saveKeptPage } from "../client/save-and-copy";
import { compiled } from "../client/wasm-module";
import { awaitedSizes } from "../state/url-hash";
import { useListener } from "../state/use-listener";
import { formatTitles } from "../wasm/tracedrop";

interface Props {
  error: string | undefined;
  onPick(): void;
  onOpen(files: NamedFile[]): void;
}

export function Welcome({ error, onPick, onOpen }: Props) {
  const [[first, second], setSizes] = useState(awaitedSizes);
  useListener("hashchange", () => setSizes(awaitedSizes()));
  const [formats, setFormats] = useState<string[]>([]);
  // A module that does not compile is reported when a file is opened.
  useEffect(() => void compiled.then(() => setFormats(formatTitles()), console.error), []);
  return (
    <main class="welcome">
      <h1>Drop a trace. See what is wrong.</h1>
      <p class="lead">
        Exact statistics, charts and findings in seconds, even from traces of gigabytes. Your files are read in this
        tab: nothing is uploaded, and the page works offline.
      </p>
      {error && (
        <p role="alert" class="note warning">
          {error}
        </p>
      )}
      {first !== undefined && (
        <p class="note">
          This link is waiting for its trace, which has {first.toLocaleString("en")} bytes. Drop that trace here.
          {second !== undefined &&
            ` Then drop the other side of the comparison, which has ${second.toLocaleString("en")} bytes, on the right half.`}
        </p>
      )}
      <button type="button" class="drop-zone" onClick={onPick}>
        <strong>Drop files or a folder anywhere, paste a log, or click to choose</strong>
        <span>{formats.join(" · ")}</span>
      </button>
      <h2>Or try a sample</h2>
      {[...new Set(samples.map(({ question }) => question))].map((question) => (
        <section key={question} aria-label={question}>
          <h3>{question}</h3>
          <ul class="samples">
            {samples
              .filter((sample) => sample.question === question)
              .map(({ file, title, format, origin, record, files }) => (
                <li key={file}>
                  <button type="button" onClick={() => onOpen(files())}>
                    <strong>{title}</strong>
                    <span>
                      {format}, {origin}
                    </span>
                  </button>
                  <code title="How to record your own">{record}</code>
                </li>
              ))}
          </ul>
        </section>
      ))}
      {document.documentElement.dataset.hosted && (
        <p class="footnote">
          For a machine with no network, save{" "}
          <a href="tracedrop.html" download onClick={saveKeptPage}>
            tracedrop.html
          </a>
          : it is the whole product in one file.
        </p>
      )}
    </main>
  );
}
