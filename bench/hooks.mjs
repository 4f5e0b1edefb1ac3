// A hook's way from its command, through a session to a JavaScript handler, and back.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudeSession } from "../index.js";
import { root } from "../scripts/agents.mjs";
import { output } from "./agents.mjs";
import { elapsed, medians } from "./measure.mjs";
import { bare, file, scratch, standIn } from "./scratch.mjs";

const IN_A_ROW = 50;

export async function hooks() {
  const session = new ClaudeSession({
    executable: standIn('cp "$2" settings.json; printf .; exec cat'),
    cwd: scratch,
    inheritEnv: false,
    hooks: { PreToolUse: () => ({ permissionDecision: "deny", permissionDecisionReason: "handled" }) },
  });
  await session.start();
  const { command, args } = JSON.parse(readFileSync(join(scratch, "settings.json"), "utf8")).hooks.PreToolUse[0]
    .hooks[0];
  const call = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "x".repeat(2000) } };
  const loop = `i=0; while [ $((i += 1)) -le ${IN_A_ROW} ]; do "$@" < ${file("payload", JSON.stringify(call))}; done`;
  /** @param {string[]} bridge */
  const roundTrip = (bridge) => async () => {
    const run = () => output("/bin/sh", ["-c", loop, "sh", ...bridge, ...args], { env: bare });
    return (await elapsed(async () => assert.equal((await run()).match(/handled/g)?.length, IN_A_ROW))) / IN_A_ROW;
  };
  const [baseline, elwood] = await medians(3, [
    roundTrip([process.execPath, join(root, "bench/bridge.cjs")]),
    roundTrip([command]),
  ]);
  await session.teardown();
  return [{ work: "Hook round trip", baseline, elwood, most: 1 / 15 }];
}
