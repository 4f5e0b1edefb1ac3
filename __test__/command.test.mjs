import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe } from "node:test";
import {
  agents,
  assert,
  digest,
  elwood,
  gitInit,
  isRunning,
  PATH,
  scratch,
  scripted,
  test,
  until,
} from "./support/index.mjs";

for (const agent of agents) {
  describe(agent, () => {
    const offline = (t, args, options) =>
      elwood(["--scripted", "--agent", agent, ...args], { cwd: scratch(t), ...options });

    test("prints the answer and nothing else, and leaves no state", async (t) => {
      const [cwd, TMPDIR] = [scratch(t), scratch(t)];
      const result = await offline(t, ["-C", cwd, "@@bash", "pwd"], { env: { TMPDIR } });
      assert.deepEqual(result, { status: 0, stdout: `Result: ${cwd}\n`, stderr: "" });
      assert.deepEqual([readdirSync(cwd), readdirSync(TMPDIR)], [[], []]);
      assert.deepEqual(await offline(t, ["@@silent"]), { status: 0, stdout: "", stderr: "" });
    });

    test("piped input follows the prompt after a blank line, with or without a BOM and CRLF", async (t) => {
      const { stdout } = await offline(t, ["@@digest"], { input: "\ufeffall:\r\n\techo é\r\n" });
      assert.equal(stdout, `${digest("@@digest\n\nall:\n\techo é")}\n`);
    });

    test("a failed turn exits 1 and names the cause", async (t) => {
      const { status, stdout, stderr } = await offline(t, ["@@fail 429"]);
      assert.deepEqual([status, stdout], [1, ""]);
      assert.match(stderr, /^elwood: .*rate_limited.*\[turn_failed]\n$/);
    });

    test("the default posture never asks, and does not let a tool write outside the workspace", async (t) => {
      const outside = join(dirname(new URL(import.meta.url).pathname), `.outside-${agent}`);
      const { status } = await offline(t, [`@@escalate touch ${outside}`]);
      assert.deepEqual([status, existsSync(outside)], [0, false]);
    });

    test("--scripted passes on no variable, and takes rules", async (t) => {
      const rules = join(scratch(t), "rules.json");
      const replies = [{ bash: "cat /proc/self/environ" }, { text: "\x1b]0;title\x07\x1b[31mred" }];
      writeFileSync(rules, JSON.stringify({ rules: [{ match: "colour", replies }] }));
      assert.equal((await offline(t, ["--rules", rules, "colour"])).stdout, "red\n");
      const env = { ANTHROPIC_BASE_URL: "http://127.0.0.1:1", ANTHROPIC_AUTH_TOKEN: "x", CODEX_HOME: "/none" };
      assert.equal((await offline(t, ["@@say offline"], { env })).stdout, "offline\n");
    });

    test("uses the person's own set-up, finds the agent, and accepts the trust dialog unless told not to", async (t) => {
      const model = await scripted(t, { trust: false });
      gitInit(model.cwd);
      const bin = scratch(t);
      symlinkSync(join(PATH.split(":")[0], agent), join(bin, agent));
      symlinkSync(process.execPath, join(bin, "node"));
      const options = { cwd: model.cwd, env: { ...model.options.env, PATH: `${bin}:/usr/bin:/bin` } };
      const refused = await elwood(["--no-login-shell", "--no-trust", "hi"], options);
      assert.equal(refused.status, 1);
      assert.match(refused.stderr, /blocked_prompt[\s\S]*[Tt]rust/);
      assert.deepEqual(await elwood(["--no-login-shell", "hi"], options), {
        status: 0,
        stdout: "You said: hi\n",
        stderr: "",
      });
      assert.equal((await model.requests())[0].agent, agent);
    });

    test("Ctrl+C exits 130 and leaves nothing running", async (t) => {
      const [model, TMPDIR] = [await scripted(t), scratch(t)];
      const running = elwood(["--agent", agent, "@@wait 60000"], {
        cwd: model.cwd,
        env: { ...model.options.env, TMPDIR },
      });
      await until(async () => (await model.requests()).length > 0);
      running.child.kill("SIGINT");
      assert.equal((await running).status, 130);
      assert.ok(!isRunning(TMPDIR));
    });
  });
}

test("usage errors exit 2 and say what to do", async (t) => {
  const empty = scratch(t);
  mkdirSync(join(empty, "bin"));
  const cases = [
    [["run"], /prompt is blank/],
    [["--agent", "gemini", "hi"], /claude, codex/],
    [["--agnet", "claude"], /--agent/],
    [["--scripted", "-C", join(empty, "none"), "hi"], /cwd.*none/],
    [["--scripted", "--rules", join(empty, "none"), "hi"], /none/],
    [["hi"], /not UTF-8/, { input: Buffer.from([0x68, 0xff]) }],
    [["hi"], /over 8 MiB/, { input: Buffer.alloc(9 << 20, "a") }],
    [["help", "me"], /elwood run help/],
  ];
  const words =
    "config sessions resume models interactive doctor completions serve agents schedule profile secret search goal mcp";
  for (const word of words.split(" ")) cases.push([[word, "the", "app"], new RegExp(`elwood run ${word}`)]);
  for (const [args, message, options] of cases) {
    const { status, stdout, stderr } = await elwood(args, options);
    assert.deepEqual([status, stdout], [2, ""], args.join(" "));
    assert.match(stderr, message);
  }
});

test("help, the version, and a reserved word as a prompt", async (t) => {
  const help = await elwood(["--help"]);
  assert.match(help.stdout, /Usage: elwood/);
  for (const args of [[], ["help"]]) assert.deepEqual(await elwood(args), help);
  assert.match((await elwood(["--version"])).stdout, /^elwood \d+\.\d+\.\d+\n$/);
  assert.equal(
    (await elwood(["run", "--scripted", "serve", "--", "--agent"], { cwd: scratch(t) })).stdout,
    "You said: serve --agent\n",
  );
});
