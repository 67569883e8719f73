// Memory above the page at rest. The shared race counts from the idle page's peak, which the warm-up has raised.

import { readFileSync } from "node:fs";
import { load } from "./race.mjs";

/**
 * @param {number} process
 * @param {"VmRSS" | "VmHWM"} field the resident size, or its peak
 */
function megabytesOf(process, field) {
  const kibibytes = readFileSync(`/proc/${process}/status`, "utf8").match(`${field}:\\s+(\\d+)`)?.[1];
  return (Number(kibibytes) * 1024) / 1e6;
}

/**
 * Opens a trace in an idle page. The growth is that of the renderer that grew most. Linux only.
 * @param {import("@playwright/test").Page} page
 * @param {string} trace
 */
export async function loadFromRest(page, trace) {
  await page.waitForTimeout(2000);
  const devtools = await page.context().browser()?.newBrowserCDPSession();
  const processes = (await devtools?.send("SystemInfo.getProcessInfo"))?.processInfo ?? [];
  const renderers = processes.filter(({ type }) => type === "renderer");
  const atRest = renderers.map(({ id }) => ({ id, rest: megabytesOf(id, "VmRSS") }));
  const seconds = await load(page, trace);
  return { seconds, megabytes: Math.max(...atRest.map(({ id, rest }) => megabytesOf(id, "VmHWM") - rest)) };
}
