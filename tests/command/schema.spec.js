import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import Ajv from "ajv/dist/2020.js";
import { commandReport, fixture } from "../support.js";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));

test("the published schema fits today's reports and stored ones, and no other JSON", () => {
  const fits = new Ajv({ validateFormats: false, strictTypes: false }).compile(read("docs/report.schema.json"));
  const reports = [
    ...read("www/samples/samples.json").map(({ file }) => commandReport(`www/samples/${file}`)),
    ...readdirSync(fixture("version-1")).map((name) => read(fixture(`version-1/${name}`))),
    commandReport(fixture("build.json"), "--section", "timeline", "--from", "1s"),
  ];
  for (const report of reports) expect(fits(report) || fits.errors[0], report.source.name).toBe(true);
  expect(fits({ ...reports[0], sections: [{ id: "a", title: "A", blocks: [{ kind: "table" }] }] })).toBe(false);
});
