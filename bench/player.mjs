// Plays a recording to its terminal at the pace at which it was made, with long pauses cut short.
import { writeFileSync } from "node:fs";
import { recording } from "./workloads.mjs";

const LONGEST_PAUSE_MS = 100;
const sleeper = new Int32Array(new SharedArrayBuffer(4));
let previous = 0;
for (const { ms, data } of recording(process.argv[2])) {
  Atomics.wait(sleeper, 0, 0, Math.min(ms - previous, LONGEST_PAUSE_MS));
  previous = ms;
  writeFileSync(1, data);
}
