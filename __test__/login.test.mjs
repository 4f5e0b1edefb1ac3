import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudeSession, CodexSession } from "elwood";
import { root } from "../scripts/agents.mjs";
import { assert, collect, failure, forEachAgent, scratch, scripted, test } from "./support/index.mjs";

forEachAgent(
  ({ open }) => {
    test("a lapsed sign-in warns once; login reaches the real code prompt and leaves it on failure", async (t) => {
      const { session } = await open(t);
      const warnings = collect(session, "warning");
      for (const _ of [1, 2]) await failure(session.send("@@fail 401"), "turn_failed");
      assert.deepEqual(
        warnings.map(({ code, recoveryCommand }) => [code, recoveryCommand]),
        [["login_expired", "/login"]],
      );

      const urls = [];
      const refused = session.login({ onAuthUrl: (url) => urls.push(url), provideCode: async () => "incomplete" });
      const queued = session.send("@@say after");
      assert.match((await failure(refused, "login_failed")).message, /incomplete/);
      assert.equal(urls.length, 1);
      assert.match(urls[0], /^https:\/\/claude\.ai\/oauth\/authorize\?\S+$/);
      assert.equal(await queued, "after");

      await failure(
        session.login({ method: "console", provideCode: () => new Promise(() => {}), timeoutMs: 1500 }),
        "login_timeout",
      );
      assert.equal(await session.send("@@say still here"), "still here");
    });
  },
  { only: ["claude"] },
);

test("Codex with no sign-in fails to start, and says how to sign in", async (t) => {
  const model = await scripted(t);
  writeFileSync(join(model.home, ".codex", "config.toml"), "");
  const session = new CodexSession(model.options);
  t.defer(() => session.close());
  const error = await failure(session.send("hello"), "codex_not_authenticated");
  assert.match(error.message, /codex login/);
});

function fake(t, env) {
  const cwd = scratch(t);
  const session = new ClaudeSession({
    cwd,
    env,
    inheritEnv: false,
    executable: join(root, "__test__/support/fake-claude.mjs"),
  });
  t.defer(() => session.close());
  return { session, keys: () => readFileSync(join(cwd, "keys"), "utf8") };
}

test("a good code is entered once, and login resolves at ready", async (t) => {
  const { session, keys } = fake(t, { ABOVE: "Login successful, it said last time" });
  let asked = 0;
  await session.login({ provideCode: () => (++asked === 1 ? " right#code " : "") });
  assert.deepEqual([session.status, asked], ["ready", 1]);
  assert.equal(keys(), "\x1b[200~/login \x1b[201~\r\r\x1b[200~right#code\x1b[201~\r\r");
});

test("a code that is empty, huge or holds controls is never typed, nor is one from a provider that throws", async (t) => {
  const { session, keys } = fake(t);
  for (const provideCode of [
    () => "",
    () => "Z".repeat(5000),
    () => "Z\r/exit",
    () => "Z\x1b[201~",
    () => assert.fail("no"),
  ]) {
    await failure(session.login({ provideCode }), "login_failed");
  }
  assert.doesNotMatch(keys(), /Z/);
  assert.match((await failure(session.login({ provideCode: () => "wrong#code" }), "login_failed")).message, /refused/);
});

test("an address that is not the vendor's is not reported, and no code is asked for", async (t) => {
  const { session } = fake(t, { LOGIN_URL: "https://claude.ai.example/oauth/authorize" });
  const calls = [];
  await failure(
    session.login({ onAuthUrl: () => calls.push("url"), provideCode: () => calls.push("code") }),
    "login_failed",
  );
  assert.deepEqual(calls, []);
});

test("a banner at start rejects it, and the end of the session rejects a login", async (t) => {
  await failure(fake(t, { FOOTER: "Login expired · Please run /login" }).session.start(), "claude_not_authenticated");
  const { session } = fake(t);
  await failure(session.login({ provideCode: () => session.stop().then(() => "right#code") }), "session_not_running");
});
