// The cost of the terminal pipeline to its host, beside node-pty with @xterm/headless.
import assert from "node:assert/strict";
import { join } from "node:path";
import { root } from "../scripts/agents.mjs";
import { output } from "./agents.mjs";
import { fieldMedians } from "./measure.mjs";
import { bare, file, scratch, standIn } from "./scratch.mjs";
import { flood } from "./workloads.mjs";

/** @typedef {import("./measure.mjs").Comparison} Comparison */

/** @type {(side: string, job: object) => Promise<import("./measure.mjs").Sample>} */
async function inHost(side, job) {
  const args = [join(root, "bench/host.mjs"), JSON.stringify({ agent: "claude", side, ...job })];
  return JSON.parse(await output(process.execPath, args, { cwd: scratch, env: bare }));
}

/** @type {(rounds: number, job: object, baseline?: string) => ReturnType<typeof fieldMedians>} */
const compare = (rounds, job, baseline = "baseline") =>
  fieldMedians(
    rounds,
    [baseline, "elwood"].map((side) => () => inHost(side, job)),
    0,
  );

/** @type {(work: string, sides: import("./measure.mjs").Sample[], field: string, most?: number) => Comparison} */
const row = (work, [baseline, elwood], field, most) => ({
  work,
  baseline: baseline[field],
  elwood: elwood[field],
  most,
});

export async function floods() {
  const rows = [];
  for (const kind of /** @type {const} */ (["plain", "redraw", "CJK"])) {
    const text = flood(kind);
    const program = standIn(`exec cat ${file("flood", text)}`);
    assert.deepEqual(await inHost("elwood", { task: "exact", program, sessions: 8 }), { exact: 8 });
    for (const sessions of [1, 8, 32]) {
      /** @type {(side: string, delay: boolean) => () => ReturnType<typeof inHost>} */
      const run = (side, delay) => async () => {
        const sample = await inHost(side, { task: "output", program, sessions, delay });
        if (side === "elwood") assert.equal(sample.characters, text.length * sessions, "output was lost");
        return sample;
      };
      const rounds = { 1: 7, 8: 3, 32: 1 }[sessions] ?? 1;
      const costs = await fieldMedians(rounds, [run("baseline", false), run("elwood", false)], 0);
      const delays = await fieldMedians(rounds, [run("baseline", true), run("elwood", true)], 0);
      const name = `Flood, ${kind} × ${sessions}`;
      rows.push(
        row(`${name}: host CPU`, costs, "host", kind === "redraw" ? 1 / 2 : 2 / 3),
        row(`${name}: JS-thread CPU`, costs, "thread", 1 / 20),
        row(`${name}: event-loop p99`, delays, "p99", 1 / 3),
      );
    }
  }
  return rows;
}

export async function recordings() {
  const rows = [];
  for (const [agent, title, cast] of [
    ["claude", "Claude Code", "long-answer"],
    ["codex", "Codex", "tool-turn"],
  ]) {
    const program = standIn(`exec "${process.execPath}" "${join(root, "bench/player.mjs")}" ${agent}/${cast}`);
    const costs = await compare(3, { task: "output", program, agent, sessions: 8 });
    const name = `Recording of ${title} × 8`;
    rows.push(row(`${name}: host CPU`, costs, "host", 1 / 2), row(`${name}: JS-thread CPU`, costs, "thread", 1 / 6));
  }
  return rows;
}

export async function latencies() {
  const echo = await compare(5, { task: "echo", program: standIn("printf .; exec cat") });
  const spawn = await compare(5, { task: "spawn", program: standIn("printf .; read -n 1") }, "nodePty");
  return [
    row("Key echo", echo, "ms", 1),
    row("Module load", await compare(21, { task: "load" }), "ms", 1 / 3),
    row("Start with a 1 GB heap: longest JS stall", spawn, "stall", 1 / 5),
    row("Start with a 1 GB heap: all JS-thread time", spawn, "busy"),
  ];
}
