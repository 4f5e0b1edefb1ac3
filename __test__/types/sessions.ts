import * as elwood from "elwood";
import { ClaudeSession, CodexSession, ElwoodError, ElwoodSession } from "elwood";
import { startScriptedModel } from "elwood/testing";
import { typeOf } from "./expect.js";

declare const agent: elwood.ElwoodAgentKind;
declare const savedId: string | undefined;

export async function options() {
  await using model = await startScriptedModel();
  await using claude = new ClaudeSession({
    ...model.options,
    permissionMode: "acceptEdits",
    allowedTools: ["Read"] as const,
    settingsOverrides: { theme: "dark" },
    elwoodSessionId: savedId,
    resume: "if-possible",
    hookFailure: "closed",
  });
  typeOf(claude.agent).is<"claude">();
  typeOf(claude.elwoodSessionId).is<string | undefined>();
  typeOf(await claude.start()).is<elwood.ClaudeSessionApi>();
  typeOf(new CodexSession().session).is<elwood.CodexSessionApi | undefined>();
  new CodexSession({ sandbox: "read-only", reasoningEffort: "minimal", env: { CI: undefined }, args: ["--search"] });
  new ElwoodSession({ agent: "codex", approvalPolicy: "never", loginShell: false, executable: "/opt/codex" });
  new ElwoodSession({ agent, ...model.options, reasoningEffort: "high" });
  typeOf(await elwood.listCodexModels({ ...model.options, timeoutMs: 1 })).is<elwood.AgentModelOption[]>();

  // @ts-expect-error: Codex's option
  new ClaudeSession({ sandbox: "read-only" });
  // @ts-expect-error: Claude's option
  new CodexSession({ permissionMode: "plan" });
  // @ts-expect-error: Claude's option
  new ElwoodSession({ agent: "codex", allowedTools: [] });
  // @ts-expect-error: the agent could be Codex
  new ElwoodSession({ agent, permissionMode: "plan" });
  // @ts-expect-error: Codex's effort
  new ClaudeSession({ reasoningEffort: "minimal" });
  // @ts-expect-error: no agent
  new ElwoodSession({});
  // @ts-expect-error: a getter
  claude.status = "ready";
}

export async function turns(session: ElwoodSession, plain: elwood.TurnOptions) {
  const images = [{ path: "a.png" }, { data: new Uint8Array(), format: "png" }] as const;
  typeOf(await session.send("Look", { images, timeoutMs: 1, catchUpMs: 1 })).is<string>();
  const result = await session.run("Go");
  typeOf(result).is<elwood.TurnResult>();
  typeOf(result.outcome).is<"completed" | "interrupted">();
  typeOf(result.usage.outputTokens + result.durationMs).is<number>();
  typeOf(result.denials.map(({ reason }) => reason)).is<string[]>();

  for await (const event of session.stream("Go", plain)) {
    if (event.type === "text" || event.type === "thinking") typeOf(event.text).is<string>();
    else if (event.type === "tool_call") typeOf(event.name).is<string>();
    else typeOf(event.isError).is<boolean>();
  }
  for await (const event of session.stream("Go", { partial: true })) {
    if (event.type === "text_delta") typeOf(event.text).is<string>();
  }

  // @ts-expect-error: bytes need a format
  await session.send("Look", { images: [{ data: new Uint8Array() }] });
  // @ts-expect-error: a path or bytes, not both
  await session.send("Look", { images: [{ path: "a.png", data: new Uint8Array(), format: "png" }] });
}

export async function rawSessions(claude: ClaudeSession, codex: CodexSession) {
  const { session, resumed } = await elwood.startOrResumeClaude({ cwd: ".", elwoodSessionId: savedId });
  typeOf(resumed).is<boolean>();
  const all: elwood.ElwoodAgentSession[] = [
    session,
    await elwood.startClaude({ cwd: ".", persona: "Be brief." }),
    await elwood.startCodex({ cwd: "." }),
    await elwood.resumeClaude({ elwoodSessionId: "id", model: "opus" }),
    await elwood.resumeCodex({ elwoodSessionId: "id", sandbox: "workspace-write" }),
    (await elwood.startOrResumeCodex({ cwd: "." })).session,
    await new ElwoodSession({ agent }).start(),
  ];
  for (const one of [...all, claude, codex]) {
    await Promise.all([one.sendMessage("a"), one.sendPrompt("b"), one.sendGuidance("c"), one.runCommand("/clear")]);
    await Promise.all([one.sendKeys(new Uint8Array()), one.resize({ cols: 80, rows: 24 }), one.interrupt()]);
    await Promise.all([one.compact({ timeoutMs: 1 }), one.listModels(), one.setModel("opus")]);
    typeOf(await one.waitForStatus((status) => status === "ready", 1)).is<elwood.ElwoodSessionStatus>();
    typeOf(await one.waitForActivity(({ kind }) => kind === "turn_failure")).is<elwood.ElwoodActivityEvent>();
    const loop = await one.createLoop(elwood.parseLoopCommand("/loop 5m look") ?? { mode: "idle", message: "Go on" });
    await Promise.all([one.listLoops(), one.cancelLoop(loop.id), one.stop(), one.kill(), one.teardown()]);
    one.on("status", ({ status }) => typeOf(status).is<elwood.ElwoodSessionStatus>());
  }
  typeOf(session.terminal.snapshot().lines).is<readonly string[]>();
  typeOf(session.statusDecisions()).is<elwood.ElwoodStatusDecision[]>();
  await session.login({ provideCode: async () => "code", onAuthUrl: (url) => url.length, method: "console" });
  await claude.login({ provideCode: () => "code" });

  // @ts-expect-error: Claude only
  await codex.login({ provideCode: () => "code" });
  // @ts-expect-error: no cwd
  await elwood.startClaude({});
  // @ts-expect-error: no id
  await elwood.resumeCodex({ cwd: "." });
  // @ts-expect-error: no interval
  await session.createLoop({ mode: "fixed", message: "Look" });
}

export function events(claude: ClaudeSession, codex: CodexSession, raw: elwood.ClaudeSessionApi) {
  const seen: unknown[] = [];
  const onData: elwood.ClaudeEventHandler<"terminal:data"> = ({ data }) => seen.push(data);
  typeOf(claude.on("terminal:data", onData)).is<elwood.Unsubscribe>();
  claude.off("terminal:data", onData);
  raw.once("terminal:exit", async ({ signal }) => typeOf(signal).is<number | undefined>());
  raw.on("hook", (event) => seen.push(event.hook_event_name === "CwdChanged" && event.new_cwd.length));
  codex.on("codex:transcript", ({ summary }) => typeOf(summary).is<elwood.CodexTranscriptSummary>());
  codex.on("loop", (event) => event.kind === "fired" && typeOf(event.submittedAt).is<number>());
  codex.on("warning", (warning) => {
    if (warning.code === "mcp_startup_incomplete") typeOf(warning.failedServers).is<readonly string[]>();
    // @ts-expect-error: only some warnings have it
    warning.recoveryCommand;
  });
  const sessions: ElwoodSession[] = [claude, codex];
  for (const session of sessions) session.on("hookError", (event) => typeOf(event).is<elwood.HookErrorEvent>());

  // @ts-expect-error: no such event
  claude.on("statuss", () => {});
  // @ts-expect-error: Codex's event
  claude.on("codex:transcript", () => {});
  // @ts-expect-error: Claude's hook
  codex.once("hook:Notification", () => {});
  // @ts-expect-error: the agent could be Codex
  new ElwoodSession({ agent }).on("hook:Notification", () => {});
}

export function errors(error: unknown) {
  if (!(error instanceof ElwoodError)) throw elwood.elwoodError("internal_error", "Unexpected.", { cause: error });
  if (error.code === "turn_failed") typeOf(error.details.response).is<string | undefined>();
  typeOf(error.details.stderr).is<unknown>();
  if (error.code === "invalid_output") typeOf(error.details.problems).is<readonly string[] | undefined>();
  if (error.code === "budget_exceeded") typeOf(error.details.usage).is<elwood.TurnUsage | undefined>();
  // @ts-expect-error: no such code
  return error.code === "aborted" || error.code === "cancelled";
}
