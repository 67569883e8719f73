// Prints the licences of what is compiled into the command on this system.

import { noticesOf } from "./lib/notices.mjs";
import { output } from "./lib/run.mjs";

console.log(noticesOf("tracedrop", output("rustc", "--print", "host-tuple")));
