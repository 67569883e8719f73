// Installs what is missing, so that no install step comes before any npm command.

import { existsSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { attempt, onPath, output, run, stop } from "./run.mjs";

export const WASM_TARGET = "wasm32-unknown-unknown";

/** conda-forge has no wasm32 library for older versions. */
const CONDA_RUST = ["rust=1.96.0", `rust-std-${WASM_TARGET}=1.96.0`];
const CONDA_FOLDER = resolve("target/toolchain");

export function setUpPackages() {
  const installed = statSync("node_modules/.package-lock.json", { throwIfNoEntry: false });
  if (!installed || installed.mtimeMs < statSync("package-lock.json").mtimeMs)
    run("npm", "ci", "--include=dev", "--ignore-scripts", "--global=false", "--no-audit", "--no-fund");
}

export function setUpRust() {
  const hasTarget = () => existsSync(output("rustc", "--print", "target-libdir", "--target", WASM_TARGET));
  if (hasTarget()) return;
  if (!existsSync(CONDA_FOLDER)) {
    if (attempt("rustup", "target", "add", WASM_TARGET) && hasTarget()) return;
    if (!onPath("micromamba")) stop(`Install Rust from https://rustup.rs, then run: rustup target add ${WASM_TARGET}`);
    run(
      "micromamba",
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      CONDA_FOLDER,
      "--channel",
      "conda-forge",
      ...CONDA_RUST,
    );
  }
  process.env.PATH = `${CONDA_FOLDER}/bin${delimiter}${process.env.PATH}`;
}

export function setUpLinters() {
  if (!output("cargo", "fmt", "--version") || !output("cargo", "clippy", "--version")) {
    run("rustup", "component", "add", "rustfmt", "clippy");
  }
}

/**
 * The first of these programs on the path. Root gets it from the system's packages if there is none.
 * @param {string[]} programs
 * @param {string[]} packages
 */
function systemBrowser(programs, packages) {
  const find = () => programs.map(onPath).find(Boolean);
  if (!find() && process.getuid?.() === 0 && onPath("apt-get")) {
    process.env.DEBIAN_FRONTEND = "noninteractive";
    attempt("apt-get", "update", "-qq");
    attempt("apt-get", "install", "-qq", "--yes", "--no-install-recommends", "fonts-dejavu-core", ...packages);
  }
  return find();
}

/**
 * Leaves the browser's path in `CHROMIUM`.
 * @param {string} preferred the name of a program, and of its Debian package
 */
export async function setUpChromium(preferred = "chromium") {
  const programs = [preferred, "chromium", "google-chrome", "chromium-browser"];
  const found = process.env.CHROMIUM || systemBrowser(programs, [preferred]);
  if (!found) run("npx", "playwright", "install", "chromium");
  process.env.CHROMIUM = found ?? (await import("@playwright/test")).chromium.executablePath();
}

/** Leaves the browser's path in `FIREFOX`, which stays empty if there is none. */
export function setUpFirefox() {
  process.env.FIREFOX ||= systemBrowser(["firefox-esr", "firefox"], ["firefox-esr"]) ?? "";
  if (!process.env.FIREFOX) console.error("Firefox is not tested: install it, or name it in FIREFOX.");
}
