// Turns on the real CLIs, beside the other ways to get one.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SessionPool } from "../index.js";
import { command, PATH } from "../scripts/agents.mjs";
import { environment, onEachAgent, open, output, PERMISSIVE, UNATTENDED } from "./agents.mjs";
import { startFloor } from "./floor.mjs";
import { elapsed, medians } from "./measure.mjs";

/** Named here so that the type check does not need the benchmark's packages. */
const SDK = "@anthropic-ai/claude-agent-sdk";
/** Lets the side that ran last finish drawing and writing, which would otherwise be charged to the next. */
const REST_MS = 120;
/** A pooled session has waited at least this long, as it does on a server that is not overloaded. */
const POOLED_MS = 1500;

/** @param {() => Promise<unknown>} work */
const rested = (work) => sleep(REST_MS).then(() => elapsed(work));

export const warm = onEachAgent(async (agent, model) => {
  const floor = await startFloor(agent, { cwd: model.cwd, env: environment(model) });
  const [sender, runner] = [open(agent, model), open(agent, model)];
  await Promise.all([sender.start(), runner.start()]);
  const [baseline, send, run] = await medians(41, [
    (n) => rested(() => floor.turn(`turn ${n}`)),
    (n) => rested(async () => assert.equal(await sender.send(`turn ${n}`), `You said: turn ${n}`)),
    (n) => rested(async () => assert.equal((await runner.run(`turn ${n}`)).text, `You said: turn ${n}`)),
  ]);
  await Promise.all([floor.stop(), sender.close(), runner.close()]);
  return [
    { work: "Warm turn with `send`", baseline, elwood: send, most: 1.5 },
    { work: "Warm turn with `run`", baseline, elwood: run, most: 1.5 },
  ];
});

export const oneShot = onEachAgent(async (agent, model) => {
  const options = { cwd: model.cwd, env: environment(model) };
  const bareTui = async () => {
    const floor = await startFloor(agent, options);
    const reported = await floor.turn("hello");
    await floor.stop();
    return reported;
  };
  /** @param {string} format */
  const elwood = async (format) =>
    assert.match(await output(command, ["--agent", agent, "--output", format, "hello"], options), /You said: hello/);
  const sides = [bareTui, () => elwood("text"), () => elwood("json")];
  const [baseline, text, json] = await medians(
    15,
    sides.map((side) => () => elapsed(side)),
  );
  return [
    { work: "One-prompt command", baseline, elwood: text, most: 1.25 },
    { work: "One-prompt command with JSON", baseline, elwood: json, most: 1.25 },
  ];
});

export const pooled = onEachAgent(async (agent, model) => {
  const [cwd, env, answer] = [model.cwd, environment(model), "You said: hello"];
  const pool = new SessionPool({ size: 1, agent, ...model.options, ...UNATTENDED[agent] });
  /** @param {() => Promise<import("../index.js").ElwoodSession>} take */
  const job = async (take) => {
    await sleep(POOLED_MS);
    const start = performance.now();
    const session = await take();
    assert.equal(await session.send("hello"), answer);
    const ms = performance.now() - start;
    await Promise.all([session.close(), pool.ready()]);
    return ms;
  };
  const alone = async () => {
    const session = open(agent, model);
    await session.waitForStatus((status) => status === "ready");
    return job(async () => session);
  };
  /** @param {string[]} args */
  const headless = async (args) => {
    await sleep(POOLED_MS);
    return elapsed(async () => assert.equal((await output(agent, args, { cwd, env })).trim(), answer));
  };
  const { query } = await import(SDK);
  const sdk = async () => {
    await sleep(POOLED_MS);
    const options = { cwd, env, pathToClaudeCodeExecutable: join(PATH.split(":")[0], "claude") };
    const start = performance.now();
    let ms = 0;
    for await (const { result } of query({ prompt: "hello", options })) {
      if (result === answer) ms = performance.now() - start;
    }
    assert.ok(ms > 0);
    return ms;
  };
  const rivals =
    agent === "claude"
      ? { "`claude -p`": () => headless(["-p", "--permission-mode", "dontAsk", "hello"]), "the Agent SDK": sdk }
      : { "`codex exec`": () => headless(["exec", "--skip-git-repo-check", "hello"]) };
  await pool.ready();
  const [elwood, lone, ...others] = await medians(11, [
    () => job(() => pool.acquire()),
    alone,
    ...Object.values(rivals),
  ]);
  await pool.close();
  return [
    ...Object.keys(rivals).map((name, index) => ({
      work: `Pooled job against ${name}`,
      baseline: others[index],
      elwood,
      most: 1 / 2,
    })),
    { work: "Pooled job against a lone ready session", baseline: lone, elwood },
  ];
});

/** The tool prints the time at which it starts. The clock runs from the last word of Elwood's that it waits for. */
export const decision = onEachAgent(async (agent, model) => {
  let answeredAt = 0;
  const now = () => (answeredAt = performance.timeOrigin + performance.now());
  const allowed = open(agent, model, { ...PERMISSIVE[agent], hooks: { PreToolUse: () => void now() } });
  const decided = open(agent, model, { decider: () => now() && "allow" });
  const clock = "touch x; perl -MTime::HiRes=time -e 'print time * 1000'";
  /** @type {(session: import("../index.js").ElwoodSession, directive: string) => Promise<number>} */
  const sample = async (session, directive) => {
    answeredAt = Number.NaN;
    const ms = Number((await session.send(`${directive} ${clock}`)).slice("Result: ".length)) - answeredAt;
    assert.ok(ms > 0);
    return ms;
  };
  const [baseline, elwood] = await medians(15, [() => sample(allowed, "@@bash"), () => sample(decided, "@@escalate")]);
  await Promise.all([allowed.close(), decided.close()]);
  return [{ work: "Decider's answer to tool start", baseline, elwood }];
});
