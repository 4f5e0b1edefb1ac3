// One measurement of one pipeline, in a process of its own. It takes a JSON argument and prints a JSON sample.
import { readFileSync } from "node:fs";
import { monitorEventLoopDelay, performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { cpu, median } from "./measure.mjs";
import { pipelines } from "./pipelines.mjs";

/** @type {{ task: keyof typeof tasks, side: keyof typeof pipelines, program: string, agent: string, sessions: number, delay?: boolean }} */
const { task, side, program, agent, sessions, delay } = JSON.parse(process.argv[2]);
const loadStart = performance.now();
const open = pipelines[side]();
const loadMs = performance.now() - loadStart;
const job = { program, agent, cwd: process.cwd(), onData() {}, onExit() {} };

/** Starts the program, and resolves at its first output. `next` then resolves at each further one. */
async function interactive() {
  /** @type {(value?: unknown) => void} */
  let arrived;
  const next = () => new Promise((resolve) => (arrived = resolve));
  const first = next();
  const session = open({ ...job, onData: () => arrived() });
  await first;
  return { session, next };
}

const tasks = {
  load: async () => ({ ms: loadMs }),

  async output() {
    const delays = monitorEventLoopDelay({ resolution: 1 });
    const before = { host: cpu.process(), thread: cpu.thread() };
    let characters = 0;
    const onData = (/** @type {string} */ data) => {
      characters += data.length;
    };
    // The sampler has a cost of its own, so CPU is taken from runs without it.
    if (delay) delays.enable();
    const run = () => new Promise((resolve) => open({ ...job, onData, onExit: () => resolve(undefined) }));
    await Promise.all(Array.from({ length: sessions }, run));
    return {
      host: cpu.process() - before.host,
      thread: cpu.thread() - before.thread,
      p99: delays.percentile(99) / 1e6,
      characters,
    };
  },

  /** How many sessions gave exactly the text of the file `flood`. */
  async exact() {
    const expected = readFileSync("flood", "utf8");
    /** @type {() => Promise<boolean>} */
    const run = () =>
      new Promise((resolve) => {
        const chunks = /** @type {string[]} */ ([]);
        open({ ...job, onData: (data) => void chunks.push(data), onExit: () => resolve(chunks.join("") === expected) });
      });
    return { exact: (await Promise.all(Array.from({ length: sessions }, run))).filter(Boolean).length };
  },

  async echo() {
    const { session, next } = await interactive();
    const times = [];
    while (times.length < 200) {
      await sleep(10);
      const [echoed, start] = [next(), performance.now()];
      session.write("x");
      await echoed;
      times.push(performance.now() - start);
    }
    await session.kill();
    return { ms: median(times) };
  },

  /** `busy` is all the thread's work up to the first output. `stall` is the call, or all the rest if that is more. */
  async spawn() {
    const heap = Array.from({ length: 1024 }, () => new Array(1 << 17).fill(0.5));
    const stalls = [];
    const busy = [];
    while (busy.length < 25) {
      await sleep(100);
      const [before, start] = [performance.eventLoopUtilization(), performance.now()];
      const starting = interactive();
      const call = performance.now() - start;
      const { session } = await starting;
      busy.push(performance.eventLoopUtilization(before).active);
      stalls.push(Math.max(call, busy[busy.length - 1] - call));
      session.write("x");
    }
    return { stall: median(stalls), busy: median(busy), heap: heap.length };
  },
};

console.log(JSON.stringify(await tasks[task]()));
