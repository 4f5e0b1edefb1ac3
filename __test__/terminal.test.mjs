import { readFileSync } from "node:fs";
import { join } from "node:path";
import xterm from "@xterm/headless";
import { ClaudeSession } from "elwood";
import {
  assert,
  collect,
  failure,
  fakeProgram,
  forEachAgent,
  ready,
  scratch,
  shows,
  test,
  until,
} from "./support/index.mjs";

const linesOf = ({ buffer: { active }, rows }) =>
  Array.from({ length: rows }, (_, row) =>
    active
      .getLine(active.baseY + row)
      .translateToString()
      .trimEnd(),
  );

/** A viewer like one in a browser, which answers every query that reaches it. */
function attach(session, size = { cols: 189, rows: 48 }) {
  const terminal = new xterm.Terminal({ ...size, allowProposedApi: true });
  const chunks = [];
  terminal.onData((keys) => session.sendKeys(keys).catch(() => {}));
  session.on("terminal:data", ({ data }) => {
    chunks.push(data);
    terminal.write(data);
  });
  const state = async () => {
    await new Promise((resolve) => terminal.write("", resolve));
    const { type, cursorX, cursorY } = terminal.buffer.active;
    return { lines: linesOf(terminal), modes: terminal.modes, type, cursorX, cursorY };
  };
  return { chunks, state };
}

function fake(t, script) {
  const cwd = scratch(t);
  const session = new ClaudeSession({ cwd, inheritEnv: false, executable: fakeProgram(t, script) });
  t.defer(() => session.kill());
  return { session, cwd };
}

forEachAgent(
  ({ agent, open }) => {
    test("viewers that come early, late, and after 1 MB of output see the same screen and modes", async (t) => {
      const { session } = await open(t);
      const early = attach(session);
      await session.send("one");
      const late = attach(session);
      assert.equal(late.chunks.length, 1);
      await session.session.terminal.writeOutput("\x1b7\x1b8".repeat(256 * 1024));
      assert.equal(await session.send("@@say two"), "two");
      const latest = attach(session);
      assert.ok(Buffer.byteLength(latest.chunks[0]) <= 128 * 1024);
      await session.send("@@lines 100");
      // A frozen screen: the agent gets no chance to restore the terminal.
      await session.kill();
      assert.equal(late.chunks.join(""), early.chunks.join(""));
      const expected = await early.state();
      assert.deepEqual([expected.type, expected.modes.bracketedPasteMode], ["alternate", true]);
      assert.deepEqual(await latest.state(), expected);
      assert.deepEqual(session.session.terminal.snapshot().lines, expected.lines);
    });

    test("size, resize, title, snapshot and the xterm mirror", async (t) => {
      const { session } = await open(t, { initialSize: { cols: 60, rows: 20 } });
      const { terminal } = await session.start();
      assert.equal(await session.send("@@say small"), "small");
      assert.deepEqual(terminal.size, { cols: 60, rows: 20 });
      assert.equal(terminal.xterm, terminal.xterm);
      await session.resize({ cols: 120, rows: 30 });
      assert.equal(await session.send("@@say large"), "large");
      await shows(session, "large");
      assert.match(terminal.title, agent === "claude" ? /Claude|Scripted/ : /workspace/);
      await failure(session.resize({ cols: 0, rows: 1 }), "invalid_argument");
      await session.kill();
      await terminal.settled();
      const { cols, rows, lines, text } = terminal.snapshot();
      assert.deepEqual([cols, rows, lines.length, text], [120, 30, 30, lines.join("\n")]);
      assert.deepEqual(linesOf(terminal.xterm), lines);
      terminal.dispose();
      await failure(session.sendKeys("x"), "session_not_running");
    });

    test("activity tells the turn, and waits end with the session", async (t) => {
      const { session } = await open(t);
      const activity = collect(session, "activity");
      const records = agent === "codex" ? collect(session, "codex:transcript") : [];
      await session.run("@@both Checking.");
      await session.run("@@think Done.");
      const told = activity.filter(({ source, kind }) => source === "transcript" || kind === "user_message");
      assert.deepEqual(
        told.map(({ kind, text, toolName, toolOutput }) => [kind, text ?? toolName ?? toolOutput.trim()]),
        [
          ["user_message", "@@both Checking."],
          ["assistant_message", "Checking."],
          ["tool_call", "Bash"],
          ["tool_result", "both"],
          ["assistant_message", "Result: both"],
          ["user_message", "@@think Done."],
          ["reasoning", "Thinking about: Done."],
          ["assistant_message", "Done."],
        ],
      );
      for (const event of told) {
        assert.deepEqual([event.agent, event.elwoodSessionId], [agent, session.elwoodSessionId]);
        assert.ok(event.raw && event.turnId);
      }
      if (agent === "codex") {
        const { path, item, summary } = records.findLast(({ summary }) => summary.kind === "message");
        assert.deepEqual([summary.text, item.type, path], ["Done.", "event_msg", told[1].transcriptPath]);
      }

      assert.equal(await ready(session), "ready");
      await failure(
        session.waitForActivity(() => false, 20),
        "wait_timeout",
      );
      const never = failure(
        session.waitForStatus((status) => status === "blocked"),
        "session_not_running",
      );
      const exit = session.waitForActivity(({ kind }) => kind === "terminal_exit");
      await Promise.all([never, session.stop(), session.stop()]);
      assert.equal((await exit).label, String((await exit).exitCode));
      await session.kill();
      assert.equal(session.status, "stopped");
    });
  },
  { hidden: false },
);

for (const viewers of [0, 2]) {
  test(`a cursor query gets one reply with ${viewers} viewers, and keys arrive as their bytes`, async (t) => {
    const { session, cwd } = fake(
      t,
      String.raw`touch input; stty raw -echo; printf 'ab\033[6n\033[?2004h'; cat > input`,
    );
    const attached = Array.from({ length: viewers }, () => attach(session));
    await session.start();
    await Promise.all(attached.map(({ state }) => state()));
    await session.sendKeys(Uint8Array.of(0xff, 0x00, 0x1b));
    await session.session.terminal.sendInput("é");
    const expected = Buffer.concat([Buffer.from("\x1b[1;3R"), Buffer.of(0xff, 0x00, 0x1b), Buffer.from("é")]);
    await until(() => readFileSync(join(cwd, "input")).length >= expected.length);
    assert.deepEqual(readFileSync(join(cwd, "input")), expected);
  });
}

test("viewers that attach during a flood miss nothing and see nothing twice", async (t) => {
  const { session } = fake(t, "stty -opost; i=0; while [ $i -lt 15000 ]; do echo é$i; i=$((i+1)); done");
  const viewers = [];
  const view = () => viewers.push(collect(session, "terminal:data", ({ data }) => data));
  session.on("terminal:data", () => viewers.length < 20 && view());
  await session.start();
  await session.close();
  view();
  const expected = Array.from({ length: 15000 }, (_, n) => `é${n}\n`).join("");
  for (const chunks of viewers) assert.ok(chunks.join("") === expected);
});

test("a slow listener leaves the event loop its turns", async (t) => {
  const session = new ClaudeSession({
    executable: fakeProgram(t, "exec yes"),
    cwd: scratch(t),
    inheritEnv: false,
  });
  t.defer(() => session.teardown());
  let [events, inOneTurn, most] = [0, 0, 0];
  const stop = session.on("terminal:data", () => {
    if (inOneTurn++ === 0) setImmediate(() => (inOneTurn = 0));
    [events, most] = [events + 1, Math.max(most, inOneTurn)];
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  });
  session.start().catch(() => {});
  await until(() => events >= 60);
  stop();
  assert.ok(most < 12, `${most} events came in one turn of the loop`);
});
