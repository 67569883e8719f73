// Runs the commands and queries that the manual and `--help` show, and checks what the manual quotes and lists.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "@playwright/test";
import { command, commandReport } from "../support.js";
import { expectToRun, shell } from "./shell.js";

const PAGES = ["README.md", ...readdirSync("docs", { recursive: true }).map((name) => join("docs", name))]
  .filter((path) => path.endsWith(".md"))
  .map((path) => ({ path, text: readFileSync(path, "utf8") }));

const blocks = (text, language) =>
  [...text.matchAll(RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map((it) => it[1]);
const commandsIn = (text) => text.split("\n").filter((line) => /^(\s*|.*\| |.*" )tracedrop [a-z-]+ /.test(line));

for (const { path, text } of PAGES) {
  const lines = blocks(text, "sh").flatMap(commandsIn);
  if (lines.length === 0) continue;
  test(`the commands and queries of ${path} run`, async () => {
    const run = shell();
    for (const line of lines) expectToRun(run, line);
    const database = await (
      await DuckDBInstance.create(":memory:", { file_search_path: test.info().outputDir })
    ).connect();
    for (const sql of blocks(text, "sql")) expect((await database.runAndReadAll(sql)).getRows(), sql).not.toEqual([]);
  });
}

test("every command's help has examples, which run", () => {
  const names = `${command("--help")}`.match(/(?<=^ {2})[a-z-]+(?= {2})/gm).filter((name) => name !== "help");
  const run = shell();
  expect(names).toContain("export");
  for (const words of [[], ...names.map((name) => [name])]) {
    const examples = commandsIn(`${command(...words, "--help")}`.split(/^Examples?:/m)[1]);
    expect(examples.length).toBeGreaterThan(0);
    for (const line of examples) expectToRun(run, line);
  }
});

test("every link between pages leads somewhere", () => {
  const links = PAGES.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) => join(dirname(path), target)),
  );
  expect(links.filter((path) => !existsSync(path))).toEqual([]);
  expect(PAGES.map(({ path }) => path).filter((path) => !links.includes(path))).toEqual(["README.md"]);
});

test("every link to a heading finds it", () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const headings = PAGES.flatMap(({ path, text }) =>
    [...text.matchAll(/^#+ (.*)/gm)].map(([, it]) => `${path}#${slug(it)}`),
  );
  const links = PAGES.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]*)(#[^)]+)/g)].map(
      ([, page, hash]) => (page ? join(dirname(path), page) : path) + hash,
    ),
  );
  expect(links.filter((link) => !headings.includes(link))).toEqual([]);
});

test("the reports that the manual quotes are what the command prints", () => {
  const quotes = PAGES.flatMap(({ text }) => blocks(text, "console"));
  const inOneLine = (text) => `${text}`.replace(/\s+/g, " ").trim();
  expect(quotes.length).toBeGreaterThan(0);
  for (const quote of quotes) {
    const [, words, printed] = quote.match(/^\$ tracedrop (.*?)\n(.*)/s);
    expect(inOneLine(command(...words.split(" ")))).toContain(inOneLine(printed));
  }
});

test("the page on the report lists the id of every table and control of the samples", () => {
  // In a list, `.path` after `requests.by_endpoint` stands for `requests.path`.
  let prefix = "";
  const listed = [...readFileSync("docs/report.md", "utf8").matchAll(/`(\w*)\.(\w+)`/g)].map(([, own, name]) => {
    prefix = own || prefix;
    return `${prefix}.${name}`;
  });
  const ids = JSON.parse(readFileSync("www/samples/samples.json", "utf8"))
    .flatMap(({ file }) => commandReport(`www/samples/${file}`).sections)
    .flatMap(({ blocks }) => blocks.filter(({ kind }) => kind === "table" || kind === "control"))
    .map(({ id }) => id.replace(/\d+$/, "N"));
  expect([...new Set(ids)].filter((id) => !listed.includes(id))).toEqual([]);
});
