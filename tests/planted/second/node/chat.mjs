// A chat server that subscribes each connection to a room. With the argument `forget`, it never unsubscribes one.
import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

const room = new EventEmitter().setMaxListeners(0);
const open = [];
const end = Date.now() + 14_000;
for (let id = 0; Date.now() < end; id++) {
  const history = Array.from({ length: 100 }, (_, line) => ({ id, line, text: "Good morning, all. ".repeat(10) }));
  const recent = [JSON.stringify(history)];
  const listener = (message) => recent.push(message);
  room.on("message", listener);
  open.push(listener);
  if (open.length > 300) {
    const closed = open.shift();
    if (process.argv[2] !== "forget") room.off("message", closed);
  }
  if (id % 2 === 0) await sleep(8);
}
