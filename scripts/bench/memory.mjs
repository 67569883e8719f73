// Memory above the page at rest. The shared race counts from the idle page's peak, which the rehearsal has raised.

import { readFileSync } from "node:fs";
import { load, withPage } from "./race.mjs";

/**
 * @param {number} process
 * @param {"VmRSS" | "VmHWM"} field the resident size, or its peak
 */
function megabytesOf(process, field) {
  const kibibytes = readFileSync(`/proc/${process}/status`, "utf8").match(`${field}:\\s+(\\d+)`)?.[1];
  return (Number(kibibytes) * 1024) / 1e6;
}

/**
 * In MB, for the renderer that grew most. Linux only.
 * @param {string} trace
 */
export const growthFromRest = (trace) =>
  withPage(async (page) => {
    await page.waitForTimeout(2000);
    const devtools = await page.context().browser()?.newBrowserCDPSession();
    const processes = (await devtools?.send("SystemInfo.getProcessInfo"))?.processInfo ?? [];
    const renderers = processes.filter(({ type }) => type === "renderer");
    const atRest = renderers.map(({ id }) => ({ id, rest: megabytesOf(id, "VmRSS") }));
    await load(page, trace);
    return Math.max(...atRest.map(({ id, rest }) => megabytesOf(id, "VmHWM") - rest));
  });
