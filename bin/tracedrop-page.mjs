#!/usr/bin/env node
// Opens the one-file page in the user's browser.

import open from "open";

const page = new URL("../dist/tracedrop.html", import.meta.url).href;
console.log(page);
if (process.argv.length > 2) {
  console.log("tracedrop-page opens this page in your browser, and takes no arguments. Drop your trace on the page.");
} else {
  await open(page);
}
