// The licences of what is compiled into the page or the command.

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { output, stop } from "./run.mjs";

/** These ask for no more than a notice. Of a choice, the first here is taken. */
const ACCEPTED = ["MIT", "Apache-2.0", "BSD-3-Clause", "BSD-2-Clause", "Zlib", "0BSD", "Unicode-3.0", "CC0-1.0"];

/** @typedef {{ name: string, version: string, license: string, folder: string }} Dependency */

/**
 * Ends this script if a licence is not an accepted one.
 * @param {string} crate
 * @param {string} target
 * @param {string[]} packages Those of npm that are bundled too.
 */
export function noticesOf(crate, target, packages = []) {
  const ofNpm = (/** @type {string} */ name) => ({
    ...JSON.parse(readFileSync(`node_modules/${name}/package.json`, "utf8")),
    folder: `node_modules/${name}`,
  });
  /** @type {Map<string, string[]>} */
  const usersByText = new Map();
  for (const dependency of [...cratesIn(crate, target), ...packages.map(ofNpm)]) {
    for (const text of textsOf(dependency))
      usersByText.set(text, [...(usersByText.get(text) ?? []), `${dependency.name} ${dependency.version}`]);
  }
  const notices = [...usersByText].map(([text, users]) => `===== ${users.join(", ")}\n\n${text}\n`);
  return [`===== tracedrop\n\n${readFileSync("LICENSE", "utf8")}`, ...notices].join("\n");
}

/**
 * @param {string} crate
 * @param {string} target
 * @returns {Dependency[]}
 */
function cratesIn(crate, target) {
  const words = [
    "--locked",
    "--package",
    crate,
    "--target",
    target,
    "--edges",
    "normal,no-proc-macro",
    "--prefix",
    "none",
  ];
  const used = output("cargo", "tree", ...words)
    .split("\n")
    .map((line) => line.split(" ", 2).join(" "));
  /** @type {{ packages: (Dependency & { source: string | null, manifest_path: string })[] }} */
  const { packages } = JSON.parse(
    output("cargo", "metadata", "--locked", "--format-version", "1", "--filter-platform", target),
  );
  return packages
    .filter(({ name, version, source }) => source && used.includes(`${name} v${version}`))
    .map((it) => ({ ...it, folder: dirname(it.manifest_path) }));
}

/** @param {Dependency} dependency */
function textsOf({ name, license, folder }) {
  const taken = license
    .split(" AND ")
    .map(
      (choice) => ACCEPTED.find((it) => choice.split(/[ /()]/).includes(it)) ?? stop(`${name} is under ${license}.`),
    );
  const files = readdirSync(folder, { withFileTypes: true }).filter(
    (it) => it.isFile() && /^(licen[cs]e|copying|notice)/i.test(it.name),
  );
  const named = files.filter((file) => taken.length === 1 && taken[0] === "MIT" && /mit|notice/i.test(file.name));
  const texts = (named.length > 0 ? named : files).map((file) =>
    readFileSync(join(folder, file.name), "utf8").replaceAll("\r", "").trim(),
  );
  return texts.length > 0 ? texts : [`${taken.join(" and ")}; the package holds no text of its licence.`];
}
