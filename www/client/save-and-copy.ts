// Saves files and copies text. Nothing leaves the user's machine.

/** Safari reads a download's address some time after the click. */
const OBJECT_URL_LIFETIME_MS = 30_000;

/** Names the file after the trace, so that the files of two traces can lie in one folder. */
export function saveNamedAfter(trace: string, ending: string, content: BlobPart) {
  save(`${trace.split("/").at(-1)}.${ending}`, content);
}

export function save(name: string, content: BlobPart) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
}

/** Saves the copy of the hosted page that the service worker keeps, since a link to the host fails offline. */
export async function saveKeptPage(click: MouseEvent) {
  if (!navigator.serviceWorker?.controller) return;
  click.preventDefault();
  const kept = await caches.match((await navigator.serviceWorker.ready).scope);
  if (kept) save("tracedrop.html", await kept.blob());
  else location.assign("tracedrop.html");
}

/** Returns a label for the outcome. Safari copies only during the click, so text that takes time is a promise. */
export async function copy(text: string | Promise<string>): Promise<string> {
  try {
    const blob = Promise.resolve(text).then((text) => new Blob([text], { type: "text/plain" }));
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    return "Copied";
  } catch {
    return "The browser refused to copy";
  }
}
