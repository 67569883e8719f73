// Usage: npm run fuzz [-- --minutes 10] [--jobs N] [TARGET...]
// Needs cargo-fuzz. Inputs are kept in fuzz/corpus, and each that fails in fuzz/artifacts.

import { execFile, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, dirname, join } from "node:path";
import { parseArgs, promisify } from "node:util";
import { gunzipSync } from "node:zlib";
import { output, run } from "./lib/run.mjs";

const LONGEST_INPUT = 12_000;
const NEXT_FILE = Buffer.from("\n--next--\n");

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    minutes: { type: "string", default: "10" },
    jobs: { type: "string", default: `${availableParallelism()}` },
  },
});

/** @type {Set<string>} */
const targets = new Set();

/**
 * @param {string} target
 * @param {string} path
 * @param {Buffer} bytes
 */
function seed(target, path, bytes) {
  targets.add(target);
  mkdirSync(`fuzz/corpus/${target}`, { recursive: true });
  // Short inputs run faster, and only long ones are read in chunks.
  for (const length of [1000, LONGEST_INPUT])
    writeFileSync(`fuzz/corpus/${target}/${path.replace(/\W/g, "-")}-${length}`, bytes.subarray(0, length));
}

/** @param {Buffer[]} files */
const asOneInput = (files) => Buffer.concat(files.flatMap((file) => [NEXT_FILE, file]).slice(1));

/** The command says which target a file belongs to. @param {string} path */
function seedWith(path) {
  const packed = readFileSync(path);
  if (path.endsWith(".tar.gz") && packed.length < LONGEST_INPUT) {
    const unpacked = `fuzz/target/unpacked/${basename(path)}`;
    mkdirSync(unpacked, { recursive: true });
    run("tar", "-xzf", path, "-C", unpacked);
    seedWithAll(unpacked);
    seed("whole", path, packed);
  }
  const bytes = (
    path.endsWith(".gz") && packed.length < 1e6 ? gunzipSync(packed, { finishFlush: 2 }) : packed
  ).subarray(0, LONGEST_INPUT);
  if (basename(path) === "types.json") return seed("tsc-types", path, bytes);
  if (basename(path) === "metadata") {
    const streams = readdirSync(dirname(path)).filter((name) => /\d$|^stream/.test(name));
    return seed(
      "ctf",
      path,
      asOneInput([bytes, ...streams.map((name) => readFileSync(join(dirname(path), name)).subarray(0, 4096))]),
    );
  }
  const words = ["report", "-", "--format", "json", "--section", "summary"];
  const { status, stdout } = spawnSync("target/debug/tracedrop", words, { input: bytes, maxBuffer: 1 << 28 });
  if (status !== 0) return;
  const { format } = JSON.parse(`${stdout}`).source;
  if (format !== "ctf") seed(format, path, bytes);
  if (format === "strace") seed("strace-ff", path, asOneInput([bytes.subarray(0, 2000), bytes.subarray(2000, 4000)]));
  if (path.startsWith("../")) return;
  seed("whole", path, packed.length <= LONGEST_INPUT ? packed : bytes);
  seed("report", path, stdout);
}

/** @param {string} folder */
function seedWithAll(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  const traces = entries.filter((entry) => entry.isFile() && !entry.name.includes(".expected."));
  for (const { parentPath, name } of traces) seedWith(join(parentPath, name));
}

run("cargo", "build", "--locked");
run("cargo", "fuzz", "build", "--sanitizer", "none", "--codegen-units", "16");
["tests/fixtures", "www/samples", "../shared/corpus"].filter(existsSync).forEach(seedWithAll);

const fuzzer = `fuzz/target/${output("rustc", "--print", "host-tuple")}/release/fuzz`;
const waiting = positionals.length > 0 ? positionals : [...targets];
mkdirSync("fuzz/artifacts", { recursive: true });

async function fuzzInTurn() {
  for (let target = waiting.shift(); target; target = waiting.shift()) {
    const limits = [
      `-max_total_time=${60 * Number(values.minutes)}`,
      `-max_len=${LONGEST_INPUT}`,
      "-entropic_scale_per_exec_time=1",
      "-timeout=60",
      "-malloc_limit_mb=600",
    ];
    const words = [
      `fuzz/corpus/${target}`,
      `-artifact_prefix=fuzz/artifacts/${target}-`,
      "-verbosity=0",
      "-print_funcs=0",
      "-print_final_stats=1",
      ...limits,
    ];
    const { stderr, code } = await promisify(execFile)(fuzzer, words, {
      env: { ...process.env, TARGET: target },
    }).catch((error) => error);
    console.log(
      `${target}: ${stderr.match(/executed_units: (\d+)/)?.[1]} inputs${code ? `, then\n${stderr.slice(-1500)}` : ""}`,
    );
    if (code) process.exitCode = 1;
  }
}

await Promise.all(Array.from({ length: Number(values.jobs) }, fuzzInTurn));
