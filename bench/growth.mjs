// Each job at one size and at ten times it.
import assert from "node:assert/strict";
import { createHash, createHmac, randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readHistory } from "../index.js";
import { command } from "../scripts/agents.mjs";
import { environment, onEachAgent, open, output, PERMISSIVE, UNATTENDED } from "./agents.mjs";
import { cpu, elapsed, fieldMedians, median } from "./measure.mjs";
import { bare, scratch } from "./scratch.mjs";

/** @typedef {import("./measure.mjs").Sample} Sample */
/** @typedef {{ work: string, small: Sample, large: Sample }} Growth */
/** @typedef {import("../index.js").ElwoodSession} Session */

const IDS = /\b([0-9a-f]{8}(?=-[0-9a-f]{4}-)|(?:toolu|call)_[0-9a-f]{8})/g;

/**
 * `ms` is all the time, most of it the agent's. `host` is the CPU time of this process, which is Elwood's part.
 * @param {() => Promise<unknown>} work
 */
async function cost(work) {
  const before = cpu.process();
  return { ms: await elapsed(work), host: cpu.process() - before };
}

/** @type {(work: string, rounds: number, sample: (scale: 1 | 10) => Promise<Sample>) => Promise<Growth>} */
async function growth(work, rounds, sample) {
  const [small, large] = await fieldMedians(rounds, [() => sample(1), () => sample(10)], 0);
  return { work, small, large };
}

export const sizes = onEachAgent(async (agent, model) => {
  /** @type {(work: (session: Session, scale: number) => Promise<void>) => (scale: number) => Promise<Sample>} */
  const inSession = (work) => async (scale) => {
    const session = open(agent, model, PERMISSIVE[agent]);
    await session.run("warm");
    return cost(() => work(session, scale)).finally(() => session.close());
  };
  const prompt = inSession(async (session, scale) => {
    const text = `@@digest\n${"\tone line of a long prompt, of fifty bytes in all\n".repeat(2000 * scale)}end`;
    assert.equal(await session.send(text), `${createHash("sha256").update(text).digest("hex")} ${text.length}`);
  });
  const result = inSession(async (session, scale) => {
    const { events } = await session.run(`@@bash yes one line of a long tool result | head -c ${scale * 1e6}`);
    assert.ok(events.some((event) => event.type === "tool_result" && event.output.includes("long tool result")));
  });
  const answer = inSession(async (session, scale) => {
    assert.equal((await session.send(`@@lines ${5000 * scale}`)).split("\n").length, 5000 * scale);
  });
  return [
    await growth("Prompt of 100 KB, 1 MB", 3, prompt),
    await growth("Tool result of 1 MB, 10 MB", 3, result),
    await growth("Answer of 5,000 lines, 50,000", 1, answer),
  ];
});

/** A real turn's records are repeated, with new ids, to make the transcripts. */
export const transcripts = onEachAgent(async (agent, model) => {
  /** @param {number} megabytes */
  const make = async (megabytes) => {
    const session = open(agent, model);
    await session.run("@@say first");
    const query = { elwoodSessionId: session.elwoodSessionId ?? "", stateDir: model.options.stateDir };
    const [{ transcriptPath: path = "" }] = await readHistory(query);
    const first = readFileSync(path, "utf8").length;
    await session.run(`@@both ${"Checking. ".repeat(2000)}`);
    await session.close();
    const turn = readFileSync(path, "utf8").slice(first);
    for (let n = 1; statSync(path).size < megabytes * 1e6; n++) {
      const renamed = turn.replace(
        IDS,
        (id) => id.slice(0, -8) + (Number.parseInt(id.slice(-8), 16) ^ n).toString(16).padStart(8, "0").slice(-8),
      );
      appendFileSync(path, renamed.replaceAll('"ordinal":', `"ordinal":${n}`));
    }
    return query;
  };
  const queries = { 1: await make(10), 10: await make(100) };
  /** @param {1 | 10} scale */
  const resume = (scale) => {
    const session = open(agent, model, { ...UNATTENDED[agent], ...queries[scale] });
    return cost(() => session.waitForStatus((status) => status === "ready", 300_000)).finally(() => session.close());
  };
  return [
    await growth("Last page of a history of 10 MB, 100 MB", 21, (scale) => cost(() => readHistory(queries[scale]))),
    await growth("Resuming a transcript of 10 MB, 100 MB", 3, resume),
  ];
});

export const longSession = onEachAgent(async (agent, model) => {
  const [session, samples] = [open(agent, model), /** @type {Sample[]} */ ([])];
  await session.send("warm");
  for (let n = 0; n < 2000; n++) {
    samples.push(await cost(async () => assert.equal(await session.send(`turn ${n}`), `You said: turn ${n}`)));
  }
  await session.close();
  /** @param {Sample[]} turns */
  const typical = (turns) => ({ ms: median(turns.map(({ ms }) => ms)), host: median(turns.map(({ host }) => host)) });
  return [
    { work: "Turns 1–20, turns 1,981–2,000", small: typical(samples.slice(0, 20)), large: typical(samples.slice(-20)) },
  ];
});

export async function listing() {
  const [key, home] = [randomBytes(32), join(scratch, ".local/state/elwood")];
  mkdirSync(home, { recursive: true });
  writeFileSync(join(home, "record.key"), key);
  for (const count of [1000, 10_000]) {
    for (let n = 0; n < count; n++) {
      const [id, folder] = [`s${n}`, join(home, `${count}/sessions/s${n}`)];
      const record = {
        schemaVersion: 1,
        elwoodSessionId: id,
        agent: "codex",
        cwd: scratch,
        createdAt: n,
        transcriptPath: command,
        posture: {},
      };
      const mac = createHmac("sha256", key)
        .update(JSON.stringify([id, "session.json", record]))
        .digest("base64");
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, "session.json"), JSON.stringify({ ...record, mac }));
    }
  }
  /** @param {number} count */
  const list = async (count) => {
    const table = await output(command, ["sessions", "--state-dir", join(home, `${count}`)], { env: bare });
    assert.equal(table.split("\n").length, count + 2);
  };
  return [
    await growth("`elwood sessions` over 1,000 records, 10,000", 5, async (scale) => ({
      ms: await elapsed(() => list(1000 * scale)),
    })),
  ];
}

/** The profile counts its own runs. */
export const profile = onEachAgent(async (agent, model) => {
  const runs = join(model.home, "runs");
  writeFileSync(
    join(model.home, ".bash_profile"),
    `[ "$ELWOOD_RESOLVING_ENVIRONMENT" ] && echo >> ${runs} && sleep 1\n`,
  );
  const options = { cwd: model.cwd, env: environment(model) };
  /** @param {() => Promise<unknown>} work */
  const once = async (work) => {
    writeFileSync(runs, "");
    const ms = await elapsed(work);
    assert.equal(statSync(runs).size, 1, "the profile did not run just once");
    return { ms };
  };
  const script = `const { ElwoodSession } = require(${JSON.stringify(join(command, "../../index.js"))});
    const start = async (session) => session.start().then(() => session.teardown());
    Promise.all(Array.from({ length: process.argv[1] }, () => start(new ElwoodSession({ agent: "${agent}" }))));`;
  await once(() => output(command, ["--agent", agent, "hello"], options));
  await once(() => output(command, ["hello"], options));
  const host = (/** @type {number} */ scale) =>
    once(() => output(process.execPath, ["-e", script, `${scale}`], options));
  return [await growth("A 1 s login profile, with 1 session, 10", 1, host)];
});
