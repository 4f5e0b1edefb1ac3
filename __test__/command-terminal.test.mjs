import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "node:test";
import { command } from "../scripts/agents.mjs";
import { anything, inTerminal, linesOf } from "./support/command.mjs";
import { agents, assert, elwood, fakeProgram, isRunning, scratch, test, until } from "./support/index.mjs";

/** Runs `line` between two readings of the terminal's settings, and checks that it leaves all as it found it. */
async function restored(t, line, act, options) {
  const cwd = scratch(t);
  const terminal = inTerminal(t, `stty -g > before; echo earlier; ${line}; echo "status $?"; stty -g > after`, {
    cwd,
    ...options,
  });
  const { screen } = terminal;
  const state = () => [{ ...screen.modes }, screen.buffer.active.type, screen._core.coreService.isCursorHidden];
  const before = state();
  await act?.(terminal, cwd);
  await terminal.ended;
  assert.deepEqual(state(), before);
  assert.equal(readFileSync(join(cwd, "after"), "utf8"), readFileSync(join(cwd, "before"), "utf8"));
  return terminal;
}

for (const agent of agents) {
  describe(agent, () => {
    const run = `"$ELWOOD" --scripted --agent ${agent}`;
    const gated = `${anything[agent].join(" ")} '@@bash until [ -e go ]; do sleep 0.02; done; echo went'`;
    const working = (terminal) =>
      until(() => terminal.screen.modes.bracketedPasteMode && /until \[/.test(terminal.text()));

    test("--head shows the agent, follows a resize, drops keys, and leaves only the answer", async (t) => {
      const terminal = await restored(t, `${run} --head --record record ${gated}`, async (terminal, cwd) => {
        await working(terminal);
        assert.equal(terminal.screen.buffer.active.type, "alternate");
        await terminal.session.sendKeys("typed\r\x1b");
        await terminal.session.resize({ cols: 110, rows: 30 });
        const cast = () => elwood(["-c", "cat record/*.cast"], { program: "/bin/sh", cwd });
        await until(async () => (await cast()).stdout.includes('"r","110x30"'));
        assert.doesNotMatch((await cast()).stdout, /typed/);
        writeFileSync(join(cwd, "go"), "");
      });
      // What an agent prints before it takes the screen stays.
      assert.match(terminal.text(), /^earlier\n(WARNING.*\n)?Result: went\nstatus 0$/s);
    });

    test("--head restores the terminal after Ctrl+C, SIGTERM, a timeout and a failure", async (t) => {
      const ends = async (status, ...args) =>
        assert.match((await restored(t, ...args)).text(), new RegExp(`^earlier\n.*elwood: .*status ${status}$`, "s"));
      // An agent can ask a terminal to send Ctrl+C in this form.
      const key = agent === "claude" ? "\x03" : "\x1b[99;5u";
      await ends(130, `${run} --head ${gated}`, (terminal) =>
        working(terminal).then(() => terminal.session.sendKeys(key)),
      );
      await ends(143, `sh -c 'echo $$ > pid; exec "$@"' sh ${run} --head ${gated}`, async (terminal, cwd) => {
        await working(terminal);
        process.kill(Number(readFileSync(join(cwd, "pid"), "utf8")), "SIGTERM");
      });
      await ends(124, `${run} --head --timeout 1s '@@wait 60000'`);
      await ends(1, `${run} --head '@@fail 400'`);
    });

    test("the live line names the tool, and is gone before the answer", async (t) => {
      const NO_COLOR = agent === "codex" ? "1" : "";
      const act = async (terminal, cwd) => {
        await until(() => /^earlier\n. \d+s Running Bash until \[/.test(terminal.text()));
        writeFileSync(join(cwd, "go"), "");
      };
      const terminal = await restored(t, `${run} ${gated}`, act, { env: { NO_COLOR } });
      assert.deepEqual(
        [terminal.text(), terminal.bytes.includes("[2m")],
        ["earlier\nResult: went\nstatus 0", !NO_COLOR],
      );
    });

    test("--decider ask takes only a clear answer from the terminal, while stdin is a pipe", async (t) => {
      const ask = (name) => `echo '@@escalate touch ${name}' | ${run} --decider ask`;
      await restored(t, `${ask("yes")}; ${ask("no")}`, async (terminal, cwd) => {
        const asked = (times) => until(() => terminal.text().split("Allow? (").length > times);
        for (const [index, keys] of ["\r", "y\r", "n use make instead\r"].entries()) {
          await asked(index + 1);
          assert.equal(existsSync(join(cwd, "yes")), index === 2);
          await terminal.session.sendKeys(keys);
        }
        await terminal.ended;
        assert.match(terminal.text(), /(Result|You said): .*use make instead.*status 0/s);
        assert.ok(!existsSync(join(cwd, "no")));
      });
    });

    test("interactive hands over the keyboard, and its session can be resumed", async (t) => {
      const env = { HOME: scratch(t) };
      const line = `"$ELWOOD" interactive --scripted --trust --keep --agent ${agent}`;
      const act = async (terminal) => {
        await terminal.shows(agent === "claude" ? "❯" : "Ask Codex");
        for (const [text, reply] of [
          ["hello", "You said: hello"],
          ["/exit", "status 0"],
        ]) {
          await terminal.session.sendKeys(`\x1b[200~${text}\x1b[201~`);
          await terminal.shows(text);
          // A CLI that is still starting, or still in its turn, can drop an Enter.
          await until(async () => terminal.text().includes(reply) || terminal.session.sendKeys("\r").catch(() => {}));
        }
      };
      const [, id] = (await restored(t, line, act, { env })).text().match(/elwood: session (\S+)/);
      assert.equal((await elwood(["resume", id, "@@recall"], { env })).stdout, "hello\n");
    });
  });
}

test("--decider ask puts a question, and takes a number", async (t) => {
  const terminal = inTerminal(t, '"$ELWOOD" --scripted --agent claude --decider ask @@ask');
  await terminal.shows("your own words");
  await terminal.session.sendKeys("2\r");
  await terminal.ended;
  assert.match(terminal.text(), /Which colour\?\n {2}1\. Red.*\nAnswer: Green$/s);
});

test("--head gives up on a terminal that takes no output", async (t) => {
  const [agent, cwd] = [fakeProgram(t, `exec tr '\\0' '\\r' < /dev/zero`), scratch(t)];
  const line = `"$ELWOOD" --head --output json --agent claude --executable ${agent} hi > result; touch over`;
  await inTerminal(t, `echo begun; ${line}`, { cwd }).shows("begun");
  // While this thread is held, the terminal is not read.
  execFileSync("/bin/sh", ["-c", "until [ -e over ]; do sleep 0.05; done"], { cwd, timeout: 60_000 });
  assert.match(linesOf(readFileSync(join(cwd, "result"), "utf8"))[0].error.message, /stopped taking output/);
});

describe("through npx", () => {
  /** An agent that only a kill ends, and the line that runs it through npx. */
  function stubborn(t) {
    const cwd = scratch(t);
    mkdirSync(join(cwd, "node_modules/.bin"), { recursive: true });
    writeFileSync(join(cwd, "package.json"), "{}");
    symlinkSync(command, join(cwd, "node_modules/.bin/elwood"));
    const agent = fakeProgram(t, "trap 'touch asked' TERM; touch started; until [ -e leave ]; do sleep 0.02; done");
    const args = ["--offline", "elwood", "--agent", "claude", "--executable", agent, "--output", "jsonl", "hi"];
    return { cwd, agent, args, comes: (name) => until(() => existsSync(join(cwd, name))) };
  }

  test("one Ctrl+C is not doubled into a kill", async (t) => {
    const { cwd, args, comes } = stubborn(t);
    const terminal = inTerminal(t, `npx ${args.join(" ")} > records; echo "status $?"`, { cwd });
    await comes("started");
    await terminal.session.sendKeys("\x03");
    await comes("asked");
    writeFileSync(join(cwd, "leave"), "");
    await terminal.shows("status 130");
    await until(() => readFileSync(join(cwd, "records"), "utf8").includes('"error"'));
    assert.equal(linesOf(readFileSync(join(cwd, "records"), "utf8")).at(-2).status, "stopped");
  });

  test("killing npx ends the agent", async (t) => {
    for (const signal of process.platform === "linux" ? ["SIGTERM", "SIGKILL"] : ["SIGTERM"]) {
      const { cwd, agent, args, comes } = stubborn(t);
      const running = elwood(args, { program: "npx", cwd });
      await comes("started");
      running.child.kill(signal);
      await comes("asked");
      writeFileSync(join(cwd, "leave"), "");
      await until(() => !isRunning(agent));
    }
  });
});
