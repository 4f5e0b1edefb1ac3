// Shows an agent's terminal in a browser, with keys and size flowing back.
// Whoever can type there can run commands as you, so it listens on loopback only and asks for a token.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { ElwoodSession } from "elwood";
import { WebSocketServer } from "ws";
import { readArguments } from "../arguments.mjs";

const MESSAGE_BYTES = 64 * 1024;
const VIEWERS = 16;

const { resolve } = createRequire(import.meta.url);
const files = new Map(
  [
    ["/", "./index.html", "text/html"],
    ["/client.mjs", "./client.mjs", "text/javascript"],
    ["/xterm.mjs", "@xterm/xterm/lib/xterm.mjs", "text/javascript"],
    ["/xterm.css", "@xterm/xterm/css/xterm.css", "text/css"],
    ["/addon-fit.mjs", "@xterm/addon-fit/lib/addon-fit.mjs", "text/javascript"],
  ].map(([path, file, type]) => [path, { type, body: readFileSync(resolve(file)) }]),
);

// There is no `autotrust`, since the person at the browser answers the dialogs.
const { options, prompt } = await readArguments();
const agent = new ElwoodSession({ ...options, persona: prompt });
const session = await agent.start();

const server = createServer();
const sockets = new WebSocketServer({ noServer: true, maxPayload: MESSAGE_BYTES });
await once(server.listen(0, "127.0.0.1"), "listening");
const host = `127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
const token = randomBytes(32).toString("hex");

server.on("request", (request, response) => {
  // Another site's name can be pointed at this address, but not without showing in Host.
  if (request.headers.host !== host) return response.writeHead(403).end();
  const file = files.get(request.url ?? "");
  if (!file) return response.writeHead(404).end();
  const headers = {
    "content-type": `${file.type}; charset=utf-8`,
    "content-security-policy": "frame-ancestors 'none'",
  };
  response.writeHead(200, headers).end(file.body);
});

server.on("upgrade", (request, socket, head) => {
  const status = !isAuthorized(request)
    ? "403 Forbidden"
    : sockets.clients.size >= VIEWERS && "503 Service Unavailable";
  if (!status) return sockets.handleUpgrade(request, socket, head, attach);
  socket.on("error", () => socket.destroy());
  socket.end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`, () => socket.destroy());
});

/**
 * Any page may open a WebSocket to loopback, and its browser names it in Origin.
 * @param {import("node:http").IncomingMessage} request
 */
function isAuthorized({ headers, url = "" }) {
  const [given, expected] = [Buffer.from(url), Buffer.from(`/terminal?token=${token}`)];
  const hasToken = given.length === expected.length && timingSafeEqual(given, expected);
  return hasToken && headers.host === host && headers.origin === `http://${host}`;
}

/**
 * In both directions, a binary message is terminal bytes, and a text message is a size in JSON. The server's also says
 * whether to reset the screen.
 * @param {import("ws").WebSocket} viewer
 */
async function attach(viewer) {
  const frames = session.terminal.attach();
  const detach = () => frames.return?.();
  // After an error, such as a message that is too large, `ws` closes the connection by itself.
  viewer.on("close", detach).on("error", detach);
  viewer.on("message", async (message, isBinary) => {
    try {
      if (isBinary) return await session.sendKeys(/** @type {Buffer} */ (message));
      const { cols, rows } = JSON.parse(message.toString());
      session.terminal.resize({ cols, rows });
    } catch {
      viewer.close(1008, "The input was refused.");
    }
  });
  for await (const { data, cols, rows, reset } of frames) {
    viewer.send(JSON.stringify({ cols, rows, reset }));
    // Waiting for the socket is how Elwood learns that a viewer is slow, and lets it skip ahead.
    await new Promise((resolve) => viewer.send(Buffer.from(data), resolve));
  }
}

async function shutDown() {
  server.close().closeAllConnections();
  for (const viewer of sockets.clients) viewer.terminate();
  await agent.close();
}

process.once("SIGINT", shutDown).once("SIGTERM", shutDown);
session.once("terminal:exit", shutDown);
// A browser keeps the fragment out of requests and referrers.
console.log(`Open http://${host}/#${token}`);
