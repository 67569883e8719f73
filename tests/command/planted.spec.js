// On the corpus's recordings with a planted problem, the verdict is what an expert would say first.

import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { faultOf } from "../../scripts/lib/planted.mjs";
import { commandReport } from "../support.js";

const FOLDER = "../shared/corpus/planted";

test("every planted cause is named first, and only the sick recordings get a warning", () => {
  test.skip(!existsSync(FOLDER), `There is no ${FOLDER}.`);
  const cases = JSON.parse(readFileSync(`${FOLDER}/cases.json`, "utf8"));
  expect(cases.length).toBeGreaterThan(0);
  for (const expected of cases) {
    const { findings } = commandReport(`${FOLDER}/${expected.input}`, "--section", "summary");
    const fault = faultOf({ ...expected, healthy: expected.input.includes("healthy") }, findings);
    expect.soft(fault, `${expected.input}: ${JSON.stringify(findings, null, 1)}`).toBeUndefined();
  }
});
