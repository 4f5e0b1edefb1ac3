import { existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { documentOf } from "./support/command.mjs";
import { assert, elwood, PATH, scratch, test } from "./support/index.mjs";

function home(t) {
  const HOME = scratch(t);
  const path = join(HOME, ".config/elwood/config.json");
  const run = (args, env) => elwood(args, { cwd: HOME, env: { HOME, ...env } });
  const effective = async (args = [], env = {}) =>
    documentOf(await run(["config", "effective", "--no-login-shell", "--output=json", ...args], env), 0);
  const write = (content) => {
    mkdirSync(join(path, ".."), { recursive: true });
    writeFileSync(path, content);
  };
  return { HOME, path, run, effective, write, config: (...args) => run(["config", ...args]) };
}

test("path, set, get, show and unset", async (t) => {
  const { HOME, path, run, config } = home(t);
  const where = async (env) => (await run(["config", "path"], env)).stdout.trim();
  assert.equal(await where({ XDG_CONFIG_HOME: "relative" }), path);
  assert.equal(await where({ XDG_CONFIG_HOME: "/x" }), "/x/elwood/config.json");
  assert.equal(await where({ XDG_CONFIG_HOME: "/x", ELWOOD_CONFIG: "own.json" }), join(HOME, "own.json"));
  assert.deepEqual([JSON.parse((await config("show")).stdout), existsSync(path)], [{ schemaVersion: 1 }, false]);

  const values = {
    agent: "codex",
    output: "json",
    trust: "false",
    stateDir: "state",
    "codex.model": "m",
    timeout: "10m",
  };
  for (const pair of Object.entries(values))
    assert.deepEqual(await config("set", ...pair), { status: 0, stdout: "", stderr: "" });
  assert.equal((await config("get", "codex.model")).stdout, "m\n");
  assert.equal(documentOf(await config("get", "trust", "--output=json"), 0).value, false);
  for (const key of ["timeout", "timeout", "codex.model"]) assert.equal((await config("unset", key)).status, 0);
  assert.equal((await config("get", "timeout")).stdout, "");
  const saved = { schemaVersion: 1, agent: "codex", output: "json", trust: false, stateDir: join(HOME, "state") };
  assert.deepEqual(JSON.parse((await config("show")).stdout), saved);
  assert.equal(statSync(path).mode & 0o777, 0o600);

  const refused = [
    [["set", "agnet", "claude"], /Did you mean agent\?/],
    [["get", "model"], /Did you mean claude\.model\?/],
    [["unset", "timeOut"], /Did you mean timeout\?/],
    [["set", "agent", "Claude"], /Did you mean claude\?/],
    [["set", "stream", "yes"], /true or false/],
    [["set", "decider", '{"type":"api"}'], /url/],
  ];
  for (const [args, message] of refused) {
    const { status, stderr } = await config(...args);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
  assert.deepEqual(JSON.parse(readFileSync(path, "utf8")), saved);
});

test("a flag beats a variable, which beats the config, which beats what is built in", async (t) => {
  const { write, effective, path } = home(t);
  // Each is a setting, its key, variable and flag, and a value for each of those three.
  const rows = [
    ["agent", "agent", "AGENT", "--agent", "codex", "claude", "codex"],
    ["timeoutMs", "timeout", "TIMEOUT", "--timeout", "1ms", "2ms", "3ms"],
    ["trust", "trust", "TRUST", "--no-trust", false, true, false],
    ["verbose", "verbose", "VERBOSE", "--no-verbose", false, true, false],
    ["stream", "stream", "STREAM", "--no-stream", false, false, false],
    ["stateDir", "stateDir", "STATE_DIR", "--state-dir", "/a", "/b", "/c"],
    ["persona", "persona", "PERSONA", "--persona", "a", "b", "c"],
    ["model", "claude.model", "MODEL", "--model", "a", "b", "c"],
    ["model", "codex.model", "MODEL", "--model", "a", "b", "c"],
    ["reasoningEffort", "claude.reasoningEffort", "REASONING_EFFORT", "--reasoning-effort", "low", "high", "max"],
    ["reasoningEffort", "codex.reasoningEffort", "REASONING_EFFORT", "--reasoning-effort", "none", "high", "max"],
    [
      "permissionMode",
      "claude.permissionMode",
      "CLAUDE_PERMISSION_MODE",
      "--claude-permission-mode",
      "plan",
      "auto",
      "default",
    ],
    ["sandbox", "codex.sandbox", "CODEX_SANDBOX", "--codex-sandbox", "read-only", "workspace-write", "read-only"],
    [
      "approvalPolicy",
      "codex.approvalPolicy",
      "CODEX_APPROVAL_POLICY",
      "--codex-approval-policy",
      "on-request",
      "never",
      "on-request",
    ],
  ];
  for (const [name, key, variable, flag, saved, exported, given] of rows) {
    const [group, member] = key.split(".");
    write(JSON.stringify({ [group]: member ? { [member]: saved } : saved }));
    const [base, env] = [member ? ["--agent", group] : [], { [`ELWOOD_${variable}`]: String(exported) }];
    const shown = (value) => (name === "timeoutMs" ? Number.parseInt(value, 10) : value);
    const setting = async (args, env) => (await effective([...base, ...args], env)).settings[name];
    assert.deepEqual(await setting([]), { value: shown(saved), source: "config" });
    assert.deepEqual(await setting([], env), { value: shown(exported), source: "environment" });
    assert.deepEqual(await setting(given === false ? [flag] : [flag, given], env), {
      value: shown(given),
      source: "flag",
    });
    assert.equal((await setting(["--no-defaults"], env)).source, name === "agent" ? "auto-detected" : "built-in");
  }
  assert.deepEqual((await effective()).config, { path, source: "built-in", loaded: true });
  assert.equal((await effective(["--no-defaults"])).config.loaded, false);
});

test("the saved output applies to failures too, and the built-in postures are the safe ones", async (t) => {
  const { write, run, effective } = home(t);
  const posture = async (...args) => {
    const { settings } = await effective(args);
    return ["permissionMode", "tools", "sandbox", "approvalPolicy"]
      .flatMap((name) => settings[name].value ?? [])
      .join(" ");
  };
  write('{"claude":{"permissionMode":"bypassPermissions"},"codex":{"sandbox":"danger-full-access"}}');
  for (const [args, claude, codex] of [
    [["--no-defaults"], "dontAsk", "workspace-write never"],
    [["--no-defaults", "--decider=rule"], "default", "workspace-write on-request"],
    [["--approval=gated"], "default", "workspace-write on-request"],
    [["--approval=readonly"], "dontAsk Read Grep Glob", "read-only never"],
  ]) {
    assert.deepEqual(
      [await posture("--agent=claude", ...args), await posture("--agent=codex", ...args)],
      [claude, codex],
    );
  }
  write('{"output":"json"}');
  assert.equal(documentOf(await run(["run"]), 2).error.code, "invalid_arguments");
  assert.equal(documentOf(await run(["run", "--no-such-flag"]), 2).error.code, "invalid_arguments");
  assert.equal((await run(["run"], { ELWOOD_OUTPUT: "text" })).stdout, "");
});

test("detection tries claude, then codex, on the login shell's PATH", async (t) => {
  const { HOME, run } = home(t);
  const bin = scratch(t);
  writeFileSync(join(HOME, ".profile"), `PATH=${bin}:$PATH\n`);
  for (const agent of ["codex", "claude"]) {
    symlinkSync(join(PATH.split(":")[0], agent), join(bin, agent));
    const { settings } = documentOf(await run(["config", "effective", "--output=json"], { PATH: "/usr/bin:/bin" }), 0);
    assert.deepEqual(settings.agent, { value: agent, source: "auto-detected" });
  }
});

test("a config as people save it gives the clean result, or names the cause and is left alone", async (t) => {
  const { write, effective, run, config, path } = home(t);
  write('\ufeff\r\n{\r\n\r\n\t"persona": "Sois brève"\r\n}\r\n\r\n');
  assert.equal((await effective()).settings.persona.value, "Sois brève");
  write("\n");
  assert.equal((await effective()).settings.persona.value, null);
  const faulty = [
    ['{"agent":"claude",}', /not JSON: trailing comma at line 1/],
    [Buffer.from('\ufeff{"agent":"claude"}', "utf16le"), /UTF-16/],
    [Buffer.from('{"persona":"brève"}', "latin1"), /not UTF-8/],
    ['{"Agent":"claude"}', /Did you mean agent\?/],
    ['{"codex":{"sandbx":"read-only"}}', /Did you mean codex\.sandbox\?/],
    ['{"claude.model":"opus"}', /Write "claude.model" as/],
    ['{"timeout":600}', /Invalid timeout/],
    ['{"schemaVersion":2}', /schemaVersion 2/],
    ["[]", /JSON object/],
  ];
  for (const [content, message] of faulty) {
    write(content);
    for (const args of [["hi"], ["config", "set", "stream", "true"]]) {
      const { error } = documentOf(await run([...args, "--output=json"]), 2);
      assert.deepEqual([error.code, error.message.includes(path)], ["invalid_config", true]);
      assert.match(error.message, message);
    }
    assert.deepEqual(readFileSync(path), Buffer.from(content));
  }
  write('{"Agent":"claude","timeout":600}');
  assert.deepEqual([(await config("unset", "Agent")).status, (await config("set", "timeout", "1m")).status], [0, 0]);
  assert.equal((await effective()).settings.timeoutMs.value, 60_000);
});

test("changes made at once lose nothing, and a linked config stays linked", async (t) => {
  const { HOME, path, config } = home(t);
  mkdirSync(join(path, ".."), { recursive: true });
  symlinkSync(join(HOME, "dotfile.json"), path);
  const keys = ["persona", "onComplete", "claude.model", "codex.model"];
  for (const value of Array.from({ length: 10 }, (_, round) => `round ${round}`)) {
    await Promise.all(keys.map((key) => config("set", key, value)));
    const saved = JSON.parse(readFileSync(join(HOME, "dotfile.json"), "utf8"));
    assert.deepEqual([saved.persona, saved.onComplete, saved.claude.model, saved.codex.model], Array(4).fill(value));
  }
  assert.ok(lstatSync(path).isSymbolicLink());
});

test("decider flags refine a saved decider of their type, and a saved key goes to no other address", async (t) => {
  const { write, effective } = home(t);
  const decider = async (...args) => (await effective(args)).settings.decider.value;
  const saved = { type: "api", url: "http://localhost/a", apiKeyEnv: "KEY" };
  write(JSON.stringify({ decider: saved }));
  assert.deepEqual(await decider("--decider-model=m", "--decider-timeout=2s"), {
    ...saved,
    model: "m",
    timeoutMs: 2000,
  });
  assert.deepEqual(await decider("--decider-url=http://localhost/b"), { type: "api", url: "http://localhost/b" });
  assert.deepEqual(await decider("--decider-command=judge -p 'a b'"), {
    type: "command",
    command: "judge",
    args: ["-p", "a b"],
  });
});
