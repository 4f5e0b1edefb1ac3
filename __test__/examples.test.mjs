import { once } from "node:events";
import { existsSync } from "node:fs";
import { get } from "node:http";
import { type } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { describe } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { WebSocket } from "ws";
import { agents, assert, elwood, PATH, test, until } from "./support/index.mjs";

const browsers = PATH.split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? browsers.find((path) => existsSync(path));

function example(name, agent) {
  const path = fileURLToPath(new URL(`../examples/${name}.mjs`, import.meta.url));
  return elwood([path, "--agent", agent, "--scripted"], { program: process.execPath });
}

async function output(name, agent) {
  const { status, stdout, stderr } = await example(name, agent);
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
  return stdout;
}

async function serve(t, agent) {
  const run = example("web/server", agent);
  const stop = () => {
    run.child.kill();
    return run;
  };
  t.defer(stop);
  const failed = run.then(({ stderr }) => [stderr]);
  const [line] = await Promise.race([once(createInterface(run.child.stdout), "line"), failed]);
  assert.match(line, /^Open http:\/\/127\.0\.0\.1:\d+\/#[0-9a-f]{64}$/);
  return { url: new URL(line.slice("Open ".length)), stop };
}

async function browse(t, url) {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  t.defer(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url.href);
  const rows = async () => (await page.locator(".xterm-rows > div").allTextContents()).map((row) => row.trimEnd());
  const screen = async () => (await rows()).join("\n").replaceAll("\u00a0", " ");
  return { page, rows, screen, shows: (text) => until(async () => (await screen()).includes(text)) };
}

for (const agent of agents) {
  describe(agent, () => {
    test("minimal prints the answer", async () => {
      assert.equal(await output("minimal", agent), "Hello from the scripted model.\n");
    });

    test("streaming prints each step", async () => {
      const steps = `^\\(A shell command will tell.\\)\nI will look.\n> .*uname -s.*\n< ${type()}\nThis is ${type()}.\n$`;
      assert.match(await output("streaming", agent), new RegExp(steps));
    });

    test("policy-hooks runs one command and denies the other", async () => {
      assert.match(
        await output("policy-hooks", agent),
        /^ran: .*uname -s.*\ndenied: .*touch example.txt.*\nThe first.*\n$/,
      );
    });

    test("web: a typed prompt is answered, a reload shows the same screen, and a resize reaches the agent", async (t) => {
      if (!executablePath) return t.skip("Chromium was not found. Put `chromium` on PATH, or set CHROMIUM.");
      const { url, stop } = await serve(t, agent);
      const { page, rows, screen, shows } = await browse(t, url);
      await shows(agent === "claude" ? "❯" : "›");
      await page.keyboard.type("hello from a browser", { delay: 30 });
      await shows("hello from a browser");
      // Codex takes an Enter that closely follows other keys for part of a paste.
      await page.waitForTimeout(500);
      await page.keyboard.press("Enter");
      await shows("You said: hello from a browser");

      // The agent may still be drawing, in which case the two screens differ and it is tried again.
      await until(async () => {
        const before = await screen();
        await page.reload();
        await shows("You said: hello from a browser");
        return (await screen()) === before;
      });

      const height = (await rows()).length;
      await page.setViewportSize({ width: 900, height: 500 });
      await until(async () => (await rows()).length < height);
      await page.keyboard.type("still here");
      await shows("still here");

      assert.equal((await stop()).status, 0);
      await page.getByRole("alert").waitFor();
    });
  });
}

test("web: a wrong token, Origin or Host is refused, and a bad message costs only its connection", async (t) => {
  const { url } = await serve(t, "claude");
  const connect = (token, headers) =>
    new WebSocket(`ws://${url.host}/terminal?token=${token}`, { headers: { origin: url.origin, ...headers } });
  const token = url.hash.slice(1);

  const refused = [["0".repeat(64)], [""], [token, { origin: "http://other.test" }], [token, { host: "other.test" }]];
  for (const request of refused) await assert.rejects(once(connect(...request), "open"), /403/);
  const status = async (path, headers) => (await once(get(url.origin + path, { headers }), "response"))[0].resume();
  assert.equal((await status("/", { host: "other.test" })).statusCode, 403);
  assert.equal((await status("/server.mjs")).statusCode, 404);

  const bad = [
    [Buffer.alloc(64 * 1024 + 1), 1009],
    ["not JSON", 1008],
    ['{"cols":0,"rows":1e9}', 1008],
  ];
  for (const [message, code] of bad) {
    const socket = connect(token);
    await once(socket, "open");
    socket.send(message);
    assert.equal((await once(socket, "close"))[0], code);
  }
  const socket = connect(token);
  t.defer(() => socket.terminate());
  assert.deepEqual(JSON.parse((await once(socket, "message"))[0]), { cols: 189, rows: 48, reset: true });
});
