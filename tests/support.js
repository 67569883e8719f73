import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { test } from "@playwright/test";

export const COMMAND = resolve(process.env.CARGO_TARGET_DIR ?? "target", "debug/tracedrop");

export const fixture = (name) => `tests/fixtures/${name}`;

export const command = (...words) => execFileSync(COMMAND, words, { maxBuffer: 1 << 30, stdio: "pipe" });

export const commandReport = (...words) => JSON.parse(command("report", "--format", "json", ...words));

export function written(name, content) {
  const path = test.info().outputPath(name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}
