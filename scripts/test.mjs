import { existsSync } from "node:fs";
import { run } from "./lib/run.mjs";
import { setUpChromium, setUpFirefox, setUpLinters } from "./lib/set-up.mjs";
import { buildSite } from "./lib/site.mjs";

// The type check needs the bindings that the build writes.
await buildSite();
setUpLinters();
await setUpChromium();
setUpFirefox();

run("cargo", "fmt", "--all", "--check");
run("npx", "biome", "ci", "--error-on-warnings");
run("npx", "tsc");
run("npx", "tsc", "--project", "scripts");
run("cargo", "clippy", "--locked", "--workspace", "--all-targets", "--", "--deny", "warnings");
// The ignored tests are those that need the corpus.
const ignored = existsSync("../shared/corpus") ? ["--", "--include-ignored"] : [];
run("cargo", "test", "--locked", "--workspace", "--exclude", "xtask", "--exclude", "tracedrop-web", ...ignored);
run("npx", "playwright", "test");
