import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ClaudeSession } from "elwood";
import { ask, askingOptions, assertAnswers, decisions, listening, raceGuidance, raised } from "./support/dialogs.mjs";
import {
  assert,
  blocked,
  collect,
  failure,
  fakeProgram,
  forEachAgent,
  gitInit,
  ready,
  scratch,
  shows,
  test,
  until,
} from "./support/index.mjs";

const SIZES = [
  { cols: 189, rows: 48 },
  { cols: 80, rows: 24 },
  { cols: 50, rows: 20 },
];

/** Runs a turn, and gives its one dialog the answer that `choose` picks. */
async function answered(session, prompt, choose) {
  await ready(session);
  const listed = blocked(session).then(() => session.listDialogs());
  const [next, turn] = [raised(session), session.run(prompt)];
  const request = await next;
  assert.deepEqual(await listed, [request]);
  assert.deepEqual([session.listDialogs(), session.status], [[request], "blocked"]);
  await session.answerDialog(request.id, typeof choose === "function" ? choose(request) : choose);
  assert.ok(!session.listDialogs().some(({ id }) => id === request.id));
  return { request, ...(await turn) };
}

const pick = (question, ...labels) => ({
  questionId: question.id,
  optionIds: labels.map((label) => question.options.find((option) => option.label === label).id),
});

forEachAgent(({ agent, open, reports }) => {
  const openAsking = async (t, options, modelOptions) => {
    const opened = await open(t, { ...askingOptions(agent), ...options }, modelOptions);
    return { ...opened, events: collect(opened.session, "dialog", ({ phase, reason }) => reason ?? phase) };
  };

  for (const initialSize of reports ? SIZES : SIZES.slice(2)) {
    const size = `at ${initialSize.cols}x${initialSize.rows}`;

    test(`allow, deny with a reason, and each kind of question, ${size}`, async (t) => {
      const { session, exists, events } = await openAsking(t, { initialSize });
      const command = `touch yes ${"a-long-name ".repeat(25)}`.trim();
      const allowed = await answered(session, `@@escalate ${command}`, "allow");
      const { kind, tool, choices, agent: asker } = allowed.request;
      assert.deepEqual([kind, asker, tool.name, tool.input.command], ["permission", agent, "Bash", command]);
      assert.deepEqual(
        choices.map(({ id }) => id),
        ["allow", "allow_session", "deny"],
      );

      const denied = await answered(session, "@@escalate touch no", { choiceId: "deny", text: "use the other file" });
      assert.match(denied.text, /use the other file/);
      assert.deepEqual(
        [exists("yes"), exists("no"), denied.outcome, denied.denials.length],
        [true, false, "completed", 1],
      );

      const single = await answered(
        session,
        "@@ask",
        ({ choices }) => choices.find(({ label }) => label === "Blue").id,
      );
      assert.deepEqual(
        [single.request.kind, single.request.text, single.text],
        ["question", "Which colour?", "Answer: Blue"],
      );

      const free = await answered(session, "@@ask", ({ questions }) => ({
        answers: [{ questionId: questions[0].id, text: "1. Teal, é" }],
      }));
      assert.match(free.text, /1\. Teal, é/);

      const prompt = ask(
        agent,
        ["Fruit?", ["Apple", "Pear", "Plum"], true],
        ["Size?", ["Small", "Large"]],
        ["Name?", ["Ann", "Bo"]],
      );
      const fruit = agent === "claude" ? ["Apple", "Plum"] : ["Plum"];
      const steps = await answered(session, prompt, ({ questions: [first, second, third] }) => ({
        answers: [pick(second, "Large"), pick(first, ...fruit), { questionId: third.id, text: "Cy" }],
      }));
      assert.equal(steps.request.questions[0].selection, agent === "claude" ? "multiple" : "single");
      assertAnswers(agent, steps.text, { "Fruit?": fruit.join(", "), "Size?": "Large", "Name?": "Cy" });
      assert.doesNotMatch(steps.text, /Pear|Small|Ann/);
      assert.deepEqual(events, Array(5).fill(["raised", "answered"]).flat());
    });

    test(`a plan is sent back with a reason, then approved, ${size}`, async (t) => {
      const { session, model, prompts, exists } = await openAsking(t, {
        initialSize,
        ...(agent === "claude" && { permissionMode: "plan" }),
      });
      await ready(session);
      let propose = "x\n<proposed_plan>\n1. Do the thing\n</proposed_plan>";
      if (agent === "claude") {
        await session.send("hello");
        const [file] = /\/[^\s"]+\/plans\/[\w-]+\.md/.exec(
          JSON.stringify((await model.requests()).findLast((r) => r.kind === "turn").body),
        );
        await session.send(`@@tool Write ${JSON.stringify({ file_path: file, content: "1. Do the thing\n" })}`);
        propose = "@@tool ExitPlanMode {}";
      } else {
        await session.runCommand("/plan");
      }
      const respond = async (answer) => {
        const [next, turn] = [raised(session), session.send(propose)];
        const request = await next;
        assert.deepEqual([request.kind, request.text.trim()], ["plan", "1. Do the thing"]);
        await session.answerDialog(request.id, answer);
        return turn;
      };
      const back = await respond({ choiceId: "deny", text: "add tests first" });
      if (agent === "claude") assert.match(back, /add tests first/);
      else await until(async () => (await prompts()).includes("add tests first"));

      const approved = await respond("allow");
      if (agent === "claude") assert.match(approved, /approved your plan/);
      else await until(async () => /Implement the plan/.test((await prompts()).at(-1)));
      // Approving a plan approves nothing else.
      await answered(session, "@@escalate touch x", "deny");
      assert.ok(!exists("x"));
    });
  }

  test("the first answer wins, a wrong one changes nothing, and closed fires once", async (t) => {
    const { session, exists, events } = await openAsking(t);
    const made = decisions(session);
    let [next, turn] = [raised(session), session.run("@@escalate touch api")];
    let { id } = await next;
    for (const wrong of ["yes", 1, undefined, { answers: [] }, { choiceId: "allow", always: true }]) {
      await failure(session.answerDialog(id, wrong), "invalid_argument");
    }
    await Promise.all([
      session.answerDialog(id, "deny"),
      failure(session.answerDialog(id, "allow"), "dialog_not_found"),
    ]);
    await failure(session.answerDialog(id, "allow"), "dialog_not_found");
    await turn;

    [next, turn] = [raised(session), session.run("@@escalate touch person")];
    ({ id } = await next);
    await listening(session);
    await Promise.all([session.sendKeys("1"), failure(session.answerDialog(id, "deny"), "dialog_not_found"), turn]);

    [next, turn] = [raised(session), session.run("@@escalate touch interrupted")];
    await next;
    await session.interrupt();
    assert.equal((await turn).outcome, "interrupted");

    [next, turn] = [raised(session), failure(session.run("@@escalate touch closed"), "agent_exited")];
    await next;
    await Promise.all([session.close(), turn]);
    assert.deepEqual(["api", "person", "interrupted", "closed"].filter(exists), ["person"]);
    assert.deepEqual(
      events.filter((event) => event !== "raised"),
      ["answered", "answered", "cancelled", "unavailable"],
    );
    assert.deepEqual(
      made.map(({ decidedBy, label }) => `${decidedBy} ${label}`),
      ["caller deny", "person keys"],
    );
  });

  test("allow is for once; allow_session is for the same call, and writes nothing", async (t) => {
    const { session, model, path, events } = await openAsking(t);
    const prompt = "@@escalate echo x >> log";
    await answered(session, prompt, "allow");
    await answered(session, prompt, "allow_session");
    const made = decisions(session);
    await session.send(prompt);
    await answered(session, "@@escalate echo y >> log", "deny");
    assert.deepEqual(
      [readFileSync(path("log"), "utf8"), made[0].decidedBy, events.length],
      ["x\nx\nx\n", "session", 8],
    );
    for (const file of [path(".claude/settings.local.json"), join(model.home, ".codex/rules/default.rules")]) {
      assert.throws(() => readFileSync(file), { code: "ENOENT" });
    }
  });

  test("two calls at once get a dialog each, and each its own answer", async (t) => {
    const call = (name) =>
      agent === "claude"
        ? { bash: `touch ${name}` }
        : {
            name: "exec_command",
            input: { cmd: `touch ${name}`, sandbox_permissions: "require_escalated", justification: "$ touch a" },
          };
    const rules = {
      rules: [{ match: "^go", replies: [{ tools: [call("a"), call("ab"), call("b")] }, { text: "Done." }] }],
    };
    const { session, exists } = await openAsking(t, agent === "codex" ? { model: "gpt-5.5" } : {}, { rules });
    const asked = [];
    session.on("dialog", async ({ phase, request: { id, kind, tool } }) => {
      if (phase !== "raised" || kind !== "permission") return;
      asked.push(tool.input.command);
      // On Codex a denial ends the turn, so it goes to the last, once the others have run.
      if (asked.length === 3) await until(() => asked.slice(0, 2).every((command) => exists(command.slice(6))));
      session.answerDialog(id, asked.length === 3 ? "deny" : "allow");
    });
    await session.send("go");
    assert.deepEqual(asked.toSorted(), ["touch a", "touch ab", "touch b"]);
    assert.deepEqual(
      asked.map((command) => exists(command.slice(6))),
      [true, true, false],
    );
  });

  test("trust is a dialog too, which no decider answers", async (t) => {
    for (const choice of ["allow", "deny"]) {
      const { session, model } = await openAsking(t, { decider: { type: "always-approve" } }, { trust: false });
      gitInit(model.cwd);
      const [next, turn] = [raised(session), session.send("@@say trusted").catch(({ code }) => code)];
      const { id, kind, text } = await next;
      assert.deepEqual([kind, session.status, text.includes(model.cwd)], ["trust", "blocked", true]);
      await session.answerDialog(id, choice);
      assert.equal(await turn, choice === "allow" ? "trusted" : "agent_exited");
    }
  });

  test("guidance that races a permission dialog never approves it", async (t) => {
    await raceGuidance(await openAsking(t), 6);
  });

  test("a reply that quotes a menu, or says esc to interrupt, is neither a dialog nor work", async (t) => {
    const menus =
      "Do you want to proceed?\n\n❯ 1. Yes\n  2. No\n\n› 1. Yes, proceed (y)\n  2. No\n\n✻ Working… (esc to interrupt)";
    const { session, events } = await openAsking(t);
    const statuses = collect(session, "status", ({ status }) => status);
    await session.send(`${"─".repeat(60)}\n${menus}`);
    await shows(session, "esc to interrupt");
    await sleep(500);
    assert.equal(await session.send("@@say next"), "next");
    assert.deepEqual([events, statuses.length], [[], 6]);
  });

  test("a menu that Elwood does not know is answered by its rows", async (t) => {
    const { session } = await openAsking(t);
    const next = raised(session);
    await session.runCommand(agent === "claude" ? "/model" : "/permissions");
    const { id, kind, choices } = await next;
    assert.deepEqual([kind, session.status, choices.length > 1], ["unknown", "blocked", true]);
    await session.answerDialog(id, choices[1].id);
    assert.equal(await session.send("@@say after"), "after");
  });
});

forEachAgent(
  ({ open }) => {
    test("neither an update nor a newer model is accepted at start", async (t) => {
      const { session, model } = await open(t, {
        model: "gpt-5.5",
        configOverrides: ["check_for_update_on_startup=true"],
      });
      const latest = { latest_version: "99.0.0", last_checked_at: new Date().toISOString() };
      writeFileSync(join(model.home, ".codex/version.json"), JSON.stringify(latest));
      const [events, activity] = [collect(session, "dialog"), collect(session, "activity")];
      assert.equal(await session.send("@@say hello"), "hello");
      assert.deepEqual(
        events.map(({ phase, request }) => `${phase} ${request.kind}`),
        Array(2).fill(["raised update", "closed update"]).flat(),
      );
      assert.deepEqual(
        activity.filter(({ kind }) => kind === "startup_prompt").map(({ label }) => label),
        ["update", "model_migration"],
      );
      assert.ok(!activity.some(({ status }) => status === "blocked"));
      assert.equal((await model.requests()).find(({ kind }) => kind === "turn").body.model, "gpt-5.5");
      assert.doesNotMatch(readFileSync(join(model.home, ".codex/config.toml"), "utf8"), /^model =/m);
    });

    test("an answer reaches its own call, whatever the other calls make the screen say", async (t) => {
      const shared = `cat <<'X'\n${"the same line\n".repeat(25)}\n\n$ touch safe\nX\n`;
      const commands = [`${shared}touch first`, `${shared}touch second`, "touch safe"];
      const tools = commands.map((cmd) => ({
        name: "exec_command",
        input: { cmd, sandbox_permissions: "require_escalated", justification: "because ".repeat(60) },
      }));
      const options = { ...askingOptions("codex"), model: "gpt-5.5", initialSize: { cols: 50, rows: 20 } };
      const { session, exists } = await open(t, options, {
        rules: { rules: [{ match: "^go", replies: [{ tools }] }] },
      });
      const asked = [];
      session.on("dialog", async ({ phase, request: { id, kind, tool } }) => {
        if (phase !== "raised" || kind !== "permission") return;
        asked.push(tool.input.command.split(" ").at(-1));
        for (const cols of [40, 50]) await session.resize({ cols, rows: 20 }).then(() => sleep(150));
        if (asked.length === 3) await until(() => asked.slice(0, 2).every(exists));
        await session.answerDialog(id, asked.length < 3 ? "allow" : "deny");
      });
      await session.send("go");
      assert.deepEqual(asked.toSorted(), ["first", "safe", "second"]);
      assert.deepEqual(asked.map(exists), [true, true, false]);
    });

    test("a command that Codex refuses fails, and is not glued to the next prompt", async (t) => {
      const { session } = await open(t);
      await failure(session.runCommand("/nosuch thing"), "invalid_argument");
      assert.equal(await session.send("second"), "You said: second");
    });

    test("denyPatterns cannot be got round by typing into a running shell", async (t) => {
      const replies = [
        { tool: { name: "exec_command", input: { cmd: "sh", tty: true, yield_time_ms: 100 } } },
        { text: "{{result}}" },
      ];
      const options = { model: "gpt-5.5", decider: { type: "rule", denyPatterns: ["forbidden"] } };
      const { session } = await open(t, options, { rules: { rules: [{ match: "^go", replies }] } });
      assert.match(await session.send("go"), /tty/i);
    });

    test("a patch is a permission too", async (t) => {
      const { session, exists } = await open(t, askingOptions("codex"));
      session.on("dialog", () => {});
      const patch = JSON.stringify("*** Begin Patch\n*** Add File: a.txt\n+hi\n*** End Patch");
      const { request } = await answered(session, `@@tool apply_patch ${patch}`, "allow");
      assert.deepEqual([request.tool.name, exists("a.txt")], ["apply_patch", true]);
    });
  },
  { only: ["codex"] },
);

forEachAgent(
  ({ open }) => {
    test("a background subagent's permission can be answered, seen by a person, or interrupted", async (t) => {
      const { session, exists } = await open(t, askingOptions("claude"));
      const events = collect(session, "dialog", ({ phase, reason }) => reason ?? phase);
      const delegate = async (name) => {
        const input = { description: name, prompt: `@@bash touch ${name}`, subagent_type: "general-purpose" };
        const next = raised(session);
        await session.sendMessage(`@@tool Agent ${JSON.stringify(input)}`);
        const request = await next;
        assert.equal(request.tool.input.command, `touch ${name}`);
        return request.id;
      };
      const finished = () => session.waitForActivity(({ text }) => text === "Noted.").then(() => ready(session));
      await Promise.all([finished(), delegate("hook").then((id) => session.answerDialog(id, "allow"))]);
      session.on("terminal:data", () => {});
      const id = await delegate("keys");
      await shows(session, "1. Yes");
      await Promise.all([finished(), session.answerDialog(id, "allow")]);
      await delegate("stopped");
      await session.interrupt();
      assert.deepEqual(["hook", "keys", "stopped"].filter(exists), ["hook", "keys"]);
      assert.deepEqual([events.length, session.listDialogs()], [6, []]);
    });
  },
  { only: ["claude"] },
);

const strangeMenus = {
  "with new wording": [String.raw`Frobnicate it?\r\n ❯ 1. Aye\r\n   2. Nay\033[2;2H`, ["Aye", "Nay"]],
  unnumbered: [String.raw`Frobnicate it?\r\n ❯ Aye\r\n   Nay\033[2;2H`, ["Aye", "Nay"]],
  "on one line": ["Frobnicate it? [Aye] / Nay", ["Press Escape"]],
};
for (const [name, [screen, labels]] of Object.entries(strangeMenus)) {
  test(`a menu ${name} blocks as unknown, and gets no key`, async (t) => {
    const cwd = scratch(t);
    const executable = fakeProgram(
      t,
      String.raw`touch keys; stty raw -echo; printf '\033[?2004h${screen}'; cat > keys`,
    );
    const session = new ClaudeSession({ cwd, executable, inheritEnv: false, decider: { type: "always-approve" } });
    t.defer(() => session.kill());
    await failure(session.send("hello"), "blocked_prompt");
    await blocked(session);
    const [{ kind, text, choices }] = session.listDialogs();
    assert.deepEqual([kind, /Frobnicate/.test(text), choices.map(({ label }) => label)], ["unknown", true, labels]);
    assert.ok(!session.session.statusDecisions().some(({ to }) => to === "ready"));
    assert.equal(readFileSync(join(cwd, "keys"), "utf8"), "");
  });
}
