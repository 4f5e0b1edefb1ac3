import { existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "node:test";
import { documentOf } from "./support/command.mjs";
import { agents, assert, elwood, scratch, scripted, test, until } from "./support/index.mjs";

async function kept(t, agent) {
  const model = await scripted(t);
  const run = (...args) => elwood(args, { cwd: model.home, env: model.options.env });
  const json = async (status, ...args) => documentOf(await run(...args, "--output=json"), status);
  const keep = async (...args) => (await json(0, "--agent", agent, "-C", model.cwd, "--keep", ...args)).sessionId;
  return { model, run, json, keep, list: async () => (await json(0, "sessions")).sessions };
}

for (const agent of agents) {
  describe(agent, () => {
    test("a kept session resumes with its agent, workspace and posture, until --ephemeral removes it", async (t) => {
      const { model, run, json, keep, list } = await kept(t, agent);
      const id = await keep("--approval", "readonly", "The colour is teal");
      const [{ createdAt, lastUsedAt, ...listed }] = await list();
      assert.deepEqual(listed, { id, agent, cwd: model.cwd, resumable: true, live: false });
      assert.ok(createdAt <= lastUsedAt);
      assert.doesNotMatch(
        readFileSync(join(model.home, ".local/state/elwood/sessions", id, "session.json"), "utf8"),
        /teal/,
      );

      const other = agents.find((name) => name !== agent);
      assert.match((await json(2, "--resume", id, "--agent", other, "hi")).error.message, /belongs to/);
      const defaults = {
        agent: other,
        persona: "never",
        claude: { permissionMode: "acceptEdits" },
        codex: { sandbox: "workspace-write" },
      };
      mkdirSync(join(model.home, ".config/elwood"), { recursive: true });
      writeFileSync(join(model.home, ".config/elwood/config.json"), JSON.stringify(defaults));
      const { settings } = await json(0, "config", "effective", "--resume", id);
      assert.equal(settings[agent === "claude" ? "tools" : "sandbox"].source, "stored-session");
      assert.deepEqual(await run("resume", id, "@@recall"), { status: 0, stdout: "The colour is teal\n", stderr: "" });

      const denied = await json(1, "--resume", id, "--fail-on-denied", "@@bash touch made");
      assert.deepEqual(
        [denied.sessionId, denied.cleanup.action, existsSync(join(model.cwd, "made"))],
        [id, "preserve", false],
      );
      const allow = ["--approval=gated", "--decider=rule"];
      const last = await json(0, "--resume", id, "--ephemeral", ...allow, "@@bash touch made");
      assert.deepEqual(
        [last.sessionId, last.cleanup.action, existsSync(join(model.cwd, "made"))],
        [null, "teardown", true],
      );
      assert.deepEqual(await list(), []);
      assert.equal((await json(1, "resume", id, "hi")).error.code, "state_not_found");
    });

    test("a scripted session can be kept too, and tells its id on stderr", async (t) => {
      const options = { cwd: scratch(t), env: { ELWOOD_STATE_DIR: scratch(t) } };
      const { stderr } = await elwood(["--scripted", "--agent", agent, "--keep", "first"], options);
      const [, id] = stderr.match(/^elwood: session (\S+)\n$/);
      assert.equal((await elwood(["resume", id, "@@recall"], options)).stdout, "first\n");
    });
  });
}

test("pruning goes by count and age, and spares what is running, unreadable or not Elwood's", async (t) => {
  const { model, run, json, keep, list } = await kept(t, "claude");
  const folder = (id) => join(model.home, ".local/state/elwood/sessions", id);
  const [old, middle, recent] = [await keep("a"), await keep("b"), await keep("c")];
  const { transcriptPath } = JSON.parse(readFileSync(join(folder(old), "session.json"), "utf8"));
  const then = new Date(Date.now() - 8 * 86_400_000);
  for (const file of [transcriptPath, join(folder(old), "session.json")]) utimesSync(file, then, then);
  for (const name of ["foreign", "broken"]) mkdirSync(folder(name));
  writeFileSync(join(folder("broken"), "session.json"), "{");
  const { stdout, stderr } = await run("sessions");
  assert.match(stdout, new RegExp(`^ID +AGENT.*\n${recent} +claude +resumable.*\n${middle}.*\n${old}.*\n$`));
  assert.match(stderr, /broken.*state_corrupt/);

  const pruned = async (...args) => (await json(0, "sessions", "--prune", ...args)).removed;
  assert.deepEqual(await pruned("--keep", "1", "--dry-run"), [middle, old]);
  assert.deepEqual(await pruned("--older-than", "9"), []);
  assert.deepEqual(await pruned("--keep", "1", "--older-than", "7"), [old]);

  const running = run("resume", middle, "@@wait 60000");
  await until(async () => (await model.requests()).some(({ prompt }) => prompt === "@@wait 60000"));
  const busy = await json(1, "resume", middle, "--ephemeral", "hi");
  assert.deepEqual([busy.error.code, busy.cleanup.action], ["session_in_use", "none"]);
  assert.deepEqual(await pruned("--all"), [recent]);
  assert.deepEqual(
    (await list()).map(({ id, live }) => [id, live]),
    [[middle, true]],
  );
  running.child.kill("SIGINT");
  assert.equal((await running).status, 130);
  assert.deepEqual(
    [await pruned("--all"), existsSync(folder("foreign")), existsSync(folder("broken"))],
    [[middle], true, true],
  );
});

test("a resume lifts no prohibition, and readonly revokes what was allowed", async (t) => {
  const { model, json, keep } = await kept(t, "claude");
  const id = await keep(
    "--allowed-tools=Bash",
    "--disallowed-tools=Bash(mkdir:*)",
    "--deny-pattern=touch a",
    "--approval=auto",
    "hi",
  );
  const attempts = [
    ["a", "touch"],
    ["a", "touch", "--deny-pattern=other"],
    ["b", "mkdir", "--disallowed-tools=WebFetch"],
    ["c", "touch", "--approval=readonly"],
  ];
  for (const [name, program, ...flags] of attempts) {
    const { denials } = await json(0, "resume", id, ...flags, `@@bash ${program} ${name}`);
    assert.deepEqual([denials.length, existsSync(join(model.cwd, name))], [1, false], flags.join());
  }
  const { settings } = await json(0, "config", "effective", "--resume", id);
  assert.deepEqual(settings.approval, { value: "readonly", source: "stored-session" });
});
