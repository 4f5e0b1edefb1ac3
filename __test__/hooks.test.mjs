import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { asking, assert, collect, failure, fakeProgram, forEachAgent, scratch, test } from "./support/index.mjs";

const deny = { permissionDecision: "deny", permissionDecisionReason: "not today" };
const never = () => new Promise(() => {});

/** Opens a session whose private home is the only thing in a folder of the test's. */
async function withHome(t, open, options) {
  const [parent, opened] = [scratch(t), await open(t, options)];
  process.env.TMPDIR = parent;
  const started = opened.session.start();
  delete process.env.TMPDIR;
  await started;
  return { ...opened, home: join(parent, readdirSync(parent)[0]) };
}

forEachAgent(({ open }) => {
  test("a deny stops the tool, its reason reaches the model, and the events come in order", async (t) => {
    const order = [];
    const PreToolUse = async ({ tool_name, tool_input }) => {
      order.push(`handler ${tool_name} ${tool_input.command}`);
      await sleep(20);
      return deny;
    };
    const { session, exists } = await open(t, { hooks: { PreToolUse } });
    session.on("hook", ({ hook_event_name }) => hook_event_name === "PreToolUse" && order.push("hook"));
    session.on("activity", (a) => a.hookEventName === "PreToolUse" && order.push(`${a.kind} ${a.label}`));
    const { text, denials, events } = await session.run("@@bash touch x");
    assert.match(text, /not today/);
    assert.ok(!exists("x"));
    assert.deepEqual(order, ["hook", "hook PreToolUse", "handler Bash touch x", "hook_result deny"]);
    assert.deepEqual([denials.map(({ name }) => name), events[1].isError], [["Bash"], true]);
  });

  test("a Stop handler that blocks after 3 s keeps the turn going, and a queued message waits", async (t) => {
    const Stop = async ({ stop_hook_active, last_assistant_message }) => {
      if (stop_hook_active || last_assistant_message !== "first") return;
      await sleep(3000);
      return { decision: "block", reason: "@@say more" };
    };
    const { session, prompts } = await open(t, { hooks: { Stop } });
    const statuses = collect(session, "status", ({ status }) => status);
    assert.deepEqual(await Promise.all([session.send("@@say first"), session.send("@@say queued")]), [
      "first\n\nmore",
      "queued",
    ]);
    assert.deepEqual(await prompts(), ["@@say first", "@@say more", "@@say queued"]);
    assert.equal(statuses.length, 6);
  });

  test("a tool whose handler is still deciding when the turn is interrupted never runs", async (t) => {
    let allow;
    const decision = new Promise((resolve) => (allow = resolve));
    const { session, exists } = await open(t, { hooks: { PreToolUse: { Bash: () => decision } } });
    const turn = session.run("@@bash touch x");
    await session.waitForActivity(({ hookEventName }) => hookEventName === "PreToolUse");
    await session.interrupt();
    allow({ permissionDecision: "allow" });
    assert.equal((await turn).outcome, "interrupted");
    assert.equal(await session.send("@@bash sleep 0.3; echo after"), "Result: after");
    assert.ok(!exists("x"));
  });
});

forEachAgent(
  ({ agent, open }) => {
    test("a per-tool map can change a tool's input; listeners come after the option", async (t) => {
      const Bash = ({ tool_input }) =>
        tool_input.command === "echo a"
          ? { permissionDecision: "allow", updatedInput: { command: "echo b" } }
          : undefined;
      const unknown = ({ tool_name }) => ({ ...deny, permissionDecisionReason: tool_name });
      const { session } = await open(t, { hooks: { PreToolUse: { Bash, unknown } } });
      const errors = collect(session, "hookError");
      const unsubscribe = session.on("hook:PreToolUse", () => deny);
      assert.equal(await session.send("@@bash echo a"), "Result: b");
      assert.match(await session.send("@@bash echo c"), /not today/);
      unsubscribe();
      session.once("hook:PreToolUse", () => ({ permissionDecision: "allow" }));
      assert.equal(await session.send("@@bash echo c"), "Result: c");
      if (agent === "codex")
        assert.match(await session.send('@@tool view_image {"path":"a.png"}'), /unknown:view_image/);
      assert.deepEqual(errors, []);
    });

    test("a deny with no reason stops the tool too", async (t) => {
      const { session, exists } = await open(t, { hooks: { PreToolUse: () => ({ permissionDecision: "deny" }) } });
      await session.send("@@bash touch x");
      assert.ok(!exists("x"));
    });

    test("PermissionRequest allows and denies with no dialog left to answer", async (t) => {
      const PermissionRequest = async ({ tool_input }) => {
        await sleep(500);
        return tool_input.command.endsWith("yes") ? { behavior: "allow" } : { behavior: "deny", message: "not that" };
      };
      const { session, exists } = await open(t, {
        ...asking[agent],
        allowedTools: undefined,
        hooks: { PermissionRequest },
      });
      await session.send("@@escalate touch yes");
      assert.match(await session.send("@@escalate touch no"), /not that/);
      assert.deepEqual([exists("yes"), exists("no")], [true, false]);
    });

    for (const hookFailure of ["open", "closed"]) {
      test(`a handler that throws, hangs or answers nonsense fails ${hookFailure}`, async (t) => {
        const faults = {
          handler_error: () => assert.fail("a bug"),
          timeout: never,
          invalid_response: () => ({ permissionDecision: "maybe" }),
        };
        const PreToolUse = ({ tool_input }) => faults[tool_input.command.split(" ")[1]]();
        const { session, exists } = await open(t, { hookFailure, hookTimeoutMs: 300, hooks: { PreToolUse } });
        const errors = collect(session, "hookError");
        const results = collect(session, "activity");
        for (const category of Object.keys(faults)) {
          await session.send(`@@bash touch ${category}`);
          assert.equal(exists(category), hookFailure === "open", category);
        }
        assert.deepEqual(
          errors.map(({ hookEventName, category, timeoutMs }) => [hookEventName, category, timeoutMs]),
          Object.keys(faults).map((category) => ["PreToolUse", category, category === "timeout" ? 300 : undefined]),
        );
        const failed = results.filter(({ label }) => label === "error").map(({ failedOpen }) => failedOpen);
        assert.deepEqual(failed, Array(3).fill(hookFailure === "open"));
      });

      test(`a dead socket fails ${hookFailure}`, async (t) => {
        const { session, home, exists } = await withHome(t, open, { hookFailure });
        session.once("hook:UserPromptSubmit", () => rmSync(join(home, "socket")));
        assert.match(await session.send("@@bash touch x"), /^Result:/);
        assert.equal(exists("x"), hookFailure === "open");
      });
    }

    test("with hookFailure closed, a tool whose payload is over 8 MiB does not run", async (t) => {
      const filler = "0123456789abcde ".repeat((8 * 1024 * 1024 - 208) / 16);
      const tool =
        agent === "claude"
          ? { name: "Write", input: { file_path: "x", content: filler } }
          : { name: "exec_command", input: { cmd: `touch x # ${filler}` } };
      const rules = join(scratch(t), "rules.json");
      writeFileSync(rules, JSON.stringify({ rules: [{ match: "go", replies: [{ tool }] }] }));
      const options = { hookFailure: "closed", allowedTools: agent === "claude" ? ["Write"] : undefined };
      const { session, exists } = await open(t, options, { rules });
      assert.match(await session.send("go"), /over 8 MiB/);
      assert.ok(!exists("x"));
    });

    test("the socket ignores a wrong token, and reports a payload that is not JSON", async (t) => {
      const { session, home } = await withHome(t, open, {});
      const errors = collect(session, "hookError", ({ hookEventName, category }) => [hookEventName, category]);
      const ask = async (request) =>
        Buffer.concat(await connect(join(home, "socket")).end(request).toArray()).toString();
      assert.equal(await ask('wrong Stop\n{"hook_event_name":"Stop"}'), "");
      assert.equal(await ask(`${readFileSync(join(home, "token"))} Other\nnot json`), "+");
      assert.equal(await session.send("@@say fine"), "fine");
      assert.deepEqual(errors, [["Unknown", "invalid_input"]]);
    });

    test("a listener that throws starves no other, and one that was removed never fires", async (t) => {
      const { session } = await open(t);
      const warned = new Promise((resolve) => process.once("warning", resolve));
      session.once("status", () => assert.fail("a bug"));
      session.once("status", async () => assert.fail("an async bug"));
      const late = [];
      const removed = ({ status }) => late.push(status);
      session.once("status", () => session.off("status", removed));
      session.on("status", removed);
      const statuses = collect(session, "status", ({ status }) => status);
      assert.equal(await session.send("@@say fine"), "fine");
      assert.deepEqual([statuses[0], late], ["running", []]);
      assert.match((await warned).message, /status listener threw: a bug/);
    });
  },
  { hidden: false },
);

forEachAgent(
  ({ open }) => {
    test("a blocked prompt fails its turn, and is not glued to the next", async (t) => {
      const UserPromptSubmit = ({ prompt }) =>
        prompt === "secret" ? { decision: "block", reason: "no secrets" } : undefined;
      const { session, prompts } = await open(t, { hooks: { UserPromptSubmit } });
      const error = await failure(session.send("secret"), "turn_failed");
      assert.deepEqual([error.details.category, /no secrets/.test(error.message)], ["prompt_blocked", true]);
      assert.equal(await session.send("next"), "You said: next");
      assert.deepEqual(await prompts(), ["next"]);
    });

    test("the person's own hooks still run, and one that blocks Stop or a prompt is followed", async (t) => {
      const { session, model } = await open(t);
      const hook = (command) => [{ hooks: [{ type: "command", command: fakeProgram(t, command) }] }];
      const hooks = {
        Stop: hook(`grep -q '"stop_hook_active":true' || { sleep 0.3; echo '@@say more' >&2; exit 2; }`),
        UserPromptSubmit: hook(`if grep -q '"prompt":"secret'; then echo 'mine says no' >&2; exit 2; fi`),
      };
      writeFileSync(join(model.home, ".claude/settings.json"), JSON.stringify({ hooks }));
      assert.equal(await session.send("@@say first"), "first\n\nmore");
      assert.match((await failure(session.send("secret"), "turn_failed")).message, /mine says no/);
      assert.equal(await session.send("@@say more"), "more\n\nmore");
    });

    test("context and tool output from handlers reach the model; an update that does not fit is refused", async (t) => {
      const hooks = {
        SessionStart: () => ({ additionalContext: "context from SessionStart" }),
        PreToolUse: { Bash: () => ({ permissionDecision: "allow", updatedInput: { file_path: "x" } }) },
        PostToolUse: ({ tool_response }) => ({ updatedToolOutput: { ...tool_response, stdout: "redacted" } }),
      };
      const { session, model } = await open(t, { hooks });
      const errors = collect(session, "hookError", ({ message }) => message);
      assert.equal(await session.send("@@bash echo secret"), "Result: redacted");
      assert.match(
        JSON.stringify((await model.requests()).findLast(({ kind }) => kind === "turn").body),
        /context from SessionStart/,
      );
      assert.deepEqual(errors, ["updatedInput.file_path does not fit the input of Bash."]);
    });
  },
  { only: ["claude"] },
);
