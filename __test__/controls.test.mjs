import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { listening } from "./support/dialogs.mjs";
import {
  asking,
  assert,
  blocked,
  collect,
  failure,
  forEachAgent,
  GATED,
  ready,
  shows,
  test,
  until,
} from "./support/index.mjs";

const replied = (session, text) =>
  session.waitForActivity((a) => a.kind === "assistant_message" && a.text.trim() === text);
const hook = (session, name) => session.waitForActivity((a) => a.hookEventName === name);

forEachAgent(({ agent, open }) => {
  test("messages go one per ready, in order, and the decisions say why", async (t) => {
    const { session, prompts } = await open(t);
    const statuses = collect(session, "status", ({ status }) => status);
    await Promise.all(["one", "two", "three"].map((text) => session.sendMessage(text)));
    assert.equal(session.status, "running");
    await ready(session);
    assert.deepEqual(await prompts(), ["one", "two", "three"]);
    assert.equal(statuses.join(), "running,ready,".repeat(4).slice(0, -1));
    assert.deepEqual(
      session.session
        .statusDecisions()
        .slice(0, 4)
        .map(({ evidence, from, to }) => `${evidence} ${from} ${to}`),
      [
        "startup_usable starting running",
        "initial_ready running ready",
        "caller_submitted ready running",
        "hook_turn_ended running ready",
      ],
    );
  });

  test("guidance joins a turn at its next tool result, and passes a waiting message", async (t) => {
    const { session, prompts, path } = await open(t);
    const running = hook(session, "PreToolUse");
    await session.sendMessage(`@@bash ${GATED}`);
    await running;
    const [steered, waited] = [replied(session, "steered"), replied(session, "waited")];
    const statuses = collect(session, "status", ({ status }) => status);
    const sent = [session.sendMessage("@@say waited"), session.sendGuidance("@@say steered")];
    // Calls are taken in order, so both are in the queue once this one is answered.
    await session.listLoops();
    writeFileSync(path("go"), "");
    await Promise.all([...sent, steered, waited]);
    await ready(session);
    assert.deepEqual(await prompts(), [`@@bash ${GATED}`, "@@say steered", "@@say waited"]);
    assert.deepEqual(statuses, ["ready", "running", "ready"]);
  });

  test("a prompt sent while the model writes is answered, and not taken for the next turn's answer", async (t) => {
    const { session } = await open(t);
    await session.sendMessage("@@slow 1000");
    const answered = replied(session, "passed");
    const next = session.send("@@say next");
    await session.sendPrompt("@@say passed");
    await answered;
    assert.equal(await next, "next");
  });

  test("interrupt ends a turn with the text so far, and does nothing when idle", async (t) => {
    const { session } = await open(t);
    const early = session.run("never");
    await session.interrupt();
    assert.equal((await early).outcome, "interrupted");
    await ready(session);
    await Promise.all([session.interrupt(), session.interrupt()]);
    const turn = session.run("@@slow 30000");
    await shows(session, "word3");
    await Promise.all([session.interrupt(), session.interrupt()]);
    assert.equal(session.status, "ready");
    const { outcome, text } = await turn;
    assert.equal(outcome, "interrupted");
    assert.match(text, agent === "claude" ? /^word1 word2 word3/ : /^$/);
    assert.equal(await session.send("@@say after"), "after");
  });

  test("Escape before the first token: the old text is not glued to the next prompt", async (t) => {
    const { session, prompts } = await open(t);
    for (const [n, stop] of [() => session.interrupt(), () => session.sendKeys("\x1b")].entries()) {
      const turn = session.run(`@@wait 3000${n}`);
      await until(async () => (await prompts()).includes(`@@wait 3000${n}`));
      await stop();
      assert.equal((await turn).outcome, "interrupted");
      assert.equal(await session.send("new"), "You said: new");
    }
  });

  test("a signal withdraws a queued turn, and interrupts a running one", async (t) => {
    const { session, prompts } = await open(t);
    const [first, second] = [new AbortController(), new AbortController()];
    const running = assert.rejects(session.send("@@bash sleep 5", { signal: first.signal }), { name: "AbortError" });
    const queued = assert.rejects(session.send("never", { signal: second.signal }), /my reason/);
    await hook(session, "PreToolUse");
    second.abort(new Error("my reason"));
    await queued;
    first.abort();
    await running;
    await assert.rejects(session.send("never", { signal: first.signal }), { name: "AbortError" });
    assert.equal(await session.send("@@say after"), "after");
    assert.ok(!(await prompts()).includes("never"));
  });

  test("after a timeout, the next turn waits for the agent and gets its own answer", async (t) => {
    const { session } = await open(t);
    await failure(session.send("@@slow 1500", { timeoutMs: 200 }), "wait_timeout");
    assert.equal(await session.send("@@say next"), "next");
  });

  test("a person's turn is followed; their draft is neither sent with ours nor destroyed", async (t) => {
    const { session, prompts } = await open(t);
    const warnings = collect(session, "warning", ({ code }) => code);
    await ready(session);
    await session.sendKeys(new TextEncoder().encode("half a tho"));
    const ours = session.send("ours");
    await until(() => warnings.length > 0);
    await session.sendKeys("ught");
    await shows(session, "half a thought");
    assert.deepEqual([warnings, await prompts()], [["draft_in_composer"], []]);
    const theirs = replied(session, "You said: half a thought");
    // Codex takes keys that come in a burst for a paste, where Enter is a new line.
    await sleep(200);
    await session.sendKeys("\r");
    await theirs;
    assert.equal(await ours, "You said: ours");
  });

  test("a dialog blocks; guidance waits; a person's key answers it; interrupt refuses it", async (t) => {
    const { session, exists } = await open(t, { ...asking[agent], allowedTools: undefined });
    const attention = session.waitForActivity(({ kind }) => kind === "attention");
    const refused = session.run("@@escalate touch no");
    await blocked(session);
    assert.equal((await attention).label, agent === "claude" ? "claude-permission-dialog" : "codex-approval-dialog");
    const guidance = session.sendPrompt("1");
    await session.interrupt();
    assert.equal((await refused).outcome, "interrupted");
    await guidance;

    const statuses = collect(session, "status", ({ status }) => status);
    const allowed = session.send("@@escalate touch yes");
    await blocked(session);
    await listening(session);
    await session.sendKeys("1");
    await allowed;
    assert.deepEqual([exists("no"), exists("yes"), statuses.at(-1)], [false, true, "ready"]);
  });

  test("compact, and a slash command on purpose", async (t) => {
    const { session } = await open(t);
    for (const text of ["one", "two"]) await session.send(text);
    const hooks = collect(session, "hook", ({ hook_event_name }) => hook_event_name);
    await session.compact();
    assert.deepEqual([hooks.includes("PostCompact"), session.status], [true, "ready"]);
    assert.equal(await session.send("@@say compacted"), "compacted");
    await session.runCommand("/clear");
    await session.send("fresh");
    assert.equal(await session.send("@@recall"), "fresh");
    await failure(session.runCommand("!ls"), "invalid_argument");
  });

  test("listModels and setModel leave the person's settings as they were", async (t) => {
    const { session, model } = await open(t);
    await session.send("first");
    const file = join(model.home, agent === "claude" ? ".claude/settings.json" : ".codex/config.toml");
    const before = readFileSync(file);
    const models = await session.listModels();
    const [wanted, slug] = agent === "claude" ? ["sonnet", /sonnet/] : ["gpt-6.1-terra", /^gpt-6.1-terra$/];
    assert.deepEqual(
      [models[0].isCurrent, models[0].isDefault, models.length],
      [true, true, agent === "claude" ? 5 : 12],
    );
    assert.ok(models[1].label && models[1].description && models[1].raw);
    const { details } = await failure(session.setModel("nonesuch"), "model_automation_failed");
    assert.deepEqual(
      details.available,
      models.map(({ id }) => id),
    );

    await session.setModel(wanted.toUpperCase());
    await session.send("second");
    assert.match((await model.requests()).findLast(({ kind }) => kind === "turn").body.model, slug);
    const after = await session.listModels();
    assert.deepEqual(
      after.map(({ id }) => id),
      details.available,
    );
    assert.deepEqual(
      after.filter(({ isCurrent }) => isCurrent).map(({ id }) => id),
      [wanted],
    );
    await session.close();
    assert.deepEqual(readFileSync(file), before);
  });
});

forEachAgent(
  ({ open }) => {
    test("partial gives the text as it is written", async (t) => {
      const { session } = await open(t);
      const { events, text } = await session.run("@@slow 2500", { partial: true });
      const deltas = events.slice(0, -1);
      assert.ok(deltas.length > 1 && deltas.every(({ type }) => type === "text_delta"));
      assert.equal(deltas.map((delta) => delta.text).join(""), text);
    });

    test("a background task's own turn is not given as the next prompt's answer", async (t) => {
      const { session, path } = await open(t);
      const noted = replied(session, "Noted.");
      await session.send(`@@tool Bash {"command":"${GATED}; sleep 0.5","run_in_background":true}`);
      writeFileSync(path("go"), "");
      let done = false;
      noted.then(() => (done = true));
      for (let n = 0; !done && n < 30; n++) assert.equal(await session.send(`@@say own ${n}`), `own ${n}`);
      await noted;
      assert.equal(await session.send("@@say last"), "last");
    });

    test("turns and interrupts work under disableAllHooks and vim mode", async (t) => {
      const { session, model } = await open(t);
      writeFileSync(join(model.home, ".claude/settings.json"), '{"disableAllHooks":true,"editorMode":"vim"}');
      const turn = session.run("@@slow 30000");
      await shows(session, "word2");
      await session.interrupt();
      assert.equal((await turn).outcome, "interrupted");
      assert.equal(await session.send("@@say after"), "after");
    });

    test("the offer to make auto mode the default, which follows the first composer, is declined", async (t) => {
      const { session, model } = await open(t);
      const [state, settings] = [".claude.json", ".claude/settings.json"].map((name) => join(model.home, name));
      writeFileSync(state, JSON.stringify({ ...JSON.parse(readFileSync(state)), hasSeenAutoDefaultNudge: false }));
      const before = readFileSync(settings, "utf8");
      const declined = session.waitForActivity(({ label }) => label === "auto_mode_setup");
      assert.equal(await session.send("hello"), "You said: hello");
      await declined;
      assert.equal(readFileSync(settings, "utf8"), before);
    });

    test("a tall prompt goes through the inline renderer too", async (t) => {
      const { session } = await open(t, { env: { CLAUDE_CODE_NO_FLICKER: "0" } });
      for (const lines of [300, 46, 2])
        assert.equal(await session.send(`${"long\n".repeat(lines)}@@say ${lines}`), `${lines}`);
    });

    test("an arrow key does not make Elwood's returned prompt a person's draft", async (t) => {
      const { session, prompts } = await open(t);
      const turn = session.run("@@wait 30000");
      await until(async () => (await prompts()).length > 0);
      await session.sendKeys("\x1b[B");
      await session.interrupt();
      await turn;
      assert.equal(await session.send("new"), "You said: new");
    });

    test("the field that starts another session is not taken for the composer", async (t) => {
      const { session } = await open(t);
      await session.send("hello");
      await session.sendKeys("\x1b[D");
      await blocked(session);
      await failure(session.send("never"), "blocked_prompt");
    });

    test("compact with nothing to compact fails", async (t) => {
      const { session } = await open(t);
      await failure(session.compact(), "compact_failed");
      assert.equal(await session.send("@@say after"), "after");
    });
  },
  { only: ["claude"] },
);
