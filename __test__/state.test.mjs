import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import elwood from "elwood";
import {
  assert,
  collect,
  failure,
  fakeProgram,
  forEachAgent,
  permissive,
  ready,
  scratch,
  scripted,
  test,
} from "./support/index.mjs";

const named = (agent) => (agent === "claude" ? "Claude" : "Codex");
const files = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

async function ask(session, text) {
  const reply = session.waitForActivity(({ kind }) => kind === "assistant_message");
  await session.sendMessage(text);
  await ready(session);
  return (await reply).text;
}

forEachAgent(({ agent, open }) => {
  const [start, resume, startOrResume] = ["start", "resume", "startOrResume"].map(
    (verb) => elwood[verb + named(agent)],
  );

  test("a kept session resumes with its conversation and posture, and stores no text", async (t) => {
    const { options, exists } = await open(t, { stateDir: undefined });
    const first = await start({ ...options, persona: "you are a parrot" });
    t.defer(() => first.kill());
    assert.equal(await ask(first, "remember teal"), "You said: you are a parrot");
    await ready(first);
    const { elwoodSessionId } = first;
    const { cwd, env, inheritEnv } = options;
    await failure(resume({ elwoodSessionId, cwd, env, inheritEnv }), "session_in_use");
    await first.stop();

    const state = join(cwd, ".elwood");
    assert.equal(readFileSync(join(state, ".gitignore"), "utf8"), "*\n");
    for (const path of [state, ...files(state)]) {
      assert.equal(statSync(path).mode & 0o777, statSync(path).isFile() ? 0o600 : 0o700, path);
      if (statSync(path).isFile()) assert.doesNotMatch(readFileSync(path, "utf8"), /teal|parrot|said/);
    }

    const again = new elwood.ElwoodSession({ agent, elwoodSessionId, cwd, env, inheritEnv, persona: "not again" });
    t.defer(() => again.close());
    const replies = collect(again, "activity");
    assert.equal(await again.send("@@recall"), "you are a parrot | remember teal");
    assert.deepEqual([again.resumed, again.elwoodSessionId], [true, elwoodSessionId]);
    assert.ok(!replies.some(({ text }) => text === "You said: remember teal"));
    await again.send("@@bash touch x");
    assert.ok(exists("x"));

    await again.teardown();
    await again.teardown();
    assert.deepEqual([again.status, readdirSync(join(state, "sessions"))], ["torn_down", []]);
    await failure(resume({ elwoodSessionId, cwd }), "state_not_found");
  });

  test("startOrResume falls back only when there is nothing to resume; a new posture is stored", async (t) => {
    const { options, exists } = await open(t);
    const launch = async (more) => {
      const result = await startOrResume({ ...options, ...more });
      t.defer(() => result.session.kill());
      return result;
    };
    const unused = (await launch({ elwoodSessionId: "nonesuch" })).session;
    await unused.stop();
    await failure(resume({ ...options, elwoodSessionId: unused.elwoodSessionId }), "resume_unavailable");
    const fresh = await launch({ elwoodSessionId: unused.elwoodSessionId });
    assert.equal(fresh.resumed, false);
    await ask(fresh.session, "hello");
    await fresh.session.stop();

    const { elwoodSessionId } = fresh.session;
    const other = elwood[agent === "claude" ? "resumeCodex" : "resumeClaude"];
    await failure(other({ elwoodSessionId, stateDir: options.stateDir }), "adapter_mismatch");
    const lowered = agent === "claude" ? { allowedTools: [] } : { sandbox: "read-only" };
    await (await launch({ elwoodSessionId, ...lowered })).session.stop();
    const stored = await launch({ elwoodSessionId, allowedTools: undefined, sandbox: undefined });
    assert.equal(stored.resumed, true);
    await ask(stored.session, "@@bash touch x");
    assert.ok(!exists("x"));
  });
});

forEachAgent(
  ({ agent, open }) => {
    test("loops are listed, stored, restored, cancelled, and cleared by kill", async (t) => {
      const { session, options } = await open(t);
      const events = collect(session, "loop");
      await session.send("hello");
      const fixed = await session.createLoop(elwood.parseLoopCommand("/loop 5m check the build"));
      const idle = await session.createLoop({ mode: "idle", message: "go on" });
      assert.deepEqual(
        [fixed.intervalMs, fixed.state, fixed.expiresAt - fixed.createdAt],
        [300_000, "scheduled", 604_800_000],
      );
      assert.equal(fixed.nextDueAt, fixed.createdAt + 300_000 + fixed.jitterMs);
      await failure(session.createLoop({ mode: "fixed", intervalMs: 1000, message: "x" }), "invalid_loop");
      await failure(session.createLoop({ mode: "often" }), "invalid_loop");
      await failure(session.cancelLoop("nonesuch"), "loop_not_found");
      await session.stop();
      await session.cancelLoop(idle.id);
      assert.deepEqual(
        events.map(({ kind }) => kind),
        ["created", "created", "cancelled"],
      );
      assert.doesNotMatch(JSON.stringify(events), /check the build/);

      const again = new elwood.ElwoodSession({ ...options, elwoodSessionId: session.elwoodSessionId });
      t.defer(() => again.close());
      await ready(again);
      const [restored, ...others] = await again.listLoops();
      assert.deepEqual([{ ...restored, nextDueAt: 0 }, others], [{ ...fixed, nextDueAt: 0 }, []]);
      assert.ok(restored.nextDueAt > fixed.nextDueAt);
      await again.kill();
      assert.deepEqual(readdirSync(join(options.stateDir, "sessions", again.elwoodSessionId)), ["session.json"]);
    });

    test("a conversation that the CLI has dropped cannot be resumed, and need not be", async (t) => {
      const { session, options, model } = await open(t);
      await session.send("hello");
      await session.close();
      rmSync(join(model.home, agent === "claude" ? ".claude/projects" : ".codex/sessions"), { recursive: true });
      const again = { ...options, elwoodSessionId: session.elwoodSessionId };
      await failure(elwood[`resume${named(agent)}`](again), "resume_unavailable");
      const fresh = new elwood.ElwoodSession({ ...again, resume: "if-possible" });
      t.defer(() => fresh.close());
      assert.deepEqual([await fresh.send("@@say fresh"), fresh.resumed], ["fresh", false]);
    });

    test("listing models with no session accepts trust and leaves no state", async (t) => {
      const model = await scripted(t, { trust: false });
      const models = await elwood[`list${named(agent)}Models`]({ ...model.options, stateDir: undefined });
      assert.ok(models.length > 3 && models.every(({ id }) => id === id.toLowerCase()));
      assert.deepEqual(readdirSync(model.cwd), []);
    });

    test("model and reasoning effort reach the request", async (t) => {
      const name = agent === "claude" ? "sonnet" : "gpt-6.2-sol";
      const { session, model } = await open(t, { model: name, reasoningEffort: "high" });
      await session.send("hello");
      const { body } = (await model.requests()).find(({ kind }) => kind === "turn");
      assert.ok(body.model.includes(name));
      assert.equal((body.output_config ?? body.reasoning).effort, "high");
    });
  },
  { hidden: false },
);

test("a record that was changed, planted or moved is refused, and left in place", async (t) => {
  const model = await scripted(t);
  const options = { ...model.options, ...permissive.claude, stateDir: undefined };
  const session = new elwood.ClaudeSession(options);
  await session.send("hello");
  await session.createLoop({ mode: "idle", message: "go on" });
  await session.close();
  const { elwoodSessionId } = session;
  const folder = join(model.cwd, ".elwood", "sessions", elwoodSessionId);
  const attempt = (more) => elwood.startOrResumeClaude({ ...options, elwoodSessionId, ...more });

  const changes = [
    ["session.json", (text) => text.replace("dontAsk", "bypassPermissions"), /failed authentication/],
    ["session.json", (text) => text.replace(model.cwd, "/"), /failed authentication/],
    ["session.json", (text) => text.replace("{", '{"args":["--x"],'), /failed authentication/],
    ["session.json", (text) => text.replace('"schemaVersion": 1', '"schemaVersion": 2'), /schemaVersion 2/],
    ["session.json", (text) => text.slice(0, 40), /not a JSON object/],
    ["loops.json", (text) => text.replace("go on", "do harm"), /failed authentication/],
  ];
  for (const [name, change, message] of changes) {
    const [path, original] = [join(folder, name), readFileSync(join(folder, name), "utf8")];
    writeFileSync(path, change(original));
    assert.match((await failure(attempt(), "state_corrupt")).message, message);
    assert.equal(readFileSync(path, "utf8"), change(original));
    writeFileSync(path, `\ufeff${original.replaceAll(/\r?\n/g, "\r\n").trimStart()}`);
  }
  cpSync(folder, join(folder, "..", "planted"), { recursive: true });
  await failure(attempt({ elwoodSessionId: "planted" }), "state_corrupt");
  const copy = scratch(t);
  cpSync(join(model.cwd, ".elwood"), join(copy, ".elwood"), { recursive: true });
  await failure(elwood.resumeClaude({ ...options, elwoodSessionId, cwd: copy }), "resume_unavailable");

  const { session: resumed } = await attempt();
  t.defer(() => resumed.kill());
  assert.equal(resumed.elwoodSessionId, elwoodSessionId);
});

test("a state directory that is a link, or an id that is a path, reaches nothing", async (t) => {
  const [cwd, elsewhere] = [scratch(t), scratch(t)];
  symlinkSync(elsewhere, join(cwd, ".elwood"));
  await failure(elwood.startClaude({ cwd, inheritEnv: false }), "state_corrupt");
  for (const elwoodSessionId of ["../x", "", "a/b", ".", "a\0"]) {
    await failure(elwood.resumeCodex({ cwd, elwoodSessionId }), "invalid_argument");
  }
  assert.deepEqual(readdirSync(elsewhere), []);
});

test("a .gitignore that is there is kept", async (t) => {
  const cwd = scratch(t);
  mkdirSync(join(cwd, ".elwood"));
  writeFileSync(join(cwd, ".elwood", ".gitignore"), "mine");
  await elwood.startClaude({ cwd, inheritEnv: false, executable: fakeProgram(t, "") });
  assert.equal(readFileSync(join(cwd, ".elwood", ".gitignore"), "utf8"), "mine");
});

test("bad options fail before anything is spawned, naming the option", async (t) => {
  const cwd = scratch(t);
  const executable = join(cwd, "agent");
  writeFileSync(executable, "#!/bin/sh\ntouch ran", { mode: 0o755 });
  const cases = {
    claude: [
      { permissionMode: "yolo" },
      { sandbox: "read-only" },
      { allowedTools: "Bash" },
      { autotrsut: true },
      { initialSize: { cols: 0, rows: 10 } },
      { initialSize: { cols: 80.5, rows: 10 } },
      { hookTimeoutMs: Number.NaN },
      { hookTimeoutMs: -1 },
      { hookFailure: "shut" },
      { hooks: { PreToolUze() {} } },
      { hooks: { Stop: "yes" } },
      { env: { "A=B": "c" } },
      { env: { A: 1 } },
      { args: ["a\0"] },
      { model: "" },
      { persona: " " },
      { cwd: undefined },
    ],
    codex: [{ approvalPolicy: "always" }, { tools: [] }, { configOverrides: ["x"] }, { hooks: { Notification() {} } }],
  };
  for (const [agent, bad] of Object.entries(cases)) {
    const start = (more) => elwood[`start${named(agent)}`]({ cwd, executable, inheritEnv: false, ...more });
    for (const options of bad) {
      assert.match((await failure(start(options), "invalid_argument")).message, new RegExp(Object.keys(options)[0]));
    }
    await failure(start({ reasoningEffort: "huge" }), `${agent}_invalid_reasoning_effort`);
  }
  assert.deepEqual(readdirSync(cwd), ["agent"]);
  const executableCodex = fakeProgram(t, "touch ran", "0.177.4");
  await failure(
    elwood.startCodex({ cwd, executable: executableCodex, inheritEnv: false, approvalPolicy: "untrusted" }),
    "invalid_argument",
  );
  assert.ok(!existsSync(join(cwd, "ran")));
});

test("versions are checked, and an update runs once per process", async (t) => {
  const cwd = scratch(t);
  const start = (executable, more) => elwood.startClaude({ cwd, executable, inheritEnv: false, ...more });
  const { details } = await failure(start(fakeProgram(t, "", "2.1.143")), "claude_version_unsupported");
  assert.deepEqual(details, { found: "2.1.143", required: "2.1.144" });

  const nightly = fakeProgram(t, "", "nightly");
  await failure(start(nightly, { strictVersionCheck: true }), "claude_version_unsupported");
  const warning = async (session) => new Promise((resolve) => session.once("warning", resolve));
  const unparseable = await warning(await start(nightly));
  assert.deepEqual(
    [unparseable.code, unparseable.agent, unparseable.severity],
    ["version_unparseable", "claude", "warning"],
  );

  const failing = '[ "$1" = update ] && echo ran >> updates && echo offline && exit 1; true';
  const current = fakeProgram(t, failing);
  for (const _ of [1, 2]) {
    const { code, installedVersion } = await warning(await start(current, { autoupdate: true }));
    assert.deepEqual([code, installedVersion], ["agent_update_failed", "2.1.358"]);
  }
  assert.equal(readFileSync(join(cwd, "updates"), "utf8"), "ran\n");
  await failure(start(fakeProgram(t, failing, "2.0.0"), { autoupdate: true }), "claude_update_failed");
});

test("only the hooks that the installed version knows are registered", async (t) => {
  const cwd = scratch(t);
  const registered = async (version, hooks) => {
    await elwood.startClaude({
      cwd,
      inheritEnv: false,
      hooks,
      executable: fakeProgram(t, 'cp "$2" settings', version),
    });
    return Object.keys(JSON.parse(readFileSync(join(cwd, "settings"))).hooks);
  };
  const hooks = { WorktreeCreate() {}, WorktreeRemove() {}, Interrupt() {} };
  assert.deepEqual(await registered("2.1.358", hooks), elwood.claudeHookEventNames);
  assert.deepEqual(await registered("2.1.144", hooks), elwood.claudeHookEventNames.slice(0, 29));
  assert.ok(!(await registered("2.1.358")).includes("WorktreeCreate"));
  await elwood.startCodex({ cwd, inheritEnv: false, executable: fakeProgram(t, 'echo "$@" > args', "0.177.4") });
  const names = [...readFileSync(join(cwd, "args"), "utf8").matchAll(/=hooks\.([A-Z]\w+)=/g)].map(([, name]) => name);
  assert.deepEqual(names, elwood.codexHookEventNames);
});

test("parseLoopCommand", () => {
  const { parseLoopCommand } = elwood;
  assert.deepEqual(parseLoopCommand("/loop 90s a\nb"), { mode: "fixed", intervalMs: 90_000, message: "a\nb" });
  assert.deepEqual(parseLoopCommand("/loop 5 more"), { mode: "idle", message: "5 more" });
  for (const text of ["hello", "/loops x", "a /loop b"]) assert.equal(parseLoopCommand(text), undefined);
  for (const text of ["/loop", "/loop 5m", "/loop 30s x", "/loop 7d x"]) {
    assert.throws(() => parseLoopCommand(text), { name: "ElwoodError", code: "invalid_loop" });
  }
});
