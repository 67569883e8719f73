// Questions that users ask, on real traces: from the drop to something to paste into a ticket.

import { existsSync, readFileSync } from "node:fs";
import {
  choose,
  corpus,
  expect,
  expectClipboard,
  exportTable,
  finding,
  firstCells,
  open,
  openSection,
  saved,
  showEvidence,
  table,
  test,
} from "./support.js";

test.skip(!existsSync(corpus("")), "There is no ../shared/corpus.");
test.use({ permissions: ["clipboard-read", "clipboard-write"] });

async function expectCopiedFindings(page, words) {
  await page.getByRole("button", { name: "Copy findings" }).click();
  await expectClipboard(page).toContain(words);
}

test("where did the time go?", async ({ page }) => {
  await open(page, corpus("chrome-json/pytorch-alexnet-cuda.json.gz"));
  await expect(finding(page, "GPU 0 works for 66.1 ms")).toBeVisible();
  await expect(finding(page, "The first “aten::to” takes 29.9 s")).toBeVisible();
  await showEvidence(page, "“cudaDeviceGetStreamPriorityRange” is the largest cost");
  await table(page, "Slowest spans").getByRole("button").filter({ hasText: "cudaDevice" }).first().click();
  await expect(table(page, "Arguments")).toContainText("cbid205");
  await expectCopiedFindings(page, "cudaDeviceGetStreamPriorityRange");

  await open(page, corpus("chrome-json/pytorch-ns-resolution.json.gz"));
  await expect(finding(page, "GPU 0 works for 472 ms")).toBeVisible();
  await openSection(page, "Spans");
  await table(page, "Waits and wrappers").getByRole("button", { name: "ProfilerStep", exact: true }).click();
  await table(page, "Slowest spans").getByRole("button", { name: "ProfilerStep#104" }).first().click();
  await page.getByRole("button", { name: "Leave out all before it" }).click();
  await expect(page.getByRole("region", { name: "Overview" })).toContainText("to 598 ms");

  await open(page, corpus("chrome-json/bazel-remote.json.gz"), "Build");
  await expect(table(page, "Critical path").getByRole("row").nth(1)).toContainText(/^Linking.*120 s/);
});

test("which header or template costs most?", async ({ page }) => {
  await open(page, corpus("chrome-json/clang-cxx.json.gz"));
  await expect(finding(page, "The costliest header is “map”, at 1.56 s")).toBeVisible();
  await openSection(page, "Compilation");
  await expect(firstCells(page, "Templates").first()).toHaveText("std::basic_string");
  await exportTable(page, "Headers", "Copy the top five as Markdown");
  await expectClipboard(page).toMatch(/\/map \| 1 \| 1\.56 s .*\n.*\/string \| 1 \| 1\.54 s /);
});

test("the build got slower: what changed?", async ({ page }) => {
  await choose(page, "Open folder", corpus("clang-build/before"));
  await page.getByLabel("Compare", { exact: true }).click();
  await choose(page, "With a folder", corpus("clang-build/after"));
  await expect(finding(page, "“cart.cc” went from 404 ms to 3.26 s")).toBeVisible();
  await exportTable(page, "Headers", "Copy the top five as Markdown");
  await expectClipboard(page).toMatch(/^(.*\n){2}.*\/regex \| \+1\.29 s \| new .*\n(.*\n){4}$/);
});

test("who is hammering the disk?", async ({ page }) => {
  await open(page, corpus("strace/threads-f-ttt-T.strace"));
  await expect(finding(page, /writer 4 .* writes the most.*39\.8%.*part4\.bin/)).toBeVisible();
  await open(page, corpus("ctf/public/kernel-many-threads.tar.gz"));
  await expectCopiedFindings(page, "78,085 system calls");
  await openSection(page, "I/O");
  await expect(page.getByRole("row").filter({ hasText: "/proc/self/task/N/comm" }).first()).toBeVisible();
});

test("why was this pause 200 ms?", async ({ page }) => {
  await open(page, corpus("dotnet/server8-cswitch.etl.zip"));
  await expect(finding(page, "241.9 ms: GC 3, gen2 (large allocation)")).toBeVisible();
  await expectCopiedFindings(page, "70.5 ms, went to “scanner.exe”");
  await choose(page, "Open folder", corpus("hotspot-gc/jdk17-g1-rotated"));
  await expect(finding(page, /156\.3 ms: GC 61.*only 40\.0 ms of CPU/)).toBeVisible();
});

test("who is the straggler?", async ({ page }) => {
  await open(page, corpus("bigslice/syn-multi-hour.json.gz"));
  await showEvidence(page, "“inv1_reader_map” has a long tail");
  await expect(table(page, "Tails")).toBeInViewport();
  const curve = await saved(page, () => exportTable(page, "Completion", "Save its data as CSV"));
  expect(readFileSync(curve, "utf8")).toMatch(/^"inv1_reader_map",927\d{10},1$/m);
  await open(page, corpus("clog2/public-swift-t-adlb.clog2"));
  await expect(finding(page, "No rank holds the job up")).toBeVisible();
});
