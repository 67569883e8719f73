import { bytesOf } from "./data-url";
import type { NamedFile } from "./files";
import manifest from "./samples/samples.json";

const contents = import.meta.glob<string>("./samples/*.gz", { query: "?url&inline", import: "default", eager: true });

export const samples = manifest.map((sample) => ({
  ...sample,
  files: (): NamedFile[] => [
    { name: sample.file, blob: new Blob([bytesOf(contents[`./samples/${sample.file}`] ?? "")]) },
  ],
}));
