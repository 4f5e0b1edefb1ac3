import { writeFileSync } from "node:fs";
import { join } from "node:path";
import xterm from "@xterm/headless";
import { CodexSession } from "elwood";
import { command } from "../../scripts/agents.mjs";
import { assert, fakeProgram, PATH, scratch, until } from "./index.mjs";

/** Flags under which each agent runs any shell command. */
export const anything = { claude: ["--allowed-tools", "Bash"], codex: ["--codex-sandbox", "danger-full-access"] };

export function linesOf(text) {
  assert.ok(text.endsWith("\n"), text);
  return text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The one document that a command printed before it exited with `status`. */
export function documentOf(result, status) {
  assert.equal(result.status, status, result.stderr + result.stdout);
  const documents = linesOf(result.stdout);
  assert.equal(documents.length, 1);
  return documents[0];
}

/** Replies to the prompt "go". */
export function rulesFile(t, replies) {
  const path = join(scratch(t), "rules.json");
  writeFileSync(path, JSON.stringify({ rules: [{ match: "^go", replies }] }));
  return path;
}

/**
 * Runs a shell script in a real PTY, which a session provides, and shows it on an xterm.js. `$ELWOOD` is the command.
 * The shell outlives Ctrl+C, as a person's does.
 */
export function inTerminal(t, script, { cwd = scratch(t), env } = {}) {
  const size = { cols: 120, rows: 40 };
  const session = new CodexSession({
    executable: fakeProgram(t, `trap : INT\n${script}`, "0.177.4"),
    cwd,
    stateDir: scratch(t),
    initialSize: size,
    inheritEnv: false,
    env: { HOME: scratch(t), ...env, PATH, ELWOOD: command },
  });
  t.defer(() => session.kill());
  const screen = new xterm.Terminal({ ...size, allowProposedApi: true });
  const terminal = {
    session,
    screen,
    bytes: "",
    text() {
      const { active } = screen.buffer;
      return Array.from({ length: active.length }, (_, row) => active.getLine(row).translateToString(true))
        .join("\n")
        .trim();
    },
    shows: (text) => until(() => terminal.text().includes(text)),
    ended: new Promise((resolve) => session.on("terminal:exit", () => screen.write("", resolve))),
  };
  session.on("terminal:data", ({ data }) => {
    terminal.bytes += data;
    screen.write(data);
  });
  session.start().catch(() => {});
  return terminal;
}
