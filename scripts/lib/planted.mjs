// Judges the findings on a recording with a planted problem. tests/planted/README.md describes a case.

/** @typedef {{ rule: string, title: string, text: string, advice?: string, tone: string }} Finding */
/** @typedef {{ input: string, truth: string, names: string, never?: string | null, healthy?: boolean }} Case */

/**
 * What is wrong with the findings, if anything.
 * @param {Case} expected
 * @param {Finding[]} findings
 */
export function faultOf({ names, never, healthy }, findings) {
  const verdict = findings.find(({ rule }) => !rule.startsWith("data."));
  if (healthy && findings.some(({ tone }) => tone === "warning")) return "a healthy trace gets a warning";
  if (healthy === false && verdict?.tone !== "warning") return "the verdict does not warn";
  if (!verdict || !new RegExp(names, "i").test(verdict.text)) return "the verdict does not name the cause";
  const words = findings.flatMap(({ title, text }) => [title, text]);
  return never && words.some((it) => new RegExp(never, "i").test(it)) ? "a finding names a wrong cause" : undefined;
}
