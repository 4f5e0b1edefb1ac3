import type * as elwood from "elwood";
import { ClaudeSession, CodexSession, type ElwoodError, ElwoodSession, resumeCodex } from "elwood";
import { typeOf } from "./expect.js";

declare const agent: elwood.ElwoodAgentKind;

export function requests(request: elwood.DialogRequest) {
  typeOf(request.kind).is<"trust" | "permission" | "question" | "plan" | "update" | "unknown">();
  if (request.kind === "permission") {
    typeOf(request.tool?.input.command).is<unknown>();
    typeOf(request.choices.map(({ id }) => id)).is<("allow" | "allow_session" | "deny")[]>();
    // @ts-expect-error: no hook may have described it
    request.tool.name;
  }
  if (request.kind === "question") typeOf(request.questions).is<readonly elwood.DialogQuestion[]>();
  // @ts-expect-error: only a permission offers it
  if (request.kind === "plan") request.choices.some(({ id }) => id === "allow_session");
  // @ts-expect-error: trust is not about a tool
  if (request.kind === "trust") request.tool;
  // @ts-expect-error: only a question has them
  request.questions;
}

export async function answers(lazy: ElwoodSession, raw: elwood.ElwoodAgentSession) {
  for (const session of [lazy, raw]) {
    typeOf(session.listDialogs()).is<elwood.DialogRequest[]>();
    typeOf(session.answerDialog("id", "allow")).is<Promise<void>>();
    await session.answerDialog("id", { choiceId: "deny", text: "Use the other file.", reason: "policy" });
    await session.answerDialog("id", { answers: [{ questionId: "q1", optionIds: ["1"] as const, text: undefined }] });
    session.on("dialog", (event) => {
      typeOf(event.request).is<elwood.DialogRequest>();
      if (event.phase === "closed") typeOf(event.reason).is<elwood.DialogCloseReason>();
      else typeOf(event.reason).is<undefined>();
    });
    session.on("activity", ({ source, kind, decidedBy, answer }) => {
      if (source !== "dialog" || kind !== "decision") return;
      typeOf(decidedBy).is<elwood.DecidedBy | undefined>();
      typeOf(answer?.choiceId).is<string | undefined>();
    });
    session.on("warning", (warning) => {
      if (warning.code === "denial_not_delivered") typeOf(warning.errorCode).is<string>();
      if (warning.code === "startup_prompt_write_failed") typeOf(warning.label).is<elwood.StartupPromptLabel>();
      return warning.code === "decider_unused";
    });
  }

  // @ts-expect-error: a choice is named by a string
  await raw.answerDialog("id", 1);
  // @ts-expect-error: a choice or answers, not both
  await raw.answerDialog("id", { choiceId: "1", answers: [] });
  // @ts-expect-error: text needs a choice
  await raw.answerDialog("id", { text: "No." });
  // @ts-expect-error: no question named
  await raw.answerDialog("id", { answers: [{ optionIds: ["1"] }] });
}

export async function deciders(maybe: elwood.Decider | undefined) {
  new ClaudeSession({
    decider: async (request) => {
      typeOf(request.kind).is<"permission" | "question" | "plan">();
      if (request.kind === "permission") return request.tool.name === "Read" ? "allow" : { choiceId: "deny" };
      if (request.kind === "plan") return undefined;
      return { answers: request.questions.map(({ id }) => ({ questionId: id, text: "Any." })) };
    },
  });
  new CodexSession({ decider: () => {} });
  new CodexSession({ decider: { type: "rule", denyPatterns: ["sudo", /rm\s+-rf/i] } });
  new ElwoodSession({ agent, decider: { type: "command", command: "./judge", args: ["-q"], timeoutMs: 1 } });
  new ElwoodSession({ agent, decider: { type: "api", url: "u", model: "m", maxTokens: 1, apiKeyEnv: "KEY" } });
  await resumeCodex({ elwoodSessionId: "id", decider: { type: "always-approve" } });
  await new ClaudeSession({ decider: maybe, maxInteractions: 20 }).run("Go", { maxInteractions: 5 });

  // @ts-expect-error: not an answer
  new ClaudeSession({ decider: () => true });
  // @ts-expect-error: null denies, and undefined abstains
  new ClaudeSession({ decider: async () => null });
  // @ts-expect-error: a hook's result
  new ClaudeSession({ decider: () => ({ behavior: "allow" }) });
  // @ts-expect-error: an object names the type
  new ClaudeSession({ decider: "rule" });
  // @ts-expect-error: pass the function itself
  new ClaudeSession({ decider: { type: "function" } });
  // @ts-expect-error: only a rule has patterns
  new ClaudeSession({ decider: { type: "always-approve", denyPatterns: ["sudo"] } });
  // @ts-expect-error: no url
  new ClaudeSession({ decider: { type: "api", model: "m" } });
}

export function errors({ code, details }: ElwoodError) {
  if (code === "budget_exceeded") typeOf(details.maxInteractions).is<number | undefined>();
  if (code === "blocked_prompt") typeOf(details.dialogId).is<string | undefined>();
  // @ts-expect-error: Codex calls it an approval
  details.dialog === "codex-permission-dialog";
  return code === "dialog_not_found" || code === "dialog_answer_failed" || details.dialog === "codex-question-dialog";
}
