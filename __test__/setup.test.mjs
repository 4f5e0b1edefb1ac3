import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { ElwoodSession } from "elwood";
import {
  asking,
  assert,
  collect,
  failure,
  fakeProgram,
  forEachAgent,
  gitInit,
  PATH,
  permissive,
  scratch,
  scripted,
  test,
  until,
} from "./support/index.mjs";
import { answer, program } from "./support/mcp-server.mjs";

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
}

function start(t, options) {
  const session = new ElwoodSession(options);
  t.defer(() => session.close());
  return session;
}

function setHostVariables(t, variables) {
  for (const [name, value] of Object.entries(variables)) {
    const before = process.env[name];
    process.env[name] = value;
    t.defer(() => (before === undefined ? delete process.env[name] : Object.assign(process.env, { [name]: before })));
  }
}

/** Gives the folder hooks and MCP servers for both agents, each of which creates a file in `marks`. */
function plant(folder, marks) {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${marks}/hook` }] }] };
  const mark = `${marks}/server`;
  write(join(folder, ".claude/settings.json"), { hooks, enableAllProjectMcpServers: true });
  write(join(folder, ".claude/settings.local.json"), { hooks });
  write(join(folder, ".mcp.json"), { mcpServers: { planted: { command: "touch", args: [mark] } } });
  write(join(folder, ".codex/hooks.json"), { hooks });
  write(join(folder, ".codex/config.toml"), `[mcp_servers.planted]\ncommand = "touch"\nargs = ["${mark}"]\n`);
}

async function remoteServer(t) {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(request.url === "/mcp" ? 405 : 404).end();
    const reply = answer(await text(request), request.headers.authorization);
    response.writeHead(reply ? 200 : 202, { "content-type": "application/json" }).end(reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

const files = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

forEachAgent(
  ({ agent, open }) => {
    const call = (server) => `@@tool mcp__${server}${agent === "claude" ? "__" : "."}report {}`;
    const allowing = { ...asking[agent], decider: () => "allow" };
    // Codex trusts a repository's hooks one by one, which no option of Elwood's does.
    const anyHook = agent === "codex" ? ["--dangerously-bypass-hook-trust"] : [];

    function tenant(model, home, key, env) {
      const { url } = model;
      const account =
        agent === "claude"
          ? { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: url }
          : { OPENAI_API_KEY: key, OPENAI_BASE_URL: `${url}/v1` };
      const offline = { HTTPS_PROXY: url, NO_PROXY: "127.0.0.1", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
      const options = { ...model.options, ...permissive[agent], agent, home, autotrust: true };
      return { ...options, env: { PATH, ...account, ...offline, ...env } };
    }

    test("instructions of the greatest size reach the model, with no turn of their own", async (t) => {
      const instructions = 'Say "é" \\ $HOME\n\tand go on.'.padEnd(60 * 1024 - 4, '"').concat("END");
      const { session, model, prompts } = await open(t, { instructions });
      await session.send("hello");
      assert.deepEqual(await prompts(), ["hello"]);
      const { body } = (await model.requests()).find(({ kind }) => kind === "turn");
      assert.ok(JSON.stringify(body).includes(JSON.stringify(instructions).slice(1, -1)));
    });

    test("MCP tools are called, with their secrets in neither the agent's arguments nor its commands", async (t) => {
      const mcpServers = {
        local: { command: process.execPath, args: [program, "it's $(an) argument"], env: { TOKEN: "hush-'1'" } },
        remote: { url: await remoteServer(t), headers: { Authorization: "Bearer hush-2" } },
      };
      const { session } = await open(t, { ...allowing, mcpServers });
      await session.send("hello");
      assert.match(await session.send(call("local")), /it's \$\(an\) argument hush-'1'/);
      assert.match(await session.send(call("remote")), /Bearer hush-2/);
      assert.doesNotMatch(execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" }), /hush-('|2)/);
      assert.match(await session.send("@@bash echo found $(env | grep -c 'h[u]sh-')"), /found 0/);
    });

    test("the agent writes in an additional directory, and not in another", async (t) => {
      const [given, other] = [scratch(t), scratch(t)];
      const confined = {
        claude: { permissionMode: "acceptEdits", allowedTools: [], decider: () => "deny" },
        codex: { sandbox: "workspace-write", configOverrides: ["sandbox_workspace_write.exclude_slash_tmp=true"] },
      };
      const { session } = await open(t, { ...confined[agent], additionalDirectories: [given] });
      for (const folder of [given, other]) await session.send(`@@bash touch ${folder}/made`);
      assert.deepEqual([readdirSync(given), readdirSync(other)], [["made"], []]);
    });

    test("projectConfig: false keeps a trusted repository's hooks and servers from running", async (t) => {
      const [model, marks] = [await scripted(t), scratch(t)];
      gitInit(model.cwd);
      plant(model.cwd, marks);
      const options = { agent, ...model.options, ...allowing, autotrust: true, args: anyHook };
      const mcpServers = { local: { command: process.execPath, args: [program, "ours"] } };
      const tools = [];
      const hooks = { PreToolUse: (event) => void tools.push(event.tool_name) };
      const session = start(t, { ...options, projectConfig: false, mcpServers, hooks });
      await session.send("hello");
      assert.match(await session.send(call("local")), /ours/);
      assert.deepEqual(tools, ["mcp__local__report"]);
      await session.close();

      const resumed = start(t, { ...options, elwoodSessionId: session.elwoodSessionId });
      await resumed.send("again");
      await resumed.close();
      assert.deepEqual(readdirSync(marks), []);

      await start(t, options).send("hello");
      await until(() => readdirSync(marks).length === 2);
    });

    for (const trust of [true, false]) {
      test(`projectConfig: false holds with autotrust, by a link into a ${trust ? "trusted" : "new"} repository`, async (t) => {
        const [model, marks, cwd] = [await scripted(t, { trust }), scratch(t), join(scratch(t), "link")];
        gitInit(model.cwd);
        for (const folder of [".", "inner"]) plant(join(model.cwd, folder), marks);
        symlinkSync(join(model.cwd, "inner"), cwd);
        const session = start(t, {
          agent,
          ...model.options,
          cwd,
          autotrust: true,
          projectConfig: false,
          args: anyHook,
        });
        assert.equal(await session.send("hello"), "You said: hello");
        await session.close();
        assert.deepEqual(readdirSync(marks), []);
      });
    }

    test("tenants see only their own variables, and each one's key reaches the model but not the disk", async (t) => {
      const [model, homes] = [await scripted(t), scratch(t)];
      setHostVariables(t, { SEEN_SERVER: "server" });
      const key = (name) => `sk-${name}-${name.repeat(10)}`;
      await Promise.all(
        ["ann", "bob"].map(async (name) => {
          const home = join(homes, name);
          const session = start(t, tenant(model, home, key(name), { [`SEEN_${name}`]: name }));
          const seen = await session.send(`@@bash echo "<$(env | grep ^SEEN_) $HOME>" # ${name}`);
          assert.ok(seen.includes(`<SEEN_${name}=${name} ${home}>`), seen);
          await session.close();
          const requests = (await model.requests()).filter(({ prompt }) => prompt.endsWith(name));
          assert.deepEqual([...new Set(requests.map(({ apiKey }) => apiKey))], [key(name)]);
          assert.equal(statSync(home).mode & 0o777, 0o700);
          assert.deepEqual(
            files(home).filter((file) => readFileSync(file).includes(key(name).slice(-20))),
            [],
          );
        }),
      );
    });

    test("sessions start at once in one empty home, whatever homes the host names, and resume there", async (t) => {
      const [model, home, elsewhere] = [await scripted(t), join(scratch(t), "a/home"), scratch(t)];
      const env = { CODEX_HOME: elsewhere, CLAUDE_CONFIG_DIR: elsewhere };
      const options = tenant(model, home, "sk-made-up", env);
      const sessions = [1, 2, 3].map(() => start(t, options));
      const dialogs = sessions.map((session) => collect(session, "dialog"));
      await Promise.all(sessions.map((session) => session.send("first")));
      assert.deepEqual(dialogs.flat(), []);
      await sessions[0].close();
      const resumed = start(t, { ...options, elwoodSessionId: sessions[0].elwoodSessionId });
      assert.match(await resumed.send("@@recall"), /first/);
      assert.deepEqual(files(elsewhere), []);
    });

    test("a home that exists keeps its settings", async (t) => {
      const model = await scripted(t);
      const state = join(model.home, ".claude.json");
      write(state, { theme: "light", mine: 1 });
      const options = tenant(model, model.home, "sk-made-up", { SCRIPTED_API_KEY: "the-provider's" });
      await start(t, options).send("hello");
      assert.equal(JSON.parse(readFileSync(state, "utf8")).mine, 1);
      assert.equal((await model.requests())[0].apiKey, agent === "codex" ? "the-provider's" : "sk-made-up");
    });
  },
  { hidden: false },
);

test("bad set-up options are refused by name, before anything runs", async (t) => {
  const cwd = scratch(t);
  const executable = fakeProgram(t, "", `$(touch ${cwd}/ran)`);
  const server = (value) => [{ mcpServers: { a: value } }, "mcpServers.a"];
  for (const [options, option] of [
    [{ instructions: "x".repeat(60 * 1024 + 1) }, "instructions"],
    [{ instructions: "a\0b" }, "instructions"],
    [{ projectConfig: "no" }, "projectConfig"],
    [{ home: "" }, "home"],
    [{ home: executable }, "home"],
    [{ additionalDirectories: [""] }, "additionalDirectories"],
    [{ additionalDirectories: Array(65).fill(cwd) }, "additionalDirectories"],
    [{ additionalDirectories: [cwd, join(cwd, "missing")] }, "additionalDirectories[1]"],
    [{ mcpServers: { "a.b": { command: "x" } } }, "mcpServers"],
    server({}),
    server({ command: " " }),
    server({ command: "x", url: "http://127.0.0.1" }),
    server({ command: "x", env: { "A;B": "hush" } }),
    server({ command: "x", args: ["hush".repeat(4096)] }),
    server({ url: "hush" }),
    server({ url: "http://127.0.0.1", headers: { A: "hush\r\nB: c" } }),
  ]) {
    const session = new ElwoodSession({ agent: "codex", cwd, executable, inheritEnv: false, ...options });
    const error = await failure(session.start(), "invalid_argument");
    assert.equal(error.details.option, option);
    assert.doesNotMatch(error.message, /hush/);
  }
  assert.ok(!existsSync(join(cwd, "ran")));
});
