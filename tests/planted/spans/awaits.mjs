// Awaits 40 lookups one after another, or all at once: `node awaits.mjs sick|healthy`.
import { setTimeout } from "node:timers/promises";

/** @param {number} id */
async function fetchUser(id) {
  console.time(`fetchUser ${id}`);
  await setTimeout(15);
  console.timeEnd(`fetchUser ${id}`);
}

const ids = [...Array(40).keys()];
console.time("loadTeam");
if (process.argv[2] === "sick") {
  for (const id of ids) await fetchUser(id);
} else {
  await Promise.all(ids.map(fetchUser));
}
console.timeEnd("loadTeam");
