import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import xterm from "@xterm/headless";
import { ClaudeSession, ElwoodError, ElwoodSession } from "elwood";
import { raised } from "./support/dialogs.mjs";
import {
  assert,
  collect,
  failure,
  fakeProgram,
  forEachAgent,
  GATED,
  isRunning,
  ready,
  scratch,
  shows,
  test,
  until,
} from "./support/index.mjs";
import { program } from "./support/mcp-server.mjs";

forEachAgent(({ open }) => {
  test("the turn feed tells every turn, whoever began it", async (t) => {
    const { session } = await open(t);
    const feed = collect(session, "turn");
    await session.send("@@both Checking.");
    await session.sendKeys("\x1b[200~@@bash exit 3\x1b[201~");
    await shows(session, "exit 3");
    await session.sendKeys("\r");
    await until(() => feed.filter(({ phase }) => phase === "ended").length === 2);
    await failure(session.send("@@fail 400"), "turn_failed");
    await session.sendMessage("@@wait 30000");
    await session.kill();

    const turns = [...new Set(feed.map(({ turnId }) => turnId))].map((id) =>
      feed.filter(({ turnId }) => turnId === id),
    );
    assert.deepEqual(
      turns.map((turn) => [
        turn[0].origin,
        turn[0].prompt,
        turn.map(({ phase, event }) => event?.type ?? phase).join(" "),
      ]),
      [
        ["api", "@@both Checking.", "started text tool_call tool_result text ended"],
        ["person", "@@bash exit 3", "started tool_call tool_result text ended"],
        ["api", "@@fail 400", "started ended"],
        ["api", "@@wait 30000", "started ended"],
      ],
    );
    assert.deepEqual([turns[0][3].event.isError, turns[1][2].event.isError], [false, true]);
    const [{ result }, , failed, cut] = turns.map((turn) => turn.at(-1));
    assert.deepEqual([result.text, result.usage.inputTokens], ["Checking.\n\nResult: both", 200]);
    assert.deepEqual(
      [failed.error instanceof ElwoodError, failed.error.code, cut.error.code],
      [true, "turn_failed", "agent_exited"],
    );
  });

  test("an interrupt clears the queue if asked, and ends the running command", async (t) => {
    const sleeper = `sleep 9${process.pid}5`;
    const { session, prompts } = await open(t, { env: { SLEEPER: sleeper } });
    const running = session.run("@@bash $SLEEPER");
    const queued = [session.send("never"), session.sendMessage("never")].map((call) => failure(call, "aborted"));
    await until(() => isRunning(sleeper));
    await Promise.all([session.interrupt({ clearQueue: true }), ...queued]);
    assert.equal((await running).outcome, "interrupted");
    await until(() => !isRunning(sleeper));
    assert.equal(await session.send("@@say after"), "after");
    assert.ok(!(await prompts()).includes("never"));
  });

  test("maxTokens interrupts a turn and rejects, and the next turn has its own budget", async (t) => {
    const replies = [...Array(3).fill({ bash: "true" }), { bash: "sleep 20; touch late" }, { text: "Done." }];
    const { session, exists } = await open(t, { maxTokens: 250 }, { rules: { rules: [{ match: "^go", replies }] } });
    const { details } = await failure(session.send("go"), "budget_exceeded");
    assert.deepEqual([details.maxTokens, details.usage.inputTokens, exists("late")], [250, 300, false]);
    assert.equal(await session.send("@@say small"), "small");
    assert.equal(
      (await failure(session.send("@@say all", { maxTokens: 50 }), "budget_exceeded")).details.response,
      "all",
    );
    assert.equal(await session.send("@@say after"), "after");
  });
});

forEachAgent(
  ({ agent, open }) => {
    test("stats are whole as soon as a turn has ended, with quota only where it is reported", async (t) => {
      const { session } = await open(t);
      const output = agent === "claude" ? 10 : 20;
      const events = collect(session, "stats");
      for (let turns = 1; turns <= 6; turns++) {
        await session.send("hello");
        const { usage } = await session.getStats();
        assert.deepEqual([usage.inputTokens, usage.outputTokens], [100 * turns, output * turns]);
      }
      const stats = await session.getStats();
      assert.match(stats.model, agent === "claude" ? /^claude-/ : /^gpt-/);
      assert.deepEqual([stats.status, stats.contextUsed, stats.contextWindow > 100_000], ["ready", 100 + output, true]);
      assert.deepEqual(
        stats.quota,
        agent === "claude" ? [] : [{ usedPercent: 12.5, windowMinutes: 300, resetsAt: 4102444800000 }],
      );
      assert.deepEqual(events.at(-1).usage, stats.usage);
    });

    test("a signal withdraws a queued message", async (t) => {
      const { session } = await open(t);
      const controller = new AbortController();
      await session.sendMessage("@@slow 500");
      const withdrawn = assert.rejects(session.sendMessage("never", { signal: controller.signal }), {
        name: "AbortError",
      });
      controller.abort();
      await withdrawn;
      assert.equal(await session.send("@@recall"), "@@slow 500");
    });

    test("setModel sets the reasoning effort for the session alone", async (t) => {
      const { session, model } = await open(t);
      await session.send("first");
      const file = join(model.home, agent === "claude" ? ".claude/settings.json" : ".codex/config.toml");
      const [before, id] = [readFileSync(file, "utf8"), agent === "claude" ? "sonnet" : "gpt-6.2-sol"];
      for (const reasoningEffort of ["xhigh", "low"]) {
        await session.setModel(id, { reasoningEffort });
        await session.send("next");
        const { body } = (await model.requests()).findLast(({ kind }) => kind === "turn");
        assert.deepEqual(
          [body.model.includes(id), (body.output_config ?? body.reasoning).effort],
          [true, reasoningEffort],
        );
      }
      await failure(session.setModel(id, { reasoningEffort: "huge" }), `${agent}_invalid_reasoning_effort`);
      assert.equal(readFileSync(file, "utf8"), before);
    });

    test("resume if-possible starts afresh under the id, and resumes it the next time", async (t) => {
      const { session, options } = await open(t, { elwoodSessionId: "tenant-7", resume: "if-possible" });
      await session.send("first");
      await session.close();
      const again = new ElwoodSession(options);
      t.defer(() => again.close());
      assert.equal(await again.send("@@recall"), "first");
      assert.deepEqual([session.resumed, again.resumed, again.elwoodSessionId], [false, true, "tenant-7"]);
    });

    test("a schema gives validated JSON, asks again twice, and then fails", async (t) => {
      const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
      const rule = (match, text) => ({ match, replies: [{ text }] });
      const rules = [
        rule("^That answer.*not JSON", '{"n":"two"}'),
        rule('^That answer.*"/n"', '```JSON\n{"n": 2}\n```'),
        rule("^That answer", "[]"),
      ];
      const { session, prompts } = await open(t, {}, { rules: { rules } });
      assert.deepEqual((await session.run('@@say {"n":1}', { schema })).json, { n: 1 });
      assert.ok((await prompts())[0].includes(JSON.stringify(schema)));
      const { json, text, usage } = await session.run("@@say two", { schema });
      assert.deepEqual([json, text, usage.inputTokens], [{ n: 2 }, '{"n": 2}', 300]);

      const { details } = await failure(session.send("@@say []", { schema }), "invalid_output");
      assert.deepEqual([details.response, (await prompts()).length], ["[]", 7]);
      for (const bad of [{ type: "nonsense" }, { $ref: "other.json" }, "object"]) {
        assert.match((await failure(session.send("never", { schema: bad }), "invalid_argument")).message, /schema/);
      }
    });
  },
  { hidden: false },
);

forEachAgent(
  ({ open }) => {
    test("a background task's turn is in the feed as such", async (t) => {
      const { session, path } = await open(t);
      const ended = [];
      session.on(
        "turn",
        ({ phase, origin, result }) => phase === "ended" && ended.push([origin, result.text.slice(0, 6)]),
      );
      await session.send(`@@tool Bash {"command":"${GATED}","run_in_background":true}`);
      writeFileSync(path("go"), "");
      await until(() => ended.length === 2);
      await ready(session);
      assert.deepEqual(ended, [
        ["api", "Result"],
        ["background", "Noted."],
      ]);
    });
  },
  { only: ["claude"] },
);

forEachAgent(
  ({ open }) => {
    const script = (...replies) => ({ rules: { rules: [{ match: "^go", replies }] } });

    test("an interrupt ends a command that the model has stopped waiting for", async (t) => {
      const sleeper = `sleep 9${process.pid}6`;
      const tool = { name: "exec_command", input: { cmd: "$SLEEPER", yield_time_ms: 250 } };
      const { session } = await open(
        t,
        { env: { SLEEPER: sleeper } },
        script({ tool }, { delayMs: 30_000, text: "late" }),
      );
      for await (const { type } of session.stream("go")) {
        if (type !== "tool_result") continue;
        await until(() => isRunning(sleeper));
        await session.interrupt();
      }
      await until(() => !isRunning(sleeper));
    });

    test("calls from several scripts in one response are each reported once", async (t) => {
      const { session } = await open(
        t,
        {},
        script({ tools: [{ bash: "echo a" }, { bash: "echo b" }] }, { text: "Done." }),
      );
      const { events } = await session.run("go");
      const told = events.map(({ input, output, text }) => (input ?? output ?? text).trim());
      assert.deepEqual(told.toSorted(), ["Done.", "a", "b", "echo a", "echo b"]);
    });

    test("an MCP tool's approval is a permission, and an interrupt there lets nothing more run", async (t) => {
      const mcpServers = { local: { command: process.execPath, args: [program, "ours"] } };
      const replies = [{ tool: { name: "mcp__local.report", input: {} } }, { bash: "touch after" }, { text: "Done." }];
      const options = { mcpServers, sandbox: "workspace-write", approvalPolicy: "on-request" };
      const { session, exists } = await open(t, options, script(...replies));
      session.on("dialog", () => {});
      for (const allowed of [false, true]) {
        const [next, turn] = [raised(session), session.run("go")];
        const { id, kind, tool } = await next;
        assert.deepEqual([kind, tool.name], ["permission", "mcp__local__report"]);
        await (allowed ? session.answerDialog(id, "allow") : session.interrupt());
        await turn;
        assert.equal(exists("after"), allowed);
      }
    });
  },
  { only: ["codex"] },
);

/** Draws frames as a viewer would, calling `pace` after each. */
async function watch(frames, pace) {
  const terminal = new xterm.Terminal({ allowProposedApi: true });
  let resets = 0;
  for await (const { data, cols, rows, reset } of frames) {
    if (reset) terminal.reset();
    resets += reset;
    terminal.resize(cols, rows);
    await new Promise((resolve) => terminal.write(data, resolve));
    await pace(data);
  }
  const { active } = terminal.buffer;
  const lines = Array.from({ length: terminal.rows }, (_, row) =>
    active
      .getLine(active.baseY + row)
      .translateToString()
      .trimEnd(),
  );
  return { lines, resets };
}

test("a viewer that reads 1 KB a second through a 50 MB flood ends on the right screen, with memory flat", async (t) => {
  const file = join(scratch(t), "flood");
  writeFileSync(file, Array.from({ length: 50_000 }, (_, n) => `\x1b[${(n % 9) + 1};1Hline ${n}`.padEnd(20)).join(""));
  const script = `read go; i=0; while [ $i -lt 50 ]; do cat '${file}'; i=$((i+1)); done; printf '\\033[12Hthe end'`;
  const session = new ClaudeSession({ cwd: scratch(t), inheritEnv: false, executable: fakeProgram(t, script) });
  t.defer(() => session.kill());
  const { terminal } = await session.start();
  let peak = 0;
  const before = process.memoryUsage().heapUsed;
  session.on("terminal:data", () => (peak = Math.max(peak, process.memoryUsage().heapUsed - before)));
  const slow = watch(terminal.attach({ maxBufferedBytes: 2048 }), (data) => sleep(Math.min(data.length, 3000)));
  terminal.attach({ maxBufferedBytes: 2048 });
  await session.sendKeys("\r");
  const { lines, resets } = await slow;
  assert.deepEqual(lines, terminal.snapshot().lines);
  assert.ok(lines.includes("the end") && resets > 1);
  assert.ok(peak < 40_000_000, `the heap grew by ${peak} bytes`);
});

forEachAgent(
  ({ open }) => {
    test("viewers follow a resize, and one that falls behind costs the others nothing", async (t) => {
      const { session } = await open(t);
      const { terminal } = await session.start();
      assert.throws(() => terminal.attach({ maxBufferedBytes: 0 }), { code: "invalid_argument" });
      let release;
      const stalled = new Promise((resolve) => (release = resolve));
      const viewers = [
        watch(terminal.attach({ maxBufferedBytes: 1 << 26 }), () => {}),
        watch(terminal.attach({ maxBufferedBytes: 100 }), () => stalled),
      ];
      await session.resize({ cols: 120, rows: 30 });
      await session.send("@@lines 200");
      await session.kill();
      release();
      const { lines } = terminal.snapshot();
      assert.deepEqual(await Promise.all(viewers), [
        { lines, resets: 1 },
        { lines, resets: 2 },
      ]);
    });
  },
  { hidden: false },
);
