import type { Connection } from "./connection";
import type { NamedFile } from "./list-files";

const SLICE_MS = 50;

/**
 * Gives files to the worker. The browser blocks the page while it looks up a file's size for the first time, which takes
 * a second for 5,000 files. So the files go in slices: the worker reads the first ones meanwhile, the page can paint, and
 * Cancel can be pressed.
 */
export async function handOver(files: NamedFile[], connection: Connection) {
  for (let start = 0, end = 0; end < files.length; start = end) {
    const deadline = performance.now() + SLICE_MS;
    do void files[end++]?.blob.size;
    while (end < files.length && performance.now() < deadline);
    const slice = files.slice(start, end);
    // A busy worker answers late, and so does the timer of a hidden tab.
    await Promise.race([connection.call((engine) => engine.add(slice)), new Promise((resume) => setTimeout(resume))]);
  }
}
