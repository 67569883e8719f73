import { parseArgs } from "node:util";
import { buildSite } from "./lib/site.mjs";

const { values } = parseArgs({ options: { port: { type: "string", default: process.env.PORT ?? "4173" } } });

await buildSite();
const { preview } = await import("vite");
const server = await preview({ logLevel: "info", preview: { host: "127.0.0.1", port: Number(values.port) } });
server.printUrls();
