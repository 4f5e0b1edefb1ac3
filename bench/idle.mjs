// What sessions cost while they wait. Run as a process of its own, with --expose-gc, on Linux.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { CodexSession } from "../index.js";
import { file, scratch, standIn } from "./scratch.mjs";
import { recording } from "./workloads.mjs";

const SESSIONS = 100;
const WATCHED_MS = 5000;

/** @type {(path: string, field: string) => number} */
const number = (path, field) => Number(readFileSync(path, "utf8").match(new RegExp(`^${field}:\\s*(\\d+)`, "m"))?.[1]);
const threads = () => readdirSync("/proc/self/task").map((id) => `/proc/self/task/${id}`);
const launchers = () =>
  threads()
    .flatMap((path) => readFileSync(`${path}/children`, "utf8").split(" ").filter(Boolean))
    .map((pid) => `/proc/${pid}`);
/** @type {(paths: string[], each: (path: string) => number) => number} */
const sum = (paths, each) => paths.reduce((total, path) => total + each(path), 0);

/** Of the launchers, and of the threads that are not Node's own. */
function wakeUps() {
  const ours = threads().filter((path) => /^(elwood|notify)/.test(readFileSync(`${path}/comm`, "utf8")));
  assert.ok(ours.length > 0 && launchers().length > SESSIONS);
  return sum([...ours, ...launchers()], (path) => number(`${path}/status`, "voluntary_ctxt_switches"));
}

/** A real session's output, up to the end of its turn. */
const events = recording("codex/tool-turn").map(({ data }) => data);
const screen = events.slice(0, events.findLastIndex((data) => data.includes("state=done")) + 1).join("");
const executable = standIn(`cat ${file("screen", screen)}; exec sleep 600`);

/** @param {number} count */
async function start(count) {
  const sessions = Array.from(
    { length: count },
    () => new CodexSession({ executable, cwd: scratch, inheritEnv: false }),
  );
  await Promise.all(sessions.map((session) => session.waitForStatus((status) => status === "ready")));
  // Longer than tokio keeps a thread that has nothing to do.
  await sleep(11_000);
  globalThis.gc?.();
  const memory = sum(["/proc/self", ...launchers()], (path) => number(`${path}/smaps_rollup`, "Pss"));
  return { sessions, memory, threads: threads().length };
}

const [first, rest] = [await start(1), await start(SESSIONS)];
const [before, loop] = [wakeUps(), performance.eventLoopUtilization()];
await sleep(WATCHED_MS);
console.log(
  JSON.stringify({
    "Wake-ups in 5 s": wakeUps() - before,
    "JS-thread time in 5 s, ms": performance.eventLoopUtilization(loop).active,
    "Memory each, with its launcher, MiB": (rest.memory - first.memory) / SESSIONS / 1024,
    "Threads more than for one session": rest.threads - first.threads,
  }),
);
await Promise.all([...first.sessions, ...rest.sessions].map((session) => session.kill()));
