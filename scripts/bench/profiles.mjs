// Sampled profiles: the command against `go tool pprof` and `jfr view`, the page against speedscope, and the time for
// ten times the samples. It needs Python, and takes speedscope from npm.
//
// Usage: GO=/path/to/bin/go JAVA_HOME=/path/to/jdk npm run bench -- profiles
//
// `jfr view` needs JDK 21 or later. Without GO and JAVA_HOME, the programs on the PATH are used. A missing peer is a
// missed target. For a quick trial, SCALE=0.01 shrinks the files, and TRACEDROP names a command that is built already.

import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { output, run } from "../lib/run.mjs";
import { releaseCommand, usageOf } from "./command.mjs";
import { judge, record } from "./manual.mjs";
import { HOT_FUNCTION, jfrRecorder, PROFILES } from "./profile-files.mjs";
import { load, medianOf, withPage } from "./race.mjs";

const SPEEDSCOPE = "speedscope@1.25.0";
/** speedscope is given up after this long, and the ratio is then a lower bound. */
const PATIENCE_SECONDS = 75;
const ALLOCATIONS = 5_000_000;

/** @typedef {import("./command.mjs").Command} Command */
/** @typedef {ReturnType<typeof usageOf>} Usage */

/** @param {string} name */
const inJdk = (name) => (process.env.JAVA_HOME ? join(process.env.JAVA_HOME, "bin", name) : name);

/** @param {Usage} usage */
const describe = ({ seconds, cpuSeconds, megabytes }) =>
  `${seconds.toFixed(2)} s (${cpuSeconds.toFixed(2)} s of CPU) and ${Math.round(megabytes)} MB`;

/**
 * @param {Command} command
 * @param {number} runs
 */
const medianUsage = (command, runs) => medianOf(Array.from({ length: runs }, () => usageOf(command)));

/** The other commands, by the file that they read. They rank the functions, and tracedrop writes its whole report. */
function findPeers() {
  // Go builds pprof when it is first asked for, which must not count.
  const pprof = output(process.env.GO ?? "go", "tool", "-n", "pprof");
  const jfr = output(inJdk("jfr"), "help").includes("jfr view") ? inJdk("jfr") : "";
  return new Map([
    ["big.pb.gz", { title: "go tool pprof -top", program: pprof, words: ["-top"], runs: 1, target: 15 }],
    ["big.jfr", { title: "jfr view", program: jfr, words: ["view", "allocation-by-site"], runs: 3, target: 8 }],
  ]);
}

/**
 * Whether the command gives the hot function a tenth of the weight.
 * @param {string} tracedrop
 * @param {string} file
 */
function isRankedRight(tracedrop, file) {
  const words = ["report", file, "--section", "profile", "--format", "json"];
  /** @type {{ sections: { blocks: { id: string, columns: { id: string }[], rows: any[][] }[] }[] }} */
  const report = JSON.parse(execFileSync(tracedrop, words, { encoding: "utf8", maxBuffer: 1 << 28 }));
  const table = report.sections.flatMap(({ blocks }) => blocks).find(({ id }) => id === "profile.functions");
  const column = (/** @type {string} */ name) =>
    table?.rows.map((row) => row[table.columns.findIndex(({ id }) => id === name)]) ?? [];
  const share = column("self")[0] / column("self").reduce((sum, weight) => sum + weight, 0);
  return `${column("function")[0]}`.startsWith(HOT_FUNCTION) && Math.abs(share - 0.1) < 0.001;
}

/** @param {string} file */
const openInPage = (file) =>
  withPage(async (page) => {
    const seconds = await load(page, file);
    return { seconds, isOpen: await page.locator("body[data-state=ready]").isVisible() };
  });

/**
 * Seconds from choosing a file until speedscope puts its name into the title, or until speedscope fails.
 * @param {string} site
 * @param {string} file
 */
const openInSpeedscope = (site, file) =>
  withPage(async (page) => {
    const start = performance.now();
    const opening = async () => {
      await page.locator("input[type=file]").setInputFiles(file, { timeout: PATIENCE_SECONDS * 1000 });
      const timeout = Math.max(1, start + PATIENCE_SECONDS * 1000 - performance.now());
      await page.waitForFunction("document.title.endsWith(' - speedscope')", undefined, { polling: 10, timeout });
      return "opens it in";
    };
    const outcome = await opening().catch((error) => {
      if (error.name === "TimeoutError") return "shows nothing after";
      if (/crash/i.test(error.message)) return "crashes after";
      throw error;
    });
    return { seconds: (performance.now() - start) / 1000, outcome };
  }, site);

/**
 * @param {string} name
 * @param {string} file
 * @param {string} site
 */
async function raceSpeedscope(name, file, site) {
  const loads = [];
  while (loads.length < 3) loads.push(await openInPage(file));
  const [ours, theirs] = [medianOf(loads), await openInSpeedscope(site, file)];
  const ratio = theirs.seconds / ours.seconds;
  const page = ours.isOpen ? `takes ${ours.seconds.toFixed(2)} s` : "fails";
  const peer = `${theirs.outcome} ${theirs.seconds.toFixed(1)} s, ${ratio.toFixed(1)}× as long (at least 15×)`;
  judge(ours.isOpen && ratio >= 15, `${name}: the page ${page}, and speedscope ${peer}`);
}

/** @param {string} folder */
export async function profiles(folder) {
  const [tracedrop, peers] = [process.env.TRACEDROP ?? releaseCommand(), findPeers()];
  run("npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, SPEEDSCOPE);
  for (const { title, program } of peers.values()) if (!program) judge(false, `${title} was not found`);
  const recorded = { name: "big.jfr", write: jfrRecorder(inJdk("java")), count: ALLOCATIONS };

  for (const { name, write, count } of peers.get(recorded.name)?.program ? [...PROFILES, recorded] : PROFILES) {
    const file = join(folder, name);
    const measure = (/** @type {number} */ share) => {
      write(file, Math.ceil(count * share * Number(process.env.SCALE ?? 1)));
      return medianUsage([tracedrop, "report", file], 3);
    };
    const [tenth, ours] = [measure(0.1), measure(1)];
    const growth = ours.seconds / tenth.seconds;
    record(`${name}: the command takes ${describe(ours)}`);
    if (name !== recorded.name) judge(isRankedRight(tracedrop, file), `${name} has the generator's hot function`);
    judge(growth <= 11, `${name} takes ${growth.toFixed(1)}× the time of a tenth of its samples (at most 11×)`);

    const peer = peers.get(name);
    if (peer?.program) {
      const theirs = medianUsage([peer.program, ...peer.words, file], peer.runs);
      const [time, memory] = [theirs.seconds / ours.seconds, theirs.megabytes / ours.megabytes];
      record(`${name}: ${peer.title} takes ${describe(theirs)}`);
      judge(time >= peer.target, `${peer.title} takes ${time.toFixed(1)}× as long (at least ${peer.target}×)`);
      judge(memory >= 4, `${peer.title} takes ${memory.toFixed(1)}× the memory (at least 4×)`);
    }
    if (name === "big.folded" || name === "big.cpuprofile")
      await raceSpeedscope(name, file, join(folder, "node_modules/speedscope/dist/release"));
    rmSync(file);
  }
}
