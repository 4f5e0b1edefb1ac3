// The command line that the examples share: [--agent claude|codex] [--scripted] [prompt]
import { parseArgs } from "node:util";
import { startScriptedModel } from "elwood/testing";
import { PATH } from "../scripts/agents.mjs";

/**
 * Gives the session's options, and the prompt if there is one.
 * @param {import("elwood/testing").ScriptedReply[]} [replies] What the model says under --scripted. Default: an echo.
 * @returns {Promise<{ options: import("elwood").ElwoodSessionOptions, prompt?: string }>}
 */
export async function readArguments(replies) {
  const { values, positionals } = parseArgs({
    options: { agent: { type: "string", default: "claude" }, scripted: { type: "boolean" } },
    allowPositionals: true,
  });
  const { agent, scripted } = values;
  if (agent !== "claude" && agent !== "codex") throw new Error(`--agent takes claude or codex, not ${agent}`);
  // This PATH finds the CLIs that `npm run setup` installs. The model cleans up after itself when Node exits.
  const model = scripted
    ? await startScriptedModel({ env: { PATH }, rules: replies && { rules: [{ match: ".", replies }] } })
    : undefined;
  return { options: { agent, ...model?.options }, prompt: positionals.join(" ") || undefined };
}
