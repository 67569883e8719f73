// A folder of many small files, in this build and in the first release.

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { output, run } from "../lib/run.mjs";
import { judge, record } from "./manual.mjs";
import { inTurns, load, totalsIn, withPage } from "./race.mjs";
import { filesOf } from "./shapes.mjs";

const RELEASE = "51ddf5e";
const [FILES, SPANS_PER_FILE] = [5000, 200];
/** It has the two file inputs of the real page, and does nothing with the files. */
const BLANK_PAGE = "<input type=file><input type=file webkitdirectory>";

/** @param {string} folder */
function buildRelease(folder) {
  mkdirSync(folder);
  run("git", "archive", "--output", `${folder}.tar`, RELEASE);
  run("tar", "-xf", `${folder}.tar`, "-C", folder);
  execFileSync("npm", ["run", "build"], { cwd: folder, stdio: "inherit" });
  return join(folder, "dist");
}

/** @param {string} folder */
export async function smallFiles(folder) {
  if (!output("git", "rev-parse", "--verify", RELEASE)) {
    return console.log(`The race with the release needs commit ${RELEASE} in the clone.`);
  }
  const [trace, blank] = [join(folder, "trace"), join(folder, "blank")];
  filesOf(SPANS_PER_FILE)(trace, FILES);
  mkdirSync(blank);
  writeFileSync(join(blank, "index.html"), BLANK_PAGE);
  const timed = (/** @type {string} */ site) => () =>
    withPage(
      async (page) => ({ seconds: await load(page, trace), ...(site === blank ? {} : await totalsIn(page)) }),
      site,
    );
  const [ours, release, floor] = await inTurns(["dist", buildRelease(join(folder, "release")), blank].map(timed));
  if (!ours || !release || !floor) return;
  judge(
    [ours, release].every(({ spans }) => spans === FILES * SPANS_PER_FILE),
    "Both builds have the generator's spans",
  );
  const ratio = release.seconds / ours.seconds;
  const times = `${ours.seconds.toFixed(2)} s, and the release takes ${release.seconds.toFixed(2)} s`;
  judge(ratio >= 2, `The page takes ${times}, ${ratio.toFixed(2)}× as long (at least 2×)`);
  record(`A blank page takes ${floor.seconds.toFixed(2)} s to be given the list of the files`);
}
