// A request loop with one planted problem: `node shop.mjs PROBLEM SECONDS`.
const [problem, seconds] = process.argv.slice(2);
const [cache, kept] = [new Array(8000), []];
const order = (id) => ({ id, lines: new Array(120).fill(id) });
let tick = 0;
const timer = setInterval(() => {
  tick++;
  for (let i = 0; i < 60; i++) cache[i] = order(i);
  for (let i = 0; i < 8; i++) cache[(tick * 8 + i) % cache.length] = order(tick);
  for (let i = 0; i < 8 && problem === "leak"; i++) kept.push(order(tick));
  if (problem === "explicit" && tick % 400 === 0) globalThis.gc();
}, 1);
setTimeout(() => clearInterval(timer), Number(seconds) * 1000);
