import manifest from "../samples/samples.json";
import { decodeDataUrl } from "./data-url";
import type { NamedFile } from "./list-files";

const contents = import.meta.glob<string>("../samples/*.{gz,xz}", {
  query: "?url&inline",
  import: "default",
  eager: true,
});

export const samples = manifest.map((sample) => ({
  ...sample,
  files: (): NamedFile[] => [
    { name: sample.file, blob: new Blob([decodeDataUrl(contents[`../samples/${sample.file}`] ?? "")]) },
  ],
}));
