// npm runs this to pack the project and to install it from git, which need the page. It also runs it after installing
// a checkout's own packages, which does not.

import { realpathSync } from "node:fs";
import { buildSite } from "./lib/site.mjs";

const { npm_command, INIT_CWD = "." } = process.env;
const isOwnInstall = ["install", "ci"].includes(npm_command ?? "") && realpathSync(INIT_CWD) === realpathSync(".");
if (!isOwnInstall) await buildSite();
