import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { run } from "./lib/run.mjs";
import { setUpChromium, setUpFirefox, setUpLinters, setUpRust } from "./lib/set-up.mjs";
import { buildSite } from "./lib/site.mjs";

// Half of the site's build is a link on one core, so the tests compile beside it. Their own run reports any error.
setUpRust();
spawn("cargo", ["test", "--locked", "--no-run"], { stdio: "ignore" });
// The type check needs the bindings that the build writes.
await buildSite();
setUpLinters();
// The shell opens no window for each test, which saves a third of their time.
await setUpChromium("chromium-headless-shell");
setUpFirefox();

run("cargo", "fmt", "--all", "--check");
run("npx", "biome", "ci", "--error-on-warnings");
run("npx", "tsc");
run("npx", "tsc", "--project", "scripts");
run("cargo", "clippy", "--locked", "--workspace", "--all-targets", "--", "--deny", "warnings");
// The ignored tests are those that need the corpus.
const ignored = existsSync("../shared/corpus") ? ["--", "--include-ignored"] : [];
run("cargo", "test", "--locked", ...ignored);
run("npx", "playwright", "test");
