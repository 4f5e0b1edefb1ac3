import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { describe } from "node:test";
import { command } from "../scripts/agents.mjs";
import { anything, documentOf, linesOf, rulesFile } from "./support/command.mjs";
import {
  agents,
  assert,
  digest,
  elwood,
  fakeProgram,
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

    test("JSON is one document, JSONL ends with it, and the log has the same records", async (t) => {
      const log = join(scratch(t), "run.log");
      const result = documentOf(await offline(t, ["--output", "json", "--log", log, "@@both hi"]), 0);
      const { durationMs, usage, ...rest } = result;
      assert.deepEqual(rest, {
        schemaVersion: 1,
        type: "result",
        agent,
        response: "hi\n\nResult: both",
        sessionId: null,
        cleanup: { action: "teardown", status: "succeeded" },
        denials: [],
      });
      assert.ok(durationMs > 0 && usage.inputTokens > 0 && usage.outputTokens > 0);
      const { stdout, stderr } = await offline(t, ["--output", "jsonl", "@@both hi"]);
      assert.equal(stderr, "");
      for (const records of [linesOf(stdout), linesOf(readFileSync(log, "utf8"))]) {
        assert.ok(records.every(({ sequence, elapsedMs }, index) => sequence === index + 1 && elapsedMs >= 0));
        const steps = records.filter(({ type }) => type !== "status").map((one) => one.phase ?? one.text ?? one.type);
        assert.deepEqual(steps, ["hi", "call", "result", "Result: both", "result"]);
        assert.equal(records.at(-1).response, result.response);
      }
      assert.equal(statSync(log).mode & 0o777, 0o600);
    });

    test("--stream prints before the turn ends, and in all the same text; --debug tells the steps", async (t) => {
      const cwd = scratch(t);
      const bash = "until [ -e seen ]; do sleep 0.02; done; echo gone";
      const rules = rulesFile(t, [{ text: "first\nlines", bash }, { text: "then {{result}}" }]);
      const running = offline(t, ["--stream", "--debug", ...anything[agent], "--rules", rules, "go"], { cwd });
      await until(() => running.output.stdout.includes("first"));
      writeFileSync(join(cwd, "seen"), "");
      const { stdout, stderr } = await running;
      assert.equal(stdout, "first\nlines\n\nthen gone\n");
      assert.match(stderr, /^(\[\d+\.\ds] .*\n)+$/);
      for (const step of [/tool Bash until/, /hook PreToolUse Bash\n/, /status ready/]) assert.match(stderr, step);
    });

    test("no escape sequence or control reaches either stream in any format", async (t) => {
      const text = "a\x1b]52;c;eA==\x07\x1b[2J\u009b1mb";
      const rules = rulesFile(t, [
        { text, bash: `echo '${text.replace(/\p{Cc}/gu, "")}'; printf '\\033[31m'` },
        { text },
      ]);
      for (const args of [["--stream", "--verbose"], ["--output=jsonl"]]) {
        const { status, stdout, stderr } = await offline(t, [...args, "--rules", rules, "go"]);
        assert.equal(status, 0);
        assert.match(stdout, /a1mb/);
        assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n]|\\u001b|\\u009b/u);
      }
    });

    test("the persona is a turn of its own; images, model, effort and instructions reach the model", async (t) => {
      const model = await scripted(t);
      copyFileSync(new URL("support/pixel.png", import.meta.url), join(model.cwd, "a shot.png"));
      const instructions = join(scratch(t), "rules.md");
      writeFileSync(instructions, "\ufeffRéponds vite.\r\nEt bien.\r\n");
      const named = agent === "claude" ? "claude-sonnet-5-6" : "gpt-6-luna";
      const flags = ["--persona", "@@say hidden", "--image", "a shot.png", "--image", "a shot.png", "--model", named];
      const more = ["--reasoning-effort", "low", "--instructions-file", instructions, "-C", model.cwd];
      const result = await elwood(["--agent", agent, ...flags, ...more, "@@images"], { env: model.options.env });
      assert.deepEqual(result, { status: 0, stdout: "2\n", stderr: "" });
      const [first, second] = (await model.requests()).filter(({ kind }) => kind === "turn");
      assert.deepEqual([first.prompt, second.body.model], ["@@say hidden", named]);
      assert.match(JSON.stringify(second.body), /"effort":"low"/);
      assert.ok(JSON.stringify(second.body).includes("Réponds vite.\\nEt bien."));
    });

    test("--schema prints only the JSON, and nothing when the answer never fits", async (t) => {
      const schema = join(scratch(t), "schema.json");
      writeFileSync(schema, `\ufeff${JSON.stringify({ type: "object", required: ["ok"] })}\r\n`);
      const good = ["--schema", schema, '@@say Here: ```{"ok":true}```'];
      assert.deepEqual(await offline(t, good), { status: 0, stdout: '{"ok":true}\n', stderr: "" });
      assert.deepEqual(documentOf(await offline(t, ["--output=json", ...good]), 0).json, { ok: true });
      const { status, stdout, stderr } = await offline(t, ["--schema", schema, "@@say no"]);
      assert.deepEqual([status, stdout], [1, ""]);
      assert.match(stderr, /\[invalid_output]/);
    });

    test("3 MB of piped input can be read to its last line", async (t) => {
      const TMPDIR = scratch(t);
      const input = `${"some filler text\n".repeat(190_000)}the last line\n`;
      const rules = join(scratch(t), "rules.json");
      const replies = [{ bash: `tail -n 1 ${TMPDIR}/elwood-*/files/prompt-*.txt` }];
      writeFileSync(rules, JSON.stringify({ rules: [{ match: "too long", replies }] }));
      const { stdout, stderr } = await offline(t, [...anything[agent], "--rules", rules, "Read"], {
        input,
        env: { TMPDIR },
      });
      assert.equal(stdout, "Result: the last line\n");
      assert.match(stderr, /prompt_spilled/);
    });

    test("a signal gives one document and its exit status, and leaves nothing running", async (t) => {
      for (const [signal, status] of [
        ["SIGINT", 130],
        ["SIGTERM", 143],
        ["SIGKILL", null],
      ]) {
        const [model, TMPDIR] = [await scripted(t), scratch(t)];
        const env = { ...model.options.env, TMPDIR };
        const running = elwood(["--agent", agent, "--output", "json", "@@wait 60000"], { cwd: model.cwd, env });
        await until(async () => (await model.requests()).some(({ kind }) => kind === "turn"));
        running.child.kill(signal);
        if (status) assert.equal(documentOf(await running, status).error.code, "interrupted");
        else await until(() => !isRunning(TMPDIR));
        assert.ok(!isRunning(TMPDIR));
      }
    });

    test("--timeout and --idle-timeout exit 124", async (t) => {
      const late = documentOf(await offline(t, ["--output=json", "--timeout", "1s", "@@wait 60000"]), 124);
      assert.deepEqual([late.error.code, late.cleanup.status], ["timeout", "succeeded"]);
      const idle = await offline(t, ["--idle-timeout", "1500ms", "@@wait 60000"]);
      assert.equal(idle.status, 124);
      assert.match(idle.stderr, /--idle-timeout/);
    });

    test("a reader that closes the pipe ends the run, with status 0", async (t) => {
      const TMPDIR = scratch(t);
      const running = offline(t, ["--output", "jsonl", "@@wait 600000"], { env: { TMPDIR } });
      running.child.stdout.destroy();
      assert.deepEqual(await running, { status: 0, stdout: "", stderr: "" });
      assert.deepEqual([isRunning(TMPDIR), readdirSync(TMPDIR)], [false, []]);
    });

    test("a first run in an empty home, or signed out, says how to sign in", async (t) => {
      const model = await scripted(t);
      const { ANTHROPIC_API_KEY, SCRIPTED_API_KEY, CODEX_HOME, ...keyless } = model.options.env;
      const how = agent === "claude" ? /sign in with \/login/ : /codex login/;
      const homes = [["--home", scratch(t)], []];
      for (const args of homes) {
        const env = { ...keyless, HOME: scratch(t) };
        const { status, stderr } = await elwood(["--agent", agent, ...args, "hi"], { cwd: model.cwd, env });
        assert.equal(status, 1);
        assert.match(stderr, how);
      }
    });

    test("models lists the picker's rows, and does not trust the current directory", async (t) => {
      const model = await scripted(t, { trust: false });
      gitInit(model.cwd);
      const options = { cwd: model.cwd, env: model.options.env };
      const { type, models } = documentOf(await elwood(["models", "--agent", agent, "--output=json"], options), 0);
      assert.deepEqual(
        [type, models.length > 2, models.filter(({ isCurrent }) => isCurrent).length],
        ["models", true, 1],
      );
      for (const file of [".claude.json", ".codex/config.toml"]) {
        assert.ok(!readFileSync(join(model.home, file), "utf8").includes(model.cwd));
      }
    });
  });
}

test("doctor proves both agents, and records what the replay tests read", async (t) => {
  const [folder, TMPDIR] = [join(scratch(t), "report"), scratch(t)];
  const report = documentOf(await elwood(["doctor", "--output=json", "--record", folder], { env: { TMPDIR } }), 0);
  assert.deepEqual(
    report.checks.map(({ name, ok }) => [name, ok]),
    [
      ["config", true],
      ["login shell", true],
    ],
  );
  assert.deepEqual(
    report.agents.map(({ agent }) => agent),
    agents,
  );
  for (const { agent, version, checks } of report.agents) {
    assert.match(version, /^\d+\.\d+\.\d+$/);
    assert.deepEqual(
      checks.filter(({ ok }) => ok).map(({ name }) => name),
      ["program", "turn", "hook deny", "dialog"],
    );
    const read = (ending) => {
      const path = join(
        folder,
        readdirSync(folder).find((name) => name.startsWith(agent) && name.endsWith(ending)),
      );
      assert.equal(statSync(path).mode & 0o777, 0o600);
      return linesOf(readFileSync(path, "utf8"));
    };
    const [header, ...events] = read(".cast");
    assert.deepEqual(
      [header.version, header.width, [...new Set(events.map(([, kind]) => kind))]],
      [2, 189, ["o", "i"]],
    );
    assert.ok(read(".hooks.jsonl").some((hook) => hook.hook_event_name === "PermissionRequest"));
    assert.match(JSON.stringify(read(".transcript.jsonl")), /You said: Is this/);
  }
  assert.deepEqual(readdirSync(TMPDIR), []);
});

test("doctor names what is wrong", async (t) => {
  const broken = await elwood(["doctor", "--agent", "claude", "--executable", fakeProgram(t, "echo broken; exit 3")]);
  assert.equal(broken.status, 1);
  assert.match(broken.stdout, /claude turn +FAILED.*exit code 3.*broken[\s\S]*--record/);
  const none = await elwood(["doctor", "--no-login-shell", "--output=json"], { env: { PATH: "/usr/bin:/bin" } });
  assert.equal(documentOf(none, 2).error.code, "no_agent_found");
});

test("a second Ctrl+C kills an agent that ignores the first", async (t) => {
  const mark = join(scratch(t), "mark");
  const agent = fakeProgram(t, `trap 'touch ${mark}.term' TERM; touch ${mark}; while :; do sleep 0.02; done`);
  const running = elwood(["--agent", "claude", "--executable", agent, "--output=jsonl", "hi"], { cwd: scratch(t) });
  await until(() => existsSync(mark));
  running.child.kill("SIGINT");
  await until(() => existsSync(`${mark}.term`));
  running.child.kill("SIGINT");
  const { status, stdout } = await running;
  assert.deepEqual([status, linesOf(stdout).at(-2).status, isRunning(agent)], [130, "killed", false]);
});

test("a signal while input is awaited gives one document, and endless input is refused", async (t) => {
  const fifo = join(scratch(t), "prompt");
  execFileSync("mkfifo", [fifo]);
  const running = elwood(["--output", "json", "--prompt-file", fifo]);
  const writer = await open(fifo, "w");
  running.child.kill("SIGTERM");
  assert.equal(documentOf(await running, 143).agent, null);
  await writer.close();
  const endless = await elwood(["-c", `yes | "$0" --output json hi`, command], { program: "/bin/sh" });
  assert.equal(documentOf(endless, 2).error.code, "prompt_too_large");
});

test("usage errors exit 2 and say what to do", async (t) => {
  const folder = scratch(t);
  const file = (name, content) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const cases = [
    [["run"], /prompt is blank/],
    [["--agent", "gemini", "hi"], /claude, codex/],
    [["--agnet", "claude"], /--agent/],
    [["-C", join(folder, "none"), "hi"], /cwd.*none/],
    [["-C", "", "hi"], /cwd/],
    [["--scripted", "--rules", join(folder, "none"), "hi"], /none/],
    [["hi"], /not UTF-8/, { input: Buffer.from([0x68, 0xff]) }],
    [["hi"], /over 8 MiB/, { input: Buffer.alloc(9 << 20, "a") }],
    [["--require-stdin", "hi"], /No text was piped/, { input: " \r\n" }],
    [["--prompt-file", file("utf16", Buffer.from("\ufeffhi", "utf16le"))], /utf16 is not UTF-8.*UTF-16/],
    [["--prompt-file", file("blank", "\ufeff\r\n"), "hi"], /blank is blank/],
    [["--schema", file("schema", '{"type":"thing"}'), "hi"], /Invalid --schema/],
    [["--mcp-config", file("mcp", '{"mcpServers":{"a":{"comand":"x"}}}'), "hi"], /mcp.*comand/],
    [["--image", "none.png", "hi"], /--image.*none\.png/],
    [["--image", file("text.png", "text"), "hi"], /--image.*not a PNG/],
    [["- a list"], /Put `--` before/],
    [["--log", folder, "hi"], /--log/],
    [["--timeout", "10", "hi"], /--timeout.*such as 10m/],
    [["--reasoning-effort", "hihg", "hi"], /Did you mean high/],
    [["--keep", "--resume", "a", "hi"], /--keep.*--resume/],
    [["--keep", "--ephemeral", "hi"], /--keep.*--ephemeral/],
    [["--ephemeral", "hi"], /only with --resume/],
    [["--resume", "a", "--persona", "p", "hi"], /--persona/],
    [["resume", "a", "-C", folder, "hi"], /--cwd/],
    [["--resume", "../a", "hi"], /session id/],
    [["--stream", "hi"], /--stream cannot.*JSON/, {}, ["json"]],
    [["hi"], /ELWOOD_STREAM cannot.*--no-stream/, { env: { ELWOOD_STREAM: "true" } }, ["json"]],
    [["hi"], /ELWOOD_TRUST.*true or false/, { env: { ELWOOD_TRUST: "1" } }],
    [["--head", "--verbose", "hi"], /--verbose cannot be combined with --head/],
    [["--head", "hi"], /terminals/],
    [["--agent", "claude", "--codex-sandbox", "read-only", "hi"], /--codex-sandbox is for codex/],
    [["--agent", "codex", "hi"], /ELWOOD_CLAUDE_PERMISSION_MODE/, { env: { ELWOOD_CLAUDE_PERMISSION_MODE: "plan" } }],
    [["--agent", "codex", "--allowed-tools", "Bash", "hi"], /--allowed-tools: Codex has no/],
    [["--approval", "readonly", "--claude-permission-mode", "acceptEdits", "hi"], /undo the readonly/],
    [["--decider", "api", "hi"], /needs --decider-url/],
    [["--decider", "rule", "--decider-url", "http://localhost", "hi"], /--decider-url is for the api decider/],
    [["--deny-pattern", "(", "hi"], /--deny-pattern/],
    [["--decider", "ask", "hi"], /needs a terminal/, { detached: true }],
    [["--no-login-shell", "hi"], /claude nor codex.*install/s, { env: { PATH: "/usr/bin:/bin" } }],
    [["sessions", "--prune"], /--keep/],
    [["sessions", "--all"], /--prune/],
    [["help", "me"], /elwood run help/],
  ];
  const words =
    "config sessions models interactive doctor completions serve agents schedule profile secret search goal mcp";
  for (const word of words.split(" ")) cases.push([[word, "the", "app"], new RegExp(`elwood run ${word}`)]);
  for (const [args, message, options, formats = ["text", "json"]] of cases) {
    for (const format of formats) {
      const result = await elwood(format === "json" ? [...args, "--output", "json"] : args, options);
      assert.match(result.stderr, message);
      if (format === "json") assert.match(documentOf(result, 2).error.message, message);
      else assert.deepEqual([result.status, result.stdout], [2, ""], args.join(" "));
    }
  }
});

test("a prompt file gives the same prompt however it was saved, and --dry-run starts nothing", async (t) => {
  const [path, HOME] = [join(scratch(t), "task.md"), scratch(t)];
  for (const content of ["  café\n\tb\n", "\ufeff\r\n \r\n  café\r\n\tb\r\n\r\n"]) {
    writeFileSync(path, content);
    const args = ["--dry-run", "--keep", "--log", join(HOME, "log"), "--output=json", "--prompt-file", path, "Do"];
    const { type, prompt } = documentOf(await elwood(args, { input: "piped\n", env: { HOME } }), 0);
    assert.deepEqual([type, prompt], ["dry-run", "Do\n\n  café\n\tb\n\npiped"]);
  }
  assert.deepEqual(readdirSync(HOME), []);
});

test("completions offer commands, flags and their values", async (t) => {
  const script = join(scratch(t), "completions");
  writeFileSync(script, (await elwood(["completions", "bash"])).stdout);
  const offered = async (...words) => {
    const line = `. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _elwood elwood "\${@: -1}" "\${@: -2:1}"; echo "\${COMPREPLY[@]}"`;
    return (await elwood(["-c", line, script, "elwood", ...words], { program: "bash" })).stdout.trim();
  };
  assert.deepEqual(
    [await offered("ses"), await offered("--idle"), await offered("--agent", "")],
    ["sessions", "--idle-timeout", "claude codex"],
  );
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
