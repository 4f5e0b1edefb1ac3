import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ClaudeSession, CodexSession, ElwoodSession, startClaude } from "elwood";
import { root } from "../scripts/agents.mjs";
import {
  assert,
  collect,
  failure,
  fakeProgram,
  forEachAgent,
  isRunning,
  PATH,
  permissive,
  scratch,
  scripted,
  test,
  until,
} from "./support/index.mjs";

const bare = (t, options) => ({ cwd: scratch(t), inheritEnv: false, ...options });

/** Runs a script in a Node process of its own, with only the given environment. */
function inNode(script, env) {
  const args = ["--input-type=module", "-e", `import * as elwood from "elwood";\n${script}`];
  return promisify(execFile)(process.execPath, args, { cwd: root, env: { PATH, HOME: process.env.HOME, ...env } });
}

test("no such executable, and no such cwd, are typed errors at once", async (t) => {
  const empty = scratch(t);
  await failure(new ClaudeSession(bare(t, { executable: join(empty, "none") })).send("hi"), "claude_not_found");
  await failure(new CodexSession(bare(t, { env: { PATH: empty } })).start(), "codex_not_found");
  const error = await failure(new ClaudeSession(bare(t, { cwd: join(empty, "none") })).start(), "invalid_argument");
  assert.equal(error.details.option, "cwd");
  assert.deepEqual(readdirSync(empty), []);
});

test("a program that cannot run, or fails at once, says why and leaves no state", async (t) => {
  const executable = join(scratch(t), "broken");
  writeFileSync(executable, "#!/no/such/interpreter\n", { mode: 0o755 });
  const options = bare(t, { executable });
  assert.equal((await failure(startClaude(options), "claude_start_failed")).details.errno, "ENOENT");

  const session = new ClaudeSession({ ...options, executable: fakeProgram(t, "echo 'bad flag' >&2; exit 3") });
  for (const attempt of [() => session.send("hi"), () => session.start()]) {
    const { details } = await failure(attempt(), "claude_start_failed");
    assert.deepEqual([details.exitCode, details.stderr], [3, "bad flag"]);
  }
  assert.deepEqual(readdirSync(join(options.cwd, ".elwood", "sessions")), []);
});

test("an agent that prints 60 KB and exits, 100 times: no byte is lost, and the exit comes once and last", async (t) => {
  const text = "é日😀 0123456789 ".repeat(3000);
  const file = join(scratch(t), "text");
  writeFileSync(file, text);
  const options = bare(t, { executable: fakeProgram(t, `cat '${file}'`) });
  for (let n = 0; n < 100; n++) {
    const session = new ClaudeSession(options);
    const events = [];
    for (const name of ["terminal:data", "terminal:exit"]) session.on(name, (event) => events.push(event));
    await session.start();
    await session.close();
    assert.equal(events.pop().exitCode, 0);
    assert.ok(events.map(({ data }) => data ?? "another exit").join("") === text, `run ${n}`);
    assert.equal(session.status, "exited");
  }
});

test("stop ends an agent that ignores SIGTERM, and descendants that left its session", async (t) => {
  const sleeper = `sleep 9${process.pid}2`;
  const detach = `"${process.execPath}" -e 'child_process.spawn("sh", ["-c", "${sleeper}; :"], { detached: true }).unref(); process.exit()'`;
  const session = new ClaudeSession(
    bare(t, { executable: fakeProgram(t, `trap '' TERM HUP; ${detach}; echo up; read x`) }),
  );
  const exits = collect(session, "terminal:exit");
  await session.start();
  await until(() => isRunning(`\n${sleeper}`));
  await session.stop();
  assert.ok(!isRunning(sleeper));
  assert.deepEqual([session.status, exits[0].exitCode, exits[0].signal], ["stopped", 137, 9]);
});

test("the environment: the caller's, filled in once from the login shell, with env last", async (t) => {
  const home = scratch(t);
  const executable = fakeProgram(t, 'env > env; echo "$@" > args');
  mkdirSync(join(home, "bin"));
  symlinkSync(executable, join(home, "bin", "my-claude"));
  const profile = 'echo banner; echo ran >> ~/runs; export PATH=~/bin:/usr/bin:/bin ADDED="a\nb" BOTH=profile GONE=1';
  writeFileSync(join(home, ".profile"), profile);
  const launch = async (...all) => {
    const starts = all.map((options) => `await (await elwood.startClaude(${options})).stop();`).join("\n");
    await inNode(`process.chdir(${JSON.stringify(home)});\n${starts}`, {
      HOME: home,
      SHELL: "/bin/sh",
      BOTH: "caller",
      CLAUDECODE: "1",
    });
    return readFileSync(join(home, "env"), "utf8");
  };
  const login = '{ cwd: ".", executable: "my-claude", env: { GONE: undefined, SET: "x" }, args: ["--extra", "1"] }';
  const env = await launch(login, login);
  for (const line of ["ADDED=a\nb", "BOTH=caller", "SET=x", "TERM=xterm-256color", `PATH=${PATH}:${home}/bin`]) {
    assert.ok(env.includes(line), line);
  }
  assert.match(env, /^ELWOOD_SESSION_ID=[0-9a-f-]{36}$/m);
  assert.doesNotMatch(env, /^(GONE|CLAUDECODE|ELWOOD_HELPER)=/m);
  assert.match(readFileSync(join(home, "args"), "utf8"), /--extra 1\n$/);

  const direct = `cwd: ".", executable: ${JSON.stringify(executable)}`;
  assert.doesNotMatch(await launch(`{ ${direct}, loginShell: false }`), /ADDED/);
  assert.doesNotMatch(await launch(`{ ${direct}, inheritEnv: false }`), /ADDED|BOTH|^HOME/m);
  assert.equal(readFileSync(join(home, "runs"), "utf8"), "ran\n");

  writeFileSync(join(home, ".profile"), "exit 0");
  await assert.rejects(launch(`{ ${direct} }`), /login shell \/bin\/sh: its profile exits/);
});

forEachAgent(
  ({ agent, open }) => {
    test("a host that is killed during a tool call leaves no process and no private home", async (t) => {
      const model = await scripted(t);
      const sleeper = `sleep 9${process.pid}3`;
      const rules = JSON.stringify({
        agent,
        ...model.options,
        ...permissive[agent],
        env: { ...model.options.env, SLEEPER: sleeper },
      });
      const TMPDIR = scratch(t);
      const host = inNode(`await new elwood.ElwoodSession(${rules}).send("@@bash $SLEEPER")`, { TMPDIR });
      await until(() => isRunning(`\n${sleeper}`));
      const [home] = readdirSync(TMPDIR);
      assert.equal(statSync(join(TMPDIR, home)).mode & 0o777, 0o700);
      host.child.kill("SIGKILL");
      await assert.rejects(host);
      await until(() => !isRunning(sleeper) && !isRunning(TMPDIR));
      assert.deepEqual(readdirSync(TMPDIR), []);
    });

    test("Node exits by itself after close", async (t) => {
      const { options } = await open(t);
      const script = `const session = new elwood.ElwoodSession(${JSON.stringify(options)});
        session.on("terminal:data", () => {});
        console.log(await session.send("@@say done"));
        await session.close();`;
      assert.equal((await inNode(script)).stdout, "done\n");
    });
  },
  { hidden: false },
);

test("a transcript whose last line lands 500 ms late, in two halves, gives the whole answer once", async (t) => {
  const executable = join(root, "__test__", "support", "fake-claude.mjs");
  const session = new ElwoodSession(bare(t, { agent: "claude", executable }));
  t.defer(() => session.close());
  for (const prompt of ["one", "two"]) {
    assert.deepEqual((await session.run(prompt)).events, [{ type: "text", text: `Late: ${prompt}` }]);
  }
  assert.equal(await session.send("three"), "Late: three");
  await failure(session.send("four", { catchUpMs: 50 }), "wait_timeout");
  assert.equal(await session.send("five"), "Late: five");
});
