import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "node:test";
import { fileURLToPath } from "node:url";
import { command, root } from "../scripts/agents.mjs";
import { documentOf, linesOf, rulesFile } from "./support/command.mjs";
import { agents, assert, elwood, fakeProgram, gitInit, PATH, scratch, scripted, test } from "./support/index.mjs";

async function workspace(t, agent, modelOptions) {
  const model = await scripted(t, modelOptions);
  const run = (...args) => elwood(["--agent", agent, ...args], { cwd: model.cwd, env: model.options.env });
  const json = async (status, ...args) => documentOf(await run("--output=json", ...args), status);
  return { model, run, json, exists: (name) => existsSync(join(model.cwd, name)) };
}

for (const agent of agents) {
  describe(agent, () => {
    test("a denial is told with a flag that allows just that call", async (t) => {
      const { model } = await workspace(t, agent);
      // Codex's sandbox lets a command write anywhere under /tmp.
      const outside = realpathSync(mkdtempSync("/var/tmp/elwood-test-"));
      t.defer(() => rmSync(outside, { recursive: true }));
      const write = `@@tool Write ${JSON.stringify({ file_path: join(model.cwd, "[w]"), content: "" })}`;
      const calls = [[`@@bash touch ${outside}/a`, `${outside}/a`]];
      if (agent === "claude")
        calls.push(["@@bash echo '(x)' > b; touch c", join(model.cwd, "c")], [write, join(model.cwd, "[w]")]);
      const shell = (line, prompt) =>
        elwood(["-c", `"$0" --agent ${agent} ${line} "$1"`, command, prompt], {
          program: "/bin/sh",
          cwd: model.cwd,
          env: model.options.env,
        });
      for (const [prompt, made] of calls) {
        const { status, stderr } = await shell("", prompt);
        assert.deepEqual([status, existsSync(made)], [0, false]);
        const [, flags] = stderr.match(/^elwood: warning: Denied: .* To allow it: (.*) \[tool_denied]\n$/);
        assert.deepEqual([(await shell(`--fail-on-denied ${flags}`, prompt)).status, existsSync(made)], [0, true]);
      }
    });

    test("readonly holds against the agent's own settings and a decider", async (t) => {
      const { model, json, exists } = await workspace(t, agent);
      writeFileSync(join(model.home, ".claude/settings.json"), '{"permissions":{"allow":["Bash","Write"]}}');
      for (const prompt of ["@@bash touch made", "@@bash sleep 0.5; touch made", "@@escalate touch made"]) {
        const { error, denials } = await json(
          1,
          "--approval=readonly",
          "--decider=always-approve",
          "--fail-on-denied",
          prompt,
        );
        assert.deepEqual([error.code, denials.length, exists("made")], ["tool_denied", 1, false]);
      }
    });

    test("a dialog blocks with no decider, and is answered by a rule or a command within a bound", async (t) => {
      const { run, json, exists } = await workspace(t, agent);
      const blocked = await json(1, "--approval=gated", "@@escalate touch a");
      assert.deepEqual([blocked.error.code, exists("a")], ["blocked_prompt", false]);
      assert.match(blocked.error.message, /--decider ask[\s\S]*touch a/);
      assert.equal(
        (await json(1, "--decider=rule", "--max-interactions=0", "@@escalate touch a")).error.code,
        "budget_exceeded",
      );
      assert.equal((await json(0, "--deny-pattern", "touch\\s+a", "@@escalate touch a")).denials.length, 1);
      assert.ok(!exists("a"));

      const [judge, log] = [fakeProgram(t, `echo '{"choiceId":"allow","reason":"'"$1"'"}'`), join(scratch(t), "log")];
      const allowed = await run("--decider-command", `${judge} 'on task'`, "--log", log, "@@escalate touch a");
      assert.deepEqual([allowed.status, allowed.stderr, exists("a")], [0, "", true]);
      const decision = linesOf(readFileSync(log, "utf8")).find(({ type }) => type === "decision");
      assert.deepEqual([decision.decidedBy, decision.text], ["command", "on task"]);
    });

    test("--mcp-config, --agent-arg and --max-tokens reach the session", async (t) => {
      const { model, json } = await workspace(t, agent);
      const [file, server] = [
        join(scratch(t), "mcp.json"),
        fileURLToPath(new URL("support/mcp-server.mjs", import.meta.url)),
      ];
      const mark = join(scratch(t), "started");
      const args = ["-c", `touch ${mark}; exec "${process.execPath}" "${server}"`];
      writeFileSync(file, JSON.stringify({ mcpServers: { own: { type: "stdio", command: "/bin/sh", args } } }));
      const named = agent === "claude" ? "claude-haiku-5-5" : "gpt-6-luna";
      const { error } = await json(
        1,
        "--mcp-config",
        file,
        "--agent-arg",
        `--model=${named}`,
        "--max-tokens=5",
        "@@bash true",
      );
      assert.deepEqual([error.code, existsSync(mark)], ["budget_exceeded", true]);
      assert.match(error.message, /--max-tokens is 5/);
      assert.equal((await model.requests()).find(({ kind }) => kind === "turn").body.model, named);
    });

    test("the CI recipe reviews an untrusted diff with only an API key", async (t) => {
      const verdicts = [
        ["LEAK", { approve: false, findings: ["a leak"] }],
        ["diff --git", { approve: true, findings: [] }],
      ];
      const rules = verdicts.map(([match, verdict]) => ({ match, replies: [{ text: JSON.stringify(verdict) }] }));
      const model = await scripted(t, { rules: { rules } });
      const [cwd, hooked] = [scratch(t), join(scratch(t), "hooked")];
      gitInit(cwd);
      const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${hooked}` }] }] };
      for (const file of [".claude/settings.json", ".codex/hooks.json"]) {
        mkdirSync(join(cwd, file, ".."));
        writeFileSync(join(cwd, file), JSON.stringify({ hooks }));
      }
      const { HTTPS_PROXY, NO_PROXY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC } = model.options.env;
      const key =
        agent === "claude"
          ? { ANTHROPIC_API_KEY: "key", ANTHROPIC_BASE_URL: model.url }
          : { OPENAI_API_KEY: "key", OPENAI_BASE_URL: `${model.url}/v1` };
      const env = {
        ...key,
        HTTPS_PROXY,
        NO_PROXY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC,
        AGENT: agent,
        PATH: `${join(root, "bin")}:${PATH}`,
      };
      const commit = "git add -A && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a";
      const review = (change) =>
        elwood(["-c", `${commit}; ${change}; ${commit}; "$0" HEAD~1 HEAD`, join(root, "examples/ci/review.sh")], {
          program: "/bin/sh",
          cwd,
          env,
        });
      const approved = await review("echo fine > a");
      assert.deepEqual([approved.status, JSON.parse(approved.stdout)], [0, verdicts[1][1]]);
      assert.equal((await review("printf 'LEAK \\0\\351' > a; echo '* -diff' > .gitattributes")).status, 1);
      assert.equal((await review(":")).status, 2);
      assert.ok(!existsSync(hooked));
    });
  });
}

test("onComplete gets the outcome and the record, and cannot spoil stdout or the status", async (t) => {
  const [cwd, ELWOOD_CONFIG] = [scratch(t), join(scratch(t), "config.json")];
  const onComplete = 'cat > record; echo "$ELWOOD_STATUS $ELWOOD_EXIT_CODE $ELWOOD_AGENT $ELWOOD_CWD"; exit 3';
  writeFileSync(ELWOOD_CONFIG, JSON.stringify({ onComplete }));
  for (const [prompt, status, word] of [
    ["hi", 0, "completed"],
    ["@@fail 400", 1, "failed"],
  ]) {
    const result = await elwood(["--scripted", "--output=json", prompt], { cwd, env: { ELWOOD_CONFIG } });
    assert.deepEqual(JSON.parse(readFileSync(join(cwd, "record"), "utf8")), documentOf(result, status));
    assert.match(result.stderr, new RegExp(`${word} ${status} claude ${cwd}\n.*on_complete_failed`));
  }
});

test("a decider that fails says why, and a turn that fails keeps its denials", async (t) => {
  const rules = rulesFile(t, [{ bash: "touch a" }, { fail: 400 }]);
  const args = ["--scripted", "--rules", rules, "--decider-command", "false", "--output=json", "go"];
  const result = await elwood(args, { cwd: scratch(t) });
  assert.equal(documentOf(result, 1).denials.length, 1);
  assert.match(result.stderr, /exited with a failure \[decider_failed]\n.*Denied: Bash touch a/);
});
