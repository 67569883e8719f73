// Builds the site into dist/.

import { createHash } from "node:crypto";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { run } from "./run.mjs";
import { setUpPackages, setUpRust, WASM_TARGET } from "./set-up.mjs";

/** Only the hosted page has this. Without a secure origin there is no service worker, and the page still works. */
const HOSTED_SCRIPT = `document.documentElement.dataset.hosted = "yes";
navigator.serviceWorker?.register("service-worker.js").catch(() => {});`;

export async function buildSite() {
  setUpPackages();
  setUpRust();
  run("cargo", "build", "--locked", "--release", "--target", WASM_TARGET, "--package", "tracedrop-web");
  const built = `${process.env.CARGO_TARGET_DIR ?? "target"}/${WASM_TARGET}/release/tracedrop_web.wasm`;
  run("cargo", "xtask", "bindgen", built, "www/wasm");
  await (await import("vite")).build();

  const page = readFileSync("dist/index.html", "utf8");
  const end = page.lastIndexOf("</body>");
  const hosted = `${page.slice(0, end)}<script>${HOSTED_SCRIPT}</script>${page.slice(end)}`;
  writeFileSync("dist/tracedrop.html", withPolicy(page, "blob:"));
  writeFileSync("dist/index.html", withPolicy(hosted, "blob: 'self'"));
  copyFileSync("www/service-worker.js", "dist/service-worker.js");
}

/**
 * Allows the page's own inline code and nothing else, so the browser refuses every connection.
 * @param {string} page
 * @param {string} workers
 */
function withPolicy(page, workers) {
  const inline = [...page.matchAll(/<(script|style)\b[^>]*>(.*?)<\/\1>/gs)];
  const hash = (/** @type {string} */ code) => `'sha256-${createHash("sha256").update(code).digest("base64")}'`;
  const hashes = (/** @type {string} */ wanted) =>
    inline.flatMap(([, tag, code = ""]) => (tag === wanted ? hash(code) : [])).join(" ");
  const policy = [
    "default-src 'none'",
    "connect-src 'none'",
    `script-src ${hashes("script")} 'wasm-unsafe-eval'`,
    `style-src ${hashes("style")}`,
    `worker-src ${workers}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return page.replace(
    /<meta charset[^>]*>/,
    `$&\n    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}" />`,
  );
}
