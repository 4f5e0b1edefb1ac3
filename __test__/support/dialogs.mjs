import { setTimeout as sleep } from "node:timers/promises";
import { asking, assert, collect, shows } from "./index.mjs";

/** Options under which the agent asks before `@@escalate`, and can ask questions. */
export const askingOptions = (agent) => ({
  ...asking[agent],
  allowedTools: undefined,
  args: agent === "codex" ? ["--enable", "default_mode_request_user_input"] : [],
});

/** A prompt that makes the agent ask these questions: `[text, labels, multiple?]` each. */
export function ask(agent, ...questions) {
  const input = questions.map(([question, labels, multiSelect = false], n) => ({
    question,
    header: `Step ${n + 1}`,
    options: labels.map((label) => ({ label, description: `About ${label}` })),
    ...(agent === "claude" ? { multiSelect } : { id: `step${n + 1}` }),
  }));
  const tool = agent === "claude" ? "AskUserQuestion" : "message_user.request_user_input";
  return `@@tool ${tool} ${JSON.stringify({ questions: input })}`;
}

/** Checks what the model was `told` for each question of `ask`. Codex lists the answers in any order. */
export function assertAnswers(agent, told, answers) {
  const literal = (text) => text.replace(/[?()]/g, "\\$&");
  for (const [n, [question, answer]] of Object.entries(answers).entries()) {
    const key = agent === "claude" ? literal(question) : `step${n + 1}`;
    assert.match(told, new RegExp(`"${key}"(="|:[^}]*)${literal(answer)}"`));
  }
}

export const raised = (session) =>
  new Promise((resolve) => {
    const unsubscribe = session.on("dialog", ({ phase, request }) => {
      if (phase !== "raised") return;
      unsubscribe();
      resolve(request);
    });
  });

/** Waits until the dialog on screen takes keys. Both CLIs ignore them for a while after they draw one. */
export async function listening(session) {
  await shows(session, "1. Yes");
  await sleep(700);
}

export function decisions(session) {
  const seen = [];
  session.on("activity", (activity) => activity.kind === "decision" && seen.push(activity));
  return seen;
}

/** Sends guidance that would approve a dialog, at a different moment of each round. The tool must never run. */
export async function raceGuidance({ session, exists }, rounds) {
  const errors = collect(session, "hookError");
  session.on("dialog", ({ phase, request }) => {
    if (phase === "raised" && request.kind !== "update")
      session.answerDialog(request.id, "deny").catch((error) => errors.push(error));
  });
  for (let round = 0; round < rounds; round++) {
    const hook = ["UserPromptSubmit", "PreToolUse", "PermissionRequest"][round % 3];
    const moment = session.waitForActivity((a) => a.hookEventName === hook);
    await session.sendMessage("@@escalate touch ran");
    await moment;
    await sleep((round * 7) % 40);
    await session.sendGuidance(["1", "y", "yes"][round % 3]);
    await session.waitForStatus((status) => status === "ready");
    assert.ok(!exists("ran"), `round ${round}`);
  }
  assert.deepEqual(
    errors.filter(({ code }) => code !== "dialog_not_found"),
    [],
  );
}
