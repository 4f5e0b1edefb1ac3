import type * as elwood from "elwood";
import { ClaudeSession, CodexSession, ElwoodSession } from "elwood";
import { typeOf } from "./expect.js";

declare const agent: elwood.ElwoodAgentKind;
declare function log(value: unknown): void;

const claude = new ClaudeSession({
  hooks: {
    PreToolUse: {
      Bash: ({ tool_input }) => ({
        permissionDecision: "allow",
        updatedInput: { ...tool_input, command: `nice ${tool_input.command}` },
      }),
      Read: async () => ({ permissionDecision: "allow", updatedInput: { limit: 100 } }),
      Edit: ({ tool_input }) => ({ permissionDecision: "ask", updatedInput: tool_input }),
      Write({ tool_input, tool_name, added_later }) {
        typeOf(tool_name).is<"Write">();
        typeOf(tool_input).is<elwood.WriteInput>();
        typeOf(added_later).is<unknown>();
        typeOf(tool_input.added_later).is<unknown>();
        if (tool_input.file_path.endsWith(".env")) return { permissionDecision: "deny" };
      },
      Skill: ({ tool_input }) => typeOf(tool_input).is<elwood.GenericToolInput>(),
      mcp__docs__search: ({ tool_input }) => ({ permissionDecision: "allow", updatedInput: { q: tool_input.q } }),
      unknown: ({ tool_name }) => typeOf(tool_name).is<`mcp__${string}` | `unknown:${string}`>(),
    },
    PermissionRequest(event) {
      if (event.tool_name === "Grep") typeOf(event.tool_input).is<elwood.GrepInput>();
      if (event.tool_name === "mcp__docs__search") typeOf(event.tool_input.q).is<unknown>();
      return { behavior: "allow", updatedPermissions: event.permission_suggestions };
    },
    PostToolUse: async (event) =>
      event.tool_name === "Edit" ? { additionalContext: event.tool_input.file_path } : undefined,
    UserPromptSubmit: ({ prompt }) => ({ additionalContext: prompt }),
    Stop: async ({ stop_hook_active }) => {
      if (!stop_hook_active) return { decision: "block", reason: "Run the tests." };
    },
    SessionStart: () => ({ watchPaths: ["a"] }),
    PermissionDenied: () => ({ retry: true }),
    TaskCompleted: ({ task_subject }) => ({ continue: false, stopReason: task_subject }),
    Elicitation: () => ({ action: "accept", content: { name: "a" } }),
    WorktreeCreate: ({ name }) => ({ worktreePath: name }),
    PreModelSwitch: () => ({ permissionDecision: "deny" }),
    MessageDisplay: ({ delta }) => typeOf(delta).is<string>(),
    Notification: log,
    SessionEnd: async () => {},
  },
});
claude.on("hook:Stop", async () => ({ decision: "block", reason: "Not yet." }));
claude.on("hook:PreToolUse", (event) => {
  if (event.tool_name === "Bash" && event.tool_input.command.includes("sudo")) return { permissionDecision: "deny" };
});

const codex = new CodexSession({
  hooks: {
    PreToolUse: {
      Bash: ({ tool_input }) => ({ permissionDecision: "allow", updatedInput: { command: tool_input.command.trim() } }),
      apply_patch: () => ({ permissionDecision: "deny", permissionDecisionReason: "Read only." }),
      unknown: ({ tool_input }) => typeOf(tool_input).is<elwood.CodexGenericToolInput>(),
    },
    PermissionRequest(event) {
      if (event.tool_name === "Bash") return { behavior: "deny", message: event.tool_input.command };
    },
    Stop: () => ({ continue: false, stopReason: "Done." }),
  },
});
codex.on("hook:Stop", (event) => typeOf(event.last_assistant_message).is<string | null>());

new ElwoodSession({
  agent: "claude",
  hooks: {
    PreToolUse: {
      Glob: ({ tool_input }) => ({ permissionDecision: "ask", updatedInput: { path: tool_input.pattern } }),
    },
    Stop: () => ({ decision: "block", reason: "Not yet." }),
  },
});
const either = new ElwoodSession({
  agent,
  hooks: {
    PreToolUse: {
      Bash: ({ tool_input }) => ({ permissionDecision: "allow", updatedInput: { command: tool_input.command } }),
    },
    PermissionRequest: () => ({ behavior: "allow" }),
    Stop: ({ stop_hook_active }) => typeOf(stop_hook_active).is<boolean>(),
  },
});
either.on("hook:PreToolUse", (event) => {
  if (event.tool_name === "Bash")
    return { permissionDecision: "deny", permissionDecisionReason: event.tool_input.command };
});

type Stop = elwood.ClaudeHookEventFor<"Stop">;
claude.on("hook:Stop", (_: Stop): elwood.ClaudeHookResultForEvent<Stop> => undefined);

export const wrongForClaude: elwood.ClaudeHookHandlers[] = [
  // @ts-expect-error: no such hook
  { PreToolUsage: () => {} },
  // @ts-expect-error: no such tool
  { PreToolUse: { Shell: () => {} } },
  // @ts-expect-error: takes no map
  { PostToolUse: { Bash: () => {} } },
  // @ts-expect-error: no such decision
  { PreToolUse: () => ({ permissionDecision: "maybe" }) },
  // @ts-expect-error: another hook's result
  { PreToolUse: async () => ({ behavior: "allow" }) },
  // @ts-expect-error: another hook's field
  { PreToolUse: () => ({ permissionDecision: "deny", reason: "No." }) },
  // @ts-expect-error: only a per-tool handler may update
  { PreToolUse: () => ({ permissionDecision: "allow", updatedInput: { command: "ls" } }) },
  // @ts-expect-error: only a per-tool handler may update
  { PermissionRequest: () => ({ behavior: "allow", updatedInput: { command: "ls" } }) },
  // @ts-expect-error: an update needs a decision
  { PreToolUse: { Bash: () => ({ additionalContext: "a", updatedInput: { command: "ls" } }) } },
  // @ts-expect-error: wrong type
  { PreToolUse: { Bash: () => ({ permissionDecision: "allow", updatedInput: { command: 1 } }) } },
  // @ts-expect-error: no such field
  { PreToolUse: { Bash: () => ({ permissionDecision: "allow", updatedInput: { cmd: "ls" } }) } },
  // @ts-expect-error: another tool's field
  { PermissionRequest: { Bash: () => ({ behavior: "allow", updatedInput: { command: "ls", file_path: "a" } }) } },
  // @ts-expect-error: not narrowed to a tool
  { PreToolUse: (event) => log(event.tool_input.command.length) },
  // @ts-expect-error: no reason
  { Stop: () => ({ decision: "block" }) },
  // @ts-expect-error: null is not "no decision"
  { Stop: () => null },
  // @ts-expect-error: takes no result
  { Notification: () => ({ additionalContext: "a" }) },
  // @ts-expect-error: takes no result
  { SessionEnd: async () => 1 },
];

export const wrongForCodex: elwood.CodexHookHandlers[] = [
  // @ts-expect-error: Claude's hook
  { Notification: () => {} },
  // @ts-expect-error: Claude's tool
  { PreToolUse: { Write: () => {} } },
  // @ts-expect-error: Claude's decision
  { PreToolUse: () => ({ permissionDecision: "ask" }) },
  // @ts-expect-error: empty
  { PreToolUse: () => ({}) },
  // @ts-expect-error: only a per-tool handler may update
  { PreToolUse: () => ({ permissionDecision: "allow", updatedInput: { command: "ls" } }) },
  // @ts-expect-error: no such field
  { PreToolUse: { Bash: () => ({ permissionDecision: "allow", updatedInput: { timeout: 1 } }) } },
  // @ts-expect-error: Claude's field
  { PermissionRequest: () => ({ behavior: "deny", interrupt: true }) },
  // @ts-expect-error: takes no result
  { UserPromptSubmit: () => ({ decision: "block", reason: "No." }) },
];

// @ts-expect-error: another hook's result
claude.on("hook:Stop", () => ({ permissionDecision: "deny" }));
// @ts-expect-error: only a per-tool handler may update
claude.on("hook:PreToolUse", () => ({ permissionDecision: "allow", updatedInput: { command: "ls" } }));
// @ts-expect-error: Codex would refuse it
either.on("hook:PreToolUse", () => ({ permissionDecision: "ask" }));
// @ts-expect-error: Claude's hook
new ElwoodSession({ agent: "codex", hooks: { Notification: () => {} } });
