import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ElwoodSession, readHistory } from "elwood";
import {
  asking,
  assert,
  collect,
  failure,
  forEachAgent,
  ready,
  scratch,
  shows,
  test,
  until,
} from "./support/index.mjs";
import { program } from "./support/mcp-server.mjs";

const KINDS = ["user_message", "assistant_message", "reasoning", "tool_call", "tool_result"];
const FIELDS = "id elwoodSessionId agent kind label turnId text toolName toolUseId toolInput toolOutput isError";
const PATCH = "*** Begin Patch\n*** Add File: a.txt\n+hi\n*** End Patch";

function conversation(events, without) {
  const fields = FIELDS.split(" ").filter((name) => name !== without);
  const pick = (event) => Object.fromEntries(fields.map((name) => [name, event[name]]));
  return events.filter(({ kind }) => KINDS.includes(kind)).map(pick);
}

const where = (session, { stateDir }) => ({ elwoodSessionId: session.elwoodSessionId, stateDir });
const called = (session) => session.waitForActivity(({ kind }) => kind === "tool_call");

/** A turn can end before Claude Code has recorded its last message. */
async function say(session, prompt) {
  const answers = collect(session, "activity");
  const answer = await session.send(prompt);
  await until(() => answers.some(({ kind, text }) => kind === "assistant_message" && answer.endsWith(text)));
}

forEachAgent(
  ({ agent, open }) => {
    test("history equals live activity after tools, an interrupt, a compaction and a restart", async (t) => {
      const began = Date.now();
      const { session, options } = await open(t);
      const live = collect(session, "activity");
      await say(session, "@@think é 😀");
      await say(session, "@@both Checking.");
      await say(session, "@@bash echo no; exit 3");
      if (agent === "codex") await say(session, `@@tool apply_patch ${JSON.stringify(PATCH)}`);
      const slow = session.run("@@slow 30000");
      await shows(session, "word3");
      await session.interrupt();
      await slow;
      await session.compact();
      await say(session, "@@say same");
      await say(session, "@@say same");
      const query = where(session, options);
      assert.deepEqual(conversation(await readHistory(query)), conversation(live));
      await session.close();

      const resumed = new ElwoodSession({ ...options, elwoodSessionId: query.elwoodSessionId });
      t.defer(() => resumed.close());
      resumed.on("activity", (event) => void live.push(event));
      await say(resumed, "@@bash echo again");
      await resumed.close();
      const history = await readHistory(query);
      assert.deepEqual(conversation(history), conversation(live));
      assert.deepEqual(new Set(conversation(history).map(({ kind }) => kind)), new Set(KINDS));
      assert.equal(new Set(live.map(({ id }) => id)).size, live.length);
      assert.ok([...live, ...history].every(({ at }) => at >= began && at <= Date.now()));
      const answers = (events) => events.filter(({ kind }) => kind === "assistant_message");
      assert.deepEqual(answers(history), answers(live));

      const paged = [];
      for (let page; page?.length !== 0; paged.unshift(...page)) {
        page = await readHistory({ ...query, limit: 3, before: paged[0]?.id });
      }
      assert.deepEqual(paged, history);
    });

    test("so do calls made side by side", async (t) => {
      const replies = [{ tools: [{ bash: "echo a" }, { bash: "echo b" }] }, { text: "Done." }];
      const { session, options } = await open(t, {}, { rules: { rules: [{ match: "^go", replies }] } });
      const live = collect(session, "activity");
      await say(session, "go");
      const byId = (events) => conversation(events).toSorted((a, b) => a.id.localeCompare(b.id));
      assert.deepEqual(byId(await readHistory(where(session, options))), byId(live));
    });

    test("so does a call of an MCP tool", async (t) => {
      const mcpServers = { local: { command: process.execPath, args: [program, "reported"] } };
      const { session, options } = await open(t, { ...asking[agent], decider: () => "allow", mcpServers });
      const live = collect(session, "activity");
      await say(session, "hello");
      await say(session, `@@tool mcp__local${agent === "claude" ? "__" : "."}report {"b":1,"a":"x"}`);
      const history = conversation(await readHistory(where(session, options)));
      assert.deepEqual(history, conversation(live));
      assert.ok(history.some(({ toolName }) => toolName === "mcp__local__report"));
    });

    test("so do input given during a turn, a denied tool and an interrupted one", async (t) => {
      const deny = { permissionDecision: "deny", permissionDecisionReason: "Not that." };
      const PreToolUse = ({ tool_input }) => (tool_input.command === "echo denied" ? deny : undefined);
      const { session, options, exists } = await open(t, { hooks: { PreToolUse } });
      const live = collect(session, "activity");
      await say(session, "@@bash echo denied");
      const queued = session.run("@@slow 2000");
      await shows(session, "word2");
      await session.sendPrompt("@@say twice");
      await session.sendPrompt("@@say twice");
      await queued;
      await until(() => live.some(({ text }) => text === "twice"));
      await ready(session);
      const [call, joined] = [called(session), session.run("@@bash sleep 1")];
      await call;
      await session.sendPrompt("@@say joined");
      await joined;
      const cut = session.run("@@bash touch began; sleep 20");
      await until(() => exists("began"));
      await session.interrupt();
      await cut;
      await session.close();
      // Codex records no id for a call that did not finish.
      const without = agent === "codex" ? "toolUseId" : undefined;
      const byId = (events) => conversation(events, without).sort((a, b) => a.id.localeCompare(b.id));
      assert.deepEqual(byId(await readHistory(where(session, options))), byId(live));
    });
  },
  { hidden: false },
);

forEachAgent(
  ({ open }) => {
    test("no turn gives nothing, and each fault has its code", async (t) => {
      const { session, options } = await open(t, { stateDir: undefined });
      await ready(session);
      const query = { elwoodSessionId: session.elwoodSessionId, cwd: options.cwd };
      assert.deepEqual(await readHistory(query), []);
      await say(session, "@@say hello");
      await session.close();
      const [{ transcriptPath }] = await readHistory(query);

      const bad = {
        limit: [0, 1001, 1.5, -1, Number.NaN, "5"],
        before: ["unknown", 3],
        elwoodSessionId: ["../x", null],
      };
      for (const [option, values] of Object.entries(bad)) {
        for (const value of values) {
          const error = await failure(readHistory({ ...query, [option]: value }), "invalid_argument");
          assert.equal(error.details.option, option);
        }
      }
      await failure(readHistory({ ...query, after: "x" }), "invalid_argument");
      await failure(readHistory(), "invalid_argument");
      await failure(readHistory({ ...query, elwoodSessionId: "another" }), "state_not_found");

      writeFileSync(transcriptPath, "not a transcript\n");
      await failure(readHistory(query), "history_unavailable");
      rmSync(transcriptPath);
      assert.equal((await failure(readHistory(query), "history_unavailable")).details.errno, "ENOENT");
      mkdirSync(transcriptPath);
      await failure(readHistory(query), "history_unavailable");

      const [empty, { XDG_STATE_HOME = "" }] = [scratch(t), process.env];
      process.env.XDG_STATE_HOME = empty;
      const keyless = [
        failure(readHistory(query), "state_corrupt"),
        failure(readHistory({ ...query, cwd: empty }), "state_not_found"),
      ];
      process.env.XDG_STATE_HOME = XDG_STATE_HOME;
      await Promise.all(keyless);
      assert.deepEqual(readdirSync(empty), []);

      const record = join(options.cwd, ".elwood/sessions", query.elwoodSessionId, "session.json");
      writeFileSync(record, readFileSync(record, "utf8").replace(".jsonl", ".other"));
      await failure(readHistory(query), "state_corrupt");
    });
  },
  { hidden: false, only: ["claude"] },
);
