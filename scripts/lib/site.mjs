// Builds the site into dist/.

import { createHash } from "node:crypto";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { noticesOf } from "./notices.mjs";
import { run } from "./run.mjs";
import { setUpPackages, setUpRust, WASM_TARGET } from "./set-up.mjs";

const BUNDLED_PACKAGES = ["comlink", "preact", "xz-decompress"];

/** Only the hosted page has this. Without a secure origin there is no service worker, and the page still works. */
const HOSTED_SCRIPT = `if (location.protocol !== "file:") document.documentElement.dataset.hosted = "yes";
navigator.serviceWorker?.register("service-worker.js").catch(() => {});`;

export async function buildSite() {
  setUpPackages();
  setUpRust();
  run("cargo", "build", "--locked", "--profile", "web", "--target", WASM_TARGET, "--package", "tracedrop-web");
  const built = `${process.env.CARGO_TARGET_DIR ?? "target"}/${WASM_TARGET}/web/tracedrop_web.wasm`;
  run("cargo", "xtask", "bindgen", built, "www/wasm");
  const notices = noticesOf("tracedrop-web", WASM_TARGET, BUNDLED_PACKAGES);
  await (await import("vite")).build();

  // Some licences ask that their text goes with every copy, and the one file is copied by itself.
  const page = `${readFileSync("dist/index.html", "utf8")}<!--\n${notices.replace(/--!?>|<!--/g, "")}-->\n`;
  const end = page.lastIndexOf("</body>");
  const hosted = `${page.slice(0, end)}<script>${HOSTED_SCRIPT}</script>${page.slice(end)}`;
  writeFileSync("dist/tracedrop.html", withPolicy(page, "blob:"));
  writeFileSync("dist/index.html", withPolicy(hosted, "blob: 'self'"));
  writeFileSync("dist/NOTICES.txt", notices);
  copyFileSync("docs/report.schema.json", "dist/report.schema.json");
  copyFileSync("www/worker/service-worker.js", "dist/service-worker.js");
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
