// What the measurements on the real CLIs share.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { ElwoodSession } from "../index.js";
import { agents, PATH } from "../scripts/agents.mjs";
import { startScriptedModel } from "../testing.js";

/** @typedef {"claude" | "codex"} Agent */
/** @typedef {Awaited<ReturnType<typeof startScriptedModel>>} Model */

export const UNATTENDED = /** @type {const} */ ({
  claude: { permissionMode: "dontAsk" },
  codex: { sandbox: "workspace-write", approvalPolicy: "never" },
});
export const PERMISSIVE = {
  claude: { permissionMode: "dontAsk", allowedTools: ["Bash"] },
  codex: { sandbox: "danger-full-access", approvalPolicy: "never" },
};

/** @type {(agent: Agent, model: Model, options?: object) => ElwoodSession} */
export const open = (agent, model, options = UNATTENDED[agent]) =>
  new ElwoodSession({ agent, ...model.options, ...options });
/** @param {Model} model */
export const environment = (model) => ({ ...model.options.env, LANG: "C.UTF-8", SHELL: "/bin/bash" });

/**
 * Runs a program to its end, with no input, and gives what it printed.
 * @param {string} program
 * @param {string[]} args
 * @param {{ cwd?: string, env: NodeJS.ProcessEnv }} options
 */
export async function output(program, args, options) {
  const running = promisify(execFile)(program, args, { ...options, maxBuffer: 1 << 28 });
  running.child.stdin?.end();
  return (await running).stdout;
}

/**
 * Makes a measurement of each agent, each with a scripted model of its own.
 * @template {{ work: string }} Row
 * @param {(agent: Agent, model: Model) => Promise<Row[]>} measure
 */
export function onEachAgent(measure) {
  return async () => {
    const rows = [];
    for (const agent of agents) {
      const model = await startScriptedModel({ env: { PATH } });
      const title = agent === "claude" ? "Claude Code" : "Codex";
      for (const row of await measure(agent, model)) rows.push({ ...row, work: `${row.work}, ${title}` });
      await model.close();
    }
    return rows;
  };
}
