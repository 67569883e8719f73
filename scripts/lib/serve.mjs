import { preview } from "vite";

/**
 * Serves a built site on loopback under a sub-path, as GitHub Pages would.
 * @param {string} folder
 */
export async function serve(folder) {
  const server = await preview({
    configFile: false,
    base: "/tracedrop/",
    appType: "mpa",
    logLevel: "error",
    build: { outDir: folder },
    preview: { host: "127.0.0.1", port: 0, cors: false },
  });
  return { url: server.resolvedUrls?.local[0] ?? "", close: () => server.close() };
}
