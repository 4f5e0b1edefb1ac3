// Measures Elwood beside its baselines, on the real CLIs and the scripted model, and prints a Markdown table.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { ElwoodSession } from "../index.js";
import { agents, command, PATH } from "../scripts/agents.mjs";
import { startScriptedModel } from "../testing.js";
import { startFloor } from "./floor.mjs";
import { lastPages } from "./history.mjs";
import { elapsed, medians } from "./measure.mjs";

/** @typedef {"claude" | "codex"} Agent */
/** @typedef {Awaited<ReturnType<typeof startScriptedModel>>} Model */
/** @typedef {[work: string, baseline: number, elwood: number]} Row */

const UNATTENDED = {
  claude: { permissionMode: "dontAsk" },
  codex: { sandbox: "workspace-write", approvalPolicy: "never" },
};
/** Lets the side that ran last finish drawing and writing, which would otherwise be charged to the next. */
const REST_MS = 120;

/** @type {(agent: Agent, model: Model, options: object) => ElwoodSession} */
const open = (agent, model, options) => new ElwoodSession({ agent, ...model.options, ...options });
/** @param {Model} model */
const environment = (model) => ({ ...model.options.env, LANG: "C.UTF-8", SHELL: "/bin/bash" });
/** @param {() => Promise<unknown>} work */
const rested = (work) => sleep(REST_MS).then(() => elapsed(work));

/** @type {(agent: Agent, model: Model) => Promise<Row[]>} */
async function warmTurn(agent, model) {
  const floor = await startFloor(agent, { cwd: model.cwd, env: environment(model) });
  const [sender, runner] = [open(agent, model, UNATTENDED[agent]), open(agent, model, UNATTENDED[agent])];
  const [bare, send, run] = await medians(31, [
    (n) => rested(() => floor.turn(`turn ${n}`)),
    (n) => rested(async () => assert.equal(await sender.send(`turn ${n}`), `You said: turn ${n}`)),
    (n) => rested(async () => assert.equal((await runner.run(`turn ${n}`)).text, `You said: turn ${n}`)),
  ]);
  await Promise.all([floor.stop(), sender.close(), runner.close()]);
  return [
    ["Warm turn, `send`", bare, send],
    ["Warm turn, `run`", bare, run],
  ];
}

/** @type {(agent: Agent, model: Model) => Promise<Row[]>} */
async function onePrompt(agent, model) {
  const options = { cwd: model.cwd, env: environment(model) };
  const bareTui = async () => {
    const floor = await startFloor(agent, options);
    const reported = await floor.turn("hello");
    await floor.stop();
    return reported;
  };
  const elwood = async () => {
    const running = promisify(execFile)(command, ["--agent", agent, "hello"], options);
    running.child.stdin?.end();
    assert.equal((await running).stdout, "You said: hello\n");
  };
  const [bare, ours] = await medians(15, [() => elapsed(bareTui), () => elapsed(elwood)]);
  return [["One-prompt command", bare, ours]];
}

/**
 * The tool prints the time at which it starts. The clock runs from the last word of Elwood's that it waits for.
 * @type {(agent: Agent, model: Model) => Promise<Row[]>}
 */
async function decision(agent, model) {
  let answeredAt = 0;
  const now = () => (answeredAt = performance.timeOrigin + performance.now());
  const inAdvance = {
    claude: { permissionMode: "dontAsk", allowedTools: ["Bash"] },
    codex: { sandbox: "danger-full-access", approvalPolicy: "never" },
  };
  const allowed = open(agent, model, { ...inAdvance[agent], hooks: { PreToolUse: () => void now() } });
  const decided = open(agent, model, { decider: () => now() && "allow" });
  const clock = "touch x; perl -MTime::HiRes=time -e 'print time * 1000'";
  /** @type {(session: ElwoodSession, directive: string) => Promise<number>} */
  const sample = async (session, directive) => {
    answeredAt = Number.NaN;
    const ms = Number((await session.send(`${directive} ${clock}`)).slice("Result: ".length)) - answeredAt;
    assert.ok(ms > 0);
    return ms;
  };
  const [before, after] = await medians(15, [() => sample(allowed, "@@bash"), () => sample(decided, "@@escalate")]);
  await Promise.all([allowed.close(), decided.close()]);
  return [["Decider's answer to tool start", before, after]];
}

/** @type {(agent: Agent, model: Model) => Promise<Row[]>} */
async function history(agent, model) {
  const [small, large] = await lastPages(() => open(agent, model, UNATTENDED[agent]), model.options.stateDir);
  return [["Last page of a 100 MB history", small, large]];
}

console.log(`${cpus()[0].model}, ${availableParallelism()} cores, ${process.platform}, Node ${process.version}\n`);
console.log("| Work | Agent | Baseline, ms | Elwood, ms | Ratio |\n| --- | --- | --: | --: | --: |");
for (const measure of [warmTurn, onePrompt, decision, history]) {
  for (const agent of agents) {
    const model = await startScriptedModel({ env: { PATH } });
    for (const [work, baseline, elwood] of await measure(agent, model)) {
      console.log(
        `| ${work} | ${agent} | ${baseline.toFixed(0)} | ${elwood.toFixed(0)} | ${(elwood / baseline).toFixed(2)} |`,
      );
    }
    await model.close();
  }
}
