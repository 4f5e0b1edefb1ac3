import * as elwood from "elwood";
import { typeOf } from "./expect.js";

declare const signal: elwood.TurnOptions["signal"];

export function feed(session: elwood.ElwoodSession | elwood.ElwoodAgentSession) {
  session.on("turn", (turn) => {
    typeOf(turn.origin).is<"api" | "person" | "loop" | "background">();
    if (turn.phase === "started") typeOf(turn.prompt).is<string | undefined>();
    else if (turn.phase === "event") typeOf(turn.event).is<elwood.PartialTurnEvent>();
    else if (turn.error) typeOf(turn.error).is<elwood.ElwoodError>();
    else typeOf(turn.result.usage).is<elwood.TurnUsage>();
    // @ts-expect-error: only an ended turn has it
    turn.result;
    // @ts-expect-error: they came one by one
    if (turn.phase === "ended") turn.result?.events;
  });
  session.on("warning", (warning) => {
    if (warning.code === "command_not_stopped") typeOf(warning.errorCode).is<string>();
    if (warning.code === "dialog_answer_failed") typeOf(warning.message).is<string>();
  });
}

export async function numbers(session: elwood.ElwoodSession | elwood.ElwoodAgentSession) {
  session.on("stats", ({ elwoodSessionId, usage }) => typeOf(elwoodSessionId.length + usage.inputTokens).is<number>());
  const stats = await session.getStats();
  typeOf(stats).is<elwood.SessionStats>();
  typeOf(stats.costUsd).is<number | undefined>();
  typeOf(stats.quota).is<readonly elwood.QuotaWindow[]>();
  // @ts-expect-error: read-only
  stats.usage.inputTokens = 0;
}

export async function controls() {
  const session = new elwood.CodexSession({ maxTokens: 100_000 });
  const schema = { type: "object", required: ["n"] } as const;
  typeOf((await session.run("Count", { schema, maxTokens: 1000 })).json).is<unknown>();
  await Promise.all([session.sendMessage("a", { signal }), session.sendPrompt("b", { signal })]);
  await session.sendGuidance("c", { signal });
  await session.interrupt({ clearQueue: true, timeoutMs: 1 });
  await session.setModel("id", { reasoningEffort: "minimal", timeoutMs: 1 });

  // @ts-expect-error: no such effort
  await session.setModel("id", { reasoningEffort: "huge" });
  // @ts-expect-error: not a schema
  await session.run("Count", { schema: "object" });
  // @ts-expect-error: only a turn has an answer
  await session.sendMessage("Count", { schema });
}

export async function viewers({ terminal }: elwood.ElwoodAgentSession) {
  for await (const frame of terminal.attach({ maxBufferedBytes: 1024 })) {
    typeOf(frame).is<elwood.TerminalFrame>();
    typeOf(frame.reset).is<boolean>();
  }
  await terminal.attach().return?.();
}
