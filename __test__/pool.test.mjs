import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "node:test";
import { SessionPool } from "elwood";
import {
  agents,
  assert,
  collect,
  failure,
  fakeProgram,
  gitInit,
  permissive,
  scratch,
  scripted,
  test,
  until,
} from "./support/index.mjs";

/** A pool whose launches each add their process id to a file. `before` runs ahead of the real CLI. */
async function open(t, agent, options, { before = "", ...modelOptions } = {}) {
  const [model, log] = [await scripted(t, modelOptions), join(scratch(t), "launches")];
  const version = execFileSync(agent, ["--version"], { env: model.options.env, encoding: "utf8", stdio: "pipe" });
  const executable = fakeProgram(t, `echo $$ >> ${log}\n${before}\nexec ${agent} "$@"`, version.trim());
  gitInit(model.cwd);
  const pool = new SessionPool({ agent, ...model.options, ...permissive[agent], executable, ...options });
  t.defer(() => pool.close());
  const acquire = async (options) => {
    const session = await pool.acquire(options);
    t.defer(() => session.close());
    return session;
  };
  const launches = () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n").map(Number) : []);
  return { pool, model, acquire, launches };
}

for (const agent of agents) {
  describe(agent, () => {
    test("each caller gets a ready session of their own, in order, and the pool refills", async (t) => {
      const { pool, model, acquire } = await open(t, agent, { size: 1, persona: "@@say first" });
      await pool.ready();
      const order = [];
      const sessions = await Promise.all([0, 1].map((index) => acquire().finally(() => order.push(index))));
      assert.deepEqual(
        [order, sessions.map(({ status }) => status)],
        [
          [0, 1],
          ["ready", "ready"],
        ],
      );
      await sessions[0].send("a secret");
      assert.equal(await sessions[1].send("@@recall"), "@@say first");
      await pool.ready();
      assert.equal(pool.available, 1);

      await pool.close();
      const kept = sessions.map(({ elwoodSessionId }) => elwoodSessionId);
      assert.deepEqual(readdirSync(join(model.options.stateDir, "sessions")).sort(), kept.sort());
      assert.equal(await sessions[0].send("still here"), "You said: still here");
      await failure(pool.acquire(), "session_not_running");
    });

    test("a session that died while it waited is replaced, even at the last moment", async (t) => {
      const { pool, acquire, launches } = await open(t, agent, { size: 1 });
      await pool.ready();
      process.kill(launches()[0], "SIGKILL");
      await until(() => launches().length === 2 && pool.available === 1);
      // What npm installs of Codex can be a script with the program as its child.
      const child = spawnSync("pgrep", ["-P", `${launches()[1]}`, "-x", "codex"], { encoding: "utf8" }).stdout;
      process.kill((process.platform === "linux" && Number(child)) || launches()[1], "SIGKILL");
      assert.equal(await (await acquire()).send("hello"), "You said: hello");
    });

    test("a dialog at start fails the pool, and nothing is launched until somebody asks again", async (t) => {
      const { pool, launches } = await open(t, agent, { size: 1 }, { trust: false });
      assert.equal((await failure(pool.ready(), "blocked_prompt")).details.kind, "trust");
      await failure(pool.acquire(), "blocked_prompt");
      await pool.close();
      assert.equal(launches().length, 2);
    });
  });
}

test("the refill waits for the first turn of the session that was handed out, or for a second", async (t) => {
  const { pool, acquire, launches } = await open(t, "claude", { size: 1 });
  await pool.ready();
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const session = await acquire();
  const during = collect(session, "hook:Stop", () => launches().length);
  await session.send("hello");
  await pool.ready();
  assert.deepEqual([during, launches().length], [[1], 2]);
  await acquire();
  t.mock.timers.tick(1000);
  await pool.ready();
  t.mock.timers.reset();
  assert.equal(launches().length, 3);
});

test("a failed launch reaches every caller, and a later one can succeed", async (t) => {
  const broken = join(scratch(t), "broken");
  writeFileSync(broken, "");
  const { pool, acquire } = await open(t, "claude", { size: 1 }, { before: `[ -e ${broken} ] && exit 3` });
  await Promise.all(
    [pool.ready(), acquire(), acquire(), acquire()].map((call) => failure(call, "claude_start_failed")),
  );
  rmSync(broken);
  assert.equal((await acquire()).status, "ready");
});

test("a caller is served though a launch fails and the one spare dies", async (t) => {
  const [first, gate] = [join(scratch(t), "first"), join(scratch(t), "gate")];
  const before = `if mkdir ${first}; then echo $$ > ${first}/pid; until [ -e ${gate} ]; do sleep 0.02; done; exit 3; fi`;
  const { pool, acquire, launches } = await open(t, "codex", { size: 2 }, { before });
  await until(() => pool.available === 1);
  const failed = pool.ready().catch(() => {});
  writeFileSync(gate, "");
  await failed;
  process.kill(
    launches().find((pid) => pid !== Number(readFileSync(join(first, "pid"), "utf8"))),
    "SIGKILL",
  );
  assert.equal(await (await acquire()).send("hello"), "You said: hello");
});

test("a handed-out session has its early warnings, and is not watched by the pool", async (t) => {
  const { acquire } = await open(t, "claude", { size: 1, decider: { type: "rule" } });
  const warnings = collect(await acquire(), "warning", ({ code }) => code);
  await until(() => warnings.length > 0);
  assert.deepEqual(warnings, ["decider_unused"]);
  const asking = await open(t, "claude", { size: 1, permissionMode: "default", allowedTools: [] });
  await failure((await asking.acquire()).send("@@bash touch x"), "blocked_prompt");
});

test("a signal withdraws a caller, and close ends what is still starting", async (t) => {
  const { pool, model, launches } = await open(t, "codex", { size: 2 });
  const controller = new AbortController();
  const [withdrawn, waiting] = [
    pool.acquire({ signal: controller.signal }),
    failure(pool.acquire(), "session_not_running"),
  ];
  controller.abort(new Error("no need"));
  await assert.rejects(withdrawn, /no need/);
  await Promise.all([pool.close(), waiting]);
  assert.deepEqual(readdirSync(join(model.options.stateDir, "sessions")), []);
  for (const pid of launches()) assert.throws(() => process.kill(pid, 0), /ESRCH/);
});

test("bad options are refused", async () => {
  const make = async (options) => new SessionPool({ agent: "claude", size: 1, ...options });
  for (const options of [
    { size: 0 },
    { size: 1.5 },
    { size: 257 },
    { agent: "other" },
    { elwoodSessionId: "a" },
    { persona: " " },
  ]) {
    assert.equal((await failure(make(options), "invalid_argument")).details.option, Object.keys(options)[0]);
  }
  const pool = await make({ modle: "x" });
  assert.match((await failure(pool.ready(), "invalid_argument")).message, /modle/);
  await pool.close();
});
