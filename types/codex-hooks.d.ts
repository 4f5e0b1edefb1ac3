import type { Changes, Handler, Open, OrOther, Result, ToolHandlers, UnlistedToolName } from "./helpers.js";
import type { HookBlockResult, HookContextResult } from "./hooks.js";

/** The tools that hooks report under their own name. */
export type CodexKnownToolName = "Bash" | "apply_patch";

/** An MCP tool, or `unknown:<name>` for any other that Elwood does not list. */
export type CodexUnknownToolName = UnlistedToolName;

export interface CodexCommandToolInput extends Open {
  /** The shell command, or the text of the patch. */
  readonly command: string;
  /** Why Codex asks, in a `PermissionRequest`. */
  readonly description?: string;
}

export type CodexGenericToolInput = Open;

/** A tool call. Comparing `tool_name` narrows `tool_input`. */
export type CodexToolEventFields =
  | { readonly tool_name: "Bash"; readonly tool_input: CodexCommandToolInput }
  | { readonly tool_name: "apply_patch"; readonly tool_input: CodexCommandToolInput }
  | { readonly tool_name: CodexUnknownToolName; readonly tool_input: CodexGenericToolInput };

/** How hooks report the approval policy: `never` shows as `bypassPermissions`. */
export type CodexPermissionMode = OrOther<"default" | "bypassPermissions">;

/** What any of Codex's hooks may carry. */
export interface CodexCommonHookFields extends Open {
  /** Codex's id for the conversation, not the `elwoodSessionId`. */
  readonly session_id: string;
  readonly cwd: string;
  readonly transcript_path?: string;
  readonly turn_id?: string;
  readonly model?: string;
  readonly permission_mode?: CodexPermissionMode;
  /** Present when the hook comes from a subagent. */
  readonly agent_id?: string;
  readonly agent_type?: string;
}

type InTurn = { readonly turn_id: string };
type ToolUse = InTurn & CodexToolEventFields & { readonly tool_use_id: string };
type Subagent = Readonly<{ agent_id: string; agent_type: string }>;
type Compaction = Readonly<{ trigger: OrOther<"manual" | "auto"> }>;

interface Stop extends InTurn {
  /** Whether the agent is running only because an earlier stop was blocked. */
  readonly stop_hook_active: boolean;
  /** `null` when the last message was empty. */
  readonly last_assistant_message: string | null;
}

interface Payloads {
  SessionStart: Readonly<{ source: OrOther<"startup" | "resume" | "clear" | "compact"> }>;
  UserPromptSubmit: InTurn & Readonly<{ prompt: string }>;
  PreToolUse: ToolUse;
  PermissionRequest: InTurn & CodexToolEventFields;
  PostToolUse: ToolUse & Readonly<{ tool_response: unknown }>;
  Stop: Stop;
  SubagentStart: Subagent;
  SubagentStop: Subagent & Stop & Readonly<{ agent_transcript_path?: string }>;
  PreCompact: Compaction;
  PostCompact: Compaction;
  Interrupt: InTurn;
  SessionEnd: Readonly<{ reason: string }>;
}

/**
 * `SessionStart` fires with the first prompt, not at launch. The subagent and compaction hooks, `Interrupt` and
 * `SessionEnd` do not fire on older versions of Codex.
 */
export type CodexHookEventName = keyof Payloads;

export const codexHookEventNames: readonly CodexHookEventName[];

/** The payload of the named hook, as Codex sent it. */
export type CodexHookEventFor<Name extends CodexHookEventName> = Name extends unknown
  ? CodexCommonHookFields & { readonly hook_event_name: Name } & Payloads[Name]
  : never;

/** Any hook's payload. Comparing `hook_event_name` narrows it. */
export type CodexHookEvent = CodexHookEventFor<CodexHookEventName>;

type PreToolUse<Update> =
  | Result<{ permissionDecision: "deny"; permissionDecisionReason?: string | undefined }>
  | Result<{ permissionDecision: "allow"; updatedInput?: Update | undefined }>
  | HookContextResult;

/** What a per-tool `PreToolUse` handler may decide. `updatedInput` is laid over the call's input. */
export type CodexPreToolUseResultFor<Event> = PreToolUse<
  Event extends { readonly tool_name: CodexKnownToolName } ? Changes<CodexCommandToolInput> : CodexGenericToolInput
>;

type StopResult =
  HookBlockResult | Result<{ continue: false; stopReason: string; additionalContext?: string | undefined }>;

interface Decisions {
  PreToolUse: PreToolUse<never>;
  PermissionRequest: Result<{ behavior: "allow" | "deny"; message?: string | undefined }>;
  Stop: StopResult;
  SubagentStop: StopResult;
}

/** What a plain handler may return, by hook. `undefined` makes no decision, and is all that some hooks take. */
export type CodexHookResults = {
  readonly [Name in CodexHookEventName]: (Name extends keyof Decisions ? Decisions[Name] : never) | undefined;
};

export type CodexHookResult = CodexHookResults[CodexHookEventName];

export type CodexHookResultForEvent<Event extends { readonly hook_event_name: CodexHookEventName }> =
  CodexHookResults[Event["hook_event_name"]];

type ToolHook = "PreToolUse" | "PermissionRequest";

type ToolHandler<Name extends ToolHook, Tool> = Handler<
  Extract<CodexHookEventFor<Name>, { tool_name: Tool }>,
  Name extends "PreToolUse" ? CodexPreToolUseResultFor<{ tool_name: Tool }> : Decisions[Name]
>;

/** A handler for each tool. Each sees its tool's input, and for `PreToolUse` may return `updatedInput`. */
export type CodexToolHandlers<Name extends ToolHook> = ToolHandlers<
  { [Tool in CodexKnownToolName]: ToolHandler<Name, Tool> },
  ToolHandler<Name, CodexUnknownToolName>
>;

/** The `hooks` option. `PreToolUse` and `PermissionRequest` also take a handler for each tool. */
export type CodexHookHandlers = {
  readonly [Name in CodexHookEventName]?:
    | Handler<CodexHookEventFor<Name>, CodexHookResults[Name]>
    | (Name extends ToolHook ? CodexToolHandlers<Name> : never)
    | undefined;
};
