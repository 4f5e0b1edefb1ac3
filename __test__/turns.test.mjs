import { manyTurns } from "./support/endurance.mjs";
import { asking, assert, collect, failure, forEachAgent, gitInit, isRunning, test, until } from "./support/index.mjs";

forEachAgent(({ agent, open }) => {
  test("a reply, and a second turn that recalls the first", async (t) => {
    const { session } = await open(t);
    const statuses = collect(session, "status", ({ status }) => status);
    assert.equal(session.status, "starting");
    assert.equal(await session.send("the colour is teal"), "You said: the colour is teal");
    assert.equal(await session.send("@@recall"), "the colour is teal");
    await session.close();
    assert.deepEqual(statuses, ["running", "ready", "running", "ready", "running", "ready", "stopped"]);
  });

  test("text, tool call, result and text come in order, once each", async (t) => {
    const { session } = await open(t);
    const events = [];
    for await (const event of session.stream("@@both Checking.")) events.push(event);
    assert.deepEqual(
      events.map(({ type, text, name, output }) => [type, text ?? output?.trim() ?? name]),
      [
        ["text", "Checking."],
        ["tool_call", "Bash"],
        ["tool_result", "both"],
        ["text", "Result: both"],
      ],
    );
    const [, call, result] = events;
    assert.equal(agent === "claude" ? JSON.parse(call.input).command : call.input, "echo both");
    assert.deepEqual([result.toolCallId, result.name, result.isError], [call.toolCallId, "Bash", false]);

    const run = await session.run("@@think Done.");
    assert.deepEqual(run.events, [
      { type: "thinking", text: "Thinking about: Done." },
      { type: "text", text: "Done." },
    ]);
    assert.deepEqual([run.text, run.outcome, run.denials], ["Done.", "completed", []]);
    assert.ok(run.durationMs > 0);
    assert.deepEqual([run.usage.inputTokens, run.usage.outputTokens], [100, agent === "claude" ? 10 : 20]);
    assert.equal((await session.run("@@both Again.")).usage.inputTokens, 200);
  });

  test("turns run in the order of their calls, and one that is left early still runs", async (t) => {
    const { session } = await open(t);
    const unread = session.stream("first");
    const left = session.stream("@@both second");
    const last = session.send("@@recall");
    for await (const _ of left) break;
    assert.equal(await last, "first | @@both second");
    assert.deepEqual((await unread.next()).value, { type: "text", text: "You said: first" });
  });

  test("turns of every kind in a row", async (t) => {
    await manyTurns((await open(t)).session, 15);
  });

  test("an API error fails the turn with a category, and the next turn works", async (t) => {
    const { session } = await open(t);
    for (const [status, category] of [
      [400, "unknown"],
      [401, "authentication"],
      [429, "rate_limited"],
      [500, "network_or_api"],
    ]) {
      const { details } = await failure(session.send(`@@fail ${status}`), "turn_failed");
      assert.deepEqual([details.category, details.agentError.category, details.response], [category, category, ""]);
      assert.equal(await session.send(`@@say after ${status}`), `after ${status}`);
    }
  });

  test("a turn that fails half way keeps its text in the error", async (t) => {
    const replies = [{ text: "Half.", bash: "echo x" }, { fail: 400 }];
    const { session } = await open(t, {}, { rules: { rules: [{ match: "go", replies }] } });
    assert.equal((await failure(session.send("go"), "turn_failed")).details.response, "Half.");
  });

  test("a trust prompt blocks without autotrust, and the prompt does not answer it", async (t) => {
    const { session, model, prompts } = await open(t, {}, { trust: false });
    gitInit(model.cwd);
    const error = await failure(session.send("yes"), "blocked_prompt");
    assert.deepEqual([error.details.kind, error.details.dialog], ["trust", `${agent}-workspace_trust-prompt`]);
    assert.match(error.message, /autotrust/);
    await failure(session.send("again"), "blocked_prompt");
    assert.equal(session.status, "blocked");
    assert.deepEqual(await prompts(), []);
  });

  test("autotrust accepts a trust prompt, and the session is never blocked", async (t) => {
    const { session, model } = await open(t, { autotrust: true }, { trust: false });
    gitInit(model.cwd);
    const activity = collect(session, "activity", ({ kind, label }) => `${kind} ${label}`);
    assert.equal(await session.send("@@say trusted"), "trusted");
    assert.equal(activity.filter((entry) => entry === "startup_prompt workspace_trust").length, 1);
    assert.ok(!activity.includes("status blocked"));
  });

  test("a permission dialog blocks, and a later prompt does not approve it", async (t) => {
    const { session, exists } = await open(t, { ...asking[agent], allowedTools: undefined });
    assert.equal((await failure(session.send("@@escalate touch x"), "blocked_prompt")).details.kind, "permission");
    await failure(session.send("1"), "blocked_prompt");
    await session.close();
    assert.ok(!exists("x"));
  });

  test("an agent that dies mid-turn rejects, and leaves no process", async (t) => {
    const sleeper = `sleep 9${process.pid}1`;
    const { session } = await open(
      t,
      {},
      { rules: { rules: [{ match: "go", replies: [{ text: "Half.", bash: sleeper }] }] } },
    );
    const exits = collect(session, "terminal:exit");
    const events = session.stream("go");
    const queued = failure(session.send("never"), "session_not_running");
    assert.equal((await events.next()).value.text, "Half.");
    await until(() => isRunning(sleeper));
    await session.kill();
    const rest = async () => {
      for await (const _ of events);
    };
    assert.equal((await failure(rest(), "agent_exited")).details.response, "Half.");
    await queued;
    assert.ok(!isRunning(sleeper));
    assert.deepEqual([session.status, exits.length, exits[0].signal], ["killed", 1, 9]);
    await failure(session.send("late"), "session_not_running");
  });
});
