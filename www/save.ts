// The ways in which text leaves the page. Both stay on this machine.

export function save(name: string, content: BlobPart) {
  const href = URL.createObjectURL(new Blob([content], { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Gives the words that say how it went. */
export async function copy(text: string): Promise<string> {
  try {
    await navigator.clipboard.writeText(text);
    return "Copied";
  } catch {
    return "The browser refused to copy";
  }
}
