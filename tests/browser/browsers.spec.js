import { expect, expectState, test } from "./support.js";

for (const lacking of ["WebAssembly", "Array.prototype.toSorted"]) {
  test(`a browser without ${lacking} is told that it is too old`, async ({ context, site }) => {
    const page = await context.newPage();
    await page.addInitScript(`delete globalThis.${lacking}`);
    await page.goto(site);
    await expectState(page, "error");
    await expect(page.getByRole("alert")).toContainText("This browser is too old");
  });
}
