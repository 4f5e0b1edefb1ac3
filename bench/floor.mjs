// The floor: the least that any program can do to get a turn out of the real TUI. No login shell, hooks, screen,
// transcript or safety. It answers the terminal's queries, pastes at the first `idle` status report, and calls the turn
// over at `done`. The workspace must be trusted already.
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

const { spawn } = createRequire(import.meta.url)("node-pty");

const UNREPORTED_MS = 1500;
const ARGUMENTS = {
  claude: ["--permission-mode", "dontAsk"],
  codex: ["--no-daemon", "-s", "workspace-write", "-a", "never"],
};
const ANSWERS = [
  ["\x1b]7501;?", "\x1b]7501;?\x07"], // must precede the reply to CSI c
  ["\x1b[6n", "\x1b[1;1R"],
  ["\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"],
  ["\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"],
  ["\x1b[c", "\x1b[?62;22c"],
];

/**
 * Resolves once the agent is ready.
 * @param {"claude" | "codex"} agent
 * @param {{ cwd: string, env: object }} options
 */
export async function startFloor(agent, { cwd, env }) {
  const pty = spawn(agent, ARGUMENTS[agent], { cwd, env, cols: 189, rows: 48, name: "xterm-256color" });
  const exited = new Promise((resolve) => pty.onExit(resolve));
  /** @type {{ name: string, resolve(value?: unknown): void }} */
  let awaited;
  /** @param {string} name */
  const state = (name) => new Promise((resolve) => (awaited = { name, resolve }));
  pty.onData((/** @type {string} */ data) => {
    for (const [query, answer] of ANSWERS) if (data.includes(query)) pty.write(answer);
    if (data.includes(`7501;state=${awaited.name}`)) awaited.resolve();
  });
  await state("idle");
  return {
    /**
     * Resolves to false for a turn so quick that Claude Code reported neither its start nor its end.
     * @param {string} prompt
     */
    turn(prompt) {
      pty.write(`\x1b[200~${prompt}\x1b[201~\r`);
      return Promise.race([state("done").then(() => true), sleep(UNREPORTED_MS, false, { ref: false })]);
    },
    stop() {
      pty.kill("SIGTERM");
      return exited;
    },
  };
}
