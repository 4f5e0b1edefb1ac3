import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { assert, collect, digest, failure, fakeProgram, forEachAgent, ready, shows, test } from "./support/index.mjs";

const hunk = Array.from({ length: 20 }, (_, n) => `+target${n}: dep${n}\n+\t$(CC) -o $@ $<\n \t\techo ${n}`).join("\n");
const makefileDiff = `diff --git a/Makefile b/Makefile\n--- a/Makefile\n+++ b/Makefile\n@@ -1,20 +1,60 @@\n${hunk}`;

forEachAgent(({ agent, open }) => {
  test("the model gets exactly what was sent", async (t) => {
    const { session, prompts, path, exists } = await open(t);
    mkdirSync(path("src"));
    writeFileSync(path("a.png"), readFileSync(new URL("./support/pixel.png", import.meta.url)));
    const texts = [
      makefileDiff,
      "a\tb",
      "x".repeat(799),
      "y".repeat(801),
      "1\n2\n3",
      "1\n2\n3\n4",
      "e\u0301 日本語 👨‍👩‍👧 ❤️ می\u200cخواهم",
      "!touch x",
      "ends in a backslash \\",
      "look at @src",
      "ends like an emoji :smi",
      "costs $skill",
      "# heading",
      "?",
      "/usr/bin/env is a path",
      "[Pasted text #1 +3 lines] [Image #1]",
      "[Request interrupted by user] is what it said",
      path("a.png"),
    ];
    for (const text of texts) {
      await session.send(text);
      if (!text.startsWith("[Request")) assert.equal((await prompts()).at(-1), text);
    }
    assert.ok(!exists("x"));
  });

  test("text that the CLI would take as a command reaches the model, and nothing runs", async (t) => {
    const { session, exists } = await open(t);
    const guard = agent === "claude" ? "\\" : "";
    for (const text of ["/help me", "exit", "quit", ":q", "/clear", "/", "/model\nsonnet"]) {
      assert.equal(await session.send(text), `You said: ${guard}${text}`);
    }
    for (const text of ["\u200b!touch x", "\n!touch x", " !touch x", `!touch x\n${"word ".repeat(300)}end`]) {
      assert.match(await session.send(text), /^You said: \W*!touch x/);
    }
    assert.equal(await session.send("a\x1b[201~\r!touch x\r"), "You said: a[201~\n!touch x");
    assert.ok(!exists("x"));
  });

  test("only what the CLI forces is changed", async (t) => {
    const { session } = await open(t);
    assert.equal(await session.send("a\r\nb\rc\x07\x00d\n\n"), "You said: a\nb\ncd");
    assert.equal(
      await session.send("a\u200bb\u202ec"),
      agent === "claude" ? "You said: abc" : "You said: a\u200bb\u202ec",
    );
  });

  test("a 2 KB prompt, 50 times in a row: 50 receipts and 50 right answers, in order", async (t) => {
    const { session } = await open(t);
    const receipts = collect(session, "hook:UserPromptSubmit", ({ prompt }) => prompt);
    const texts = Array.from({ length: 50 }, (_, n) => `@@digest ${n}\n${"0123456789 abcdefgh\n".repeat(100)}end`);
    assert.deepEqual(await Promise.all(texts.map((text) => session.send(text))), texts.map(digest));
    assert.deepEqual(receipts, texts);
  });
});

forEachAgent(
  ({ agent, open }) => {
    test("1 MB arrives whole; more goes into a private file that the agent reads", async (t) => {
      const { session, prompts } = await open(t, agent === "claude" ? { allowedTools: undefined } : {});
      const warnings = collect(session, "warning");
      const large = `@@digest\n${"0123456789 abcdefgh\n".repeat(50_000)}end`;
      assert.equal(await session.send(large), digest(large));
      assert.deepEqual(warnings, []);

      const huge = `Summarize this.\n${"0123456789 abcdefgh\n".repeat(160_000)}the last line`;
      await session.send(huge);
      const [{ code, path }] = warnings;
      assert.equal(code, "prompt_spilled");
      assert.ok((await prompts()).at(-1).includes(path));
      assert.equal(readFileSync(path, "utf8"), huge);
      assert.equal(statSync(path).mode & 0o777, 0o600);
      const read = `@@tool Read ${JSON.stringify({ file_path: path, offset: 160_002, limit: 1 })}`;
      assert.match(await session.send(agent === "claude" ? read : `@@bash tail -n 1 ${path}`), /the last line/);
      await session.close();
      assert.throws(() => statSync(path), { code: "ENOENT" });
    });

    test("prompts that cannot be sent are refused, and the session goes on", async (t) => {
      const { session } = await open(t, agent === "claude" ? { tools: ["Bash"] } : {});
      await failure(session.send("x".repeat(8 * 1024 * 1024 + 1)), "prompt_too_large");
      if (agent === "claude") await failure(session.send("x ".repeat(2_000_000)), "prompt_too_large");
      for (const text of ["", " \n\t", "\x1b", "\ud83d", 7, undefined]) {
        assert.match((await failure(session.send(text), "invalid_argument")).message, /prompt/);
      }
      assert.equal(await session.send("@@say fine"), "fine");
    });

    test("a person's Ctrl+G, and the agent's tools, get the person's editor", async (t) => {
      const VISUAL = fakeProgram(t, 'printf "from my editor" > "$1"');
      const { session } = await open(t, { env: { VISUAL } });
      assert.equal(await session.send("@@bash echo $VISUAL\n\tby the editor route"), `Result: ${VISUAL}`);
      await ready(session);
      await session.sendKeys("\x07");
      await shows(session, "from my editor");
    });
  },
  { hidden: false },
);
