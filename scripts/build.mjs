import { buildSite } from "./lib/site.mjs";

await buildSite();
console.error("The site is in dist/. dist/tracedrop.html is all of it in one file.");
