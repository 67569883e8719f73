// Usage: npm run try-installs [-- WAY...]
// Installs the last commit outside the checkout, in each way that the manual gives, and makes a report with it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { stop } from "./lib/run.mjs";
import { setUpChromium, setUpPackages } from "./lib/set-up.mjs";

const REPOSITORY = pathToFileURL(".").href;
const TRACE = resolve("tests/fixtures/build.json");
const FINDING = /“Link ü” takes the most time: 6\.00 s/;

const scratch = mkdtempSync(join(tmpdir(), "tracedrop-"));
const clone = join(scratch, "clone");
// The ways share their builds, and npm's settings for this script are not theirs.
const env = {
  CARGO_TARGET_DIR: join(scratch, "target"),
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(config_local_prefix|package|command)/.test(name)),
  ),
};

/**
 * What the program prints.
 * @param {string} cwd
 * @param {string} program
 * @param {string[]} words
 */
const runIn = (cwd, program, ...words) =>
  execFileSync(program, words, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

/**
 * @param {string} folder
 * @param {string[]} source
 */
function tryCommand(folder, ...source) {
  runIn(folder, "cargo", "install", "--quiet", "--debug", "--root", folder, ...source);
  assert.match(runIn(folder, "bin/tracedrop", "report", TRACE), FINDING);
}

/**
 * @param {string} folder
 * @param {string} source
 */
async function tryPage(folder, source) {
  writeFileSync(join(folder, "package.json"), "{}");
  runIn(folder, "npm", "install", "--no-audit", "--no-fund", source);
  // This stands in for the user's browser, and notes the address that it is given.
  const [browser, opened] = [join(folder, "browser"), join(folder, "opened")];
  writeFileSync(opened, "");
  writeFileSync(browser, `#!/bin/sh\nprintf %s "$1" > "${opened}"\n`, { mode: 0o755 });
  runIn(folder, "env", `BROWSER=${browser}`, "XDG_CURRENT_DESKTOP=X-Generic", "npx", "--no", "tracedrop-page");
  for (let waits = 0; waits < 100 && !readFileSync(opened, "utf8"); waits++) await setTimeout(100);

  const chromium = await (await import("@playwright/test")).chromium.launch({ executablePath: process.env.CHROMIUM });
  const page = await chromium.newPage();
  await page.goto(readFileSync(opened, "utf8"));
  await page.locator("input[type=file]").first().setInputFiles(TRACE);
  assert.match(await page.getByRole("list", { name: "Findings" }).innerText(), FINDING);
  await chromium.close();
}

/** @type {Record<string, (folder: string) => unknown>} */
const WAYS = {
  "cargo-git": (folder) => tryCommand(folder, "--locked", "--git", REPOSITORY, "tracedrop"),

  "cargo-package"(folder) {
    const packages = join(folder, "package");
    const others = ["--exclude", "xtask", "--exclude", "tracedrop-web"];
    runIn(clone, "cargo", "package", "--quiet", "--workspace", ...others, "--no-verify", "--target-dir", folder);
    const paths = new Map();
    for (const file of readdirSync(packages).filter((name) => name.endsWith(".crate"))) {
      runIn(packages, "tar", "-xzf", file);
      paths.set(file.replace(/-\d.*/, ""), join(packages, file.replace(/\.crate$/, "")));
    }
    // The sibling crates are in no registry.
    const siblings = [...paths].filter(([name]) => name !== "tracedrop");
    const patches = siblings.flatMap(([name, path]) => ["--config", `patch.crates-io.${name}.path="${path}"`]);
    tryCommand(folder, "--path", paths.get("tracedrop"), ...patches);
  },

  "npm-pack"(folder) {
    runIn(clone, "npm", "pack", "--pack-destination", folder);
    return tryPage(folder, `./${readdirSync(folder)[0]}`);
  },

  "npm-git": (folder) => tryPage(folder, `git+${REPOSITORY}`),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WAYS);
setUpPackages();
await setUpChromium();
runIn(scratch, "git", "clone", "--quiet", REPOSITORY, clone);
try {
  for (const name of names) {
    mkdirSync(join(scratch, name));
    await (WAYS[name] ?? stop(`Choose from: ${Object.keys(WAYS).join(", ")}`))(join(scratch, name));
    console.log(`${name}: installed, and gave the report`);
  }
} finally {
  rmSync(scratch, { recursive: true });
}
