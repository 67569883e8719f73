// Records four clicks on one of the board's buttons. The arguments are the button's id and the trace's path.
import { setTimeout as sleep } from "node:timers/promises";
import puppeteer from "puppeteer-core";

const [button, path] = process.argv.slice(2);
const browser = await puppeteer.launch({
  executablePath: process.env.CHROMIUM,
  pipe: true,
  args: ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"],
});
const page = await browser.newPage();
await page.goto(new URL("board.html", import.meta.url).href);
await sleep(1500);
await page.tracing.start({ path });
for (let i = 0; i < 4; i++) {
  await page.click(`#${button}`);
  await sleep(300);
}
await page.tracing.stop();
await browser.close();
