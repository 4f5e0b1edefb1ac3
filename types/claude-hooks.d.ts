import type {
  ClaudeToolEventFields,
  ClaudeToolInputUpdateForEvent,
  ClaudeUnknownToolName,
  GenericToolInput,
  KnownClaudeToolName,
} from "./claude-tools.js";
import type { Handler, Open, OrOther, Result, ToolHandlers } from "./helpers.js";
import type { HookBlockResult, HookContextResult } from "./hooks.js";
import type { ClaudePermissionMode, ClaudeReasoningEffort } from "./options.js";

export type ClaudeHookPermissionMode = ClaudePermissionMode;
export type ClaudeEffortLevel = ClaudeReasoningEffort;
export type ClaudeNotificationType = OrOther<"permission_prompt" | "idle_prompt">;
export type ClaudeStopFailureError = OrOther<
  | "authentication_failed"
  | "billing_error"
  | "invalid_request"
  | "max_output_tokens"
  | "model_not_found"
  | "rate_limit"
  | "server_error"
  | "unknown"
>;

export interface PermissionRule {
  readonly toolName: string;
  /** What would stand in the rule's parentheses. Without it, the rule covers the whole tool. */
  readonly ruleContent?: string;
}

/** Where a permission change is kept. The three `…Settings` are files on disk. */
export type PermissionUpdateDestination = "session" | "cliArg" | "localSettings" | "projectSettings" | "userSettings";

export type PermissionUpdate = { readonly destination: PermissionUpdateDestination } & (
  | {
      readonly type: "addRules" | "replaceRules" | "removeRules";
      readonly rules: readonly PermissionRule[];
      readonly behavior: "allow" | "deny" | "ask";
    }
  | { readonly type: "setMode"; readonly mode: ClaudeHookPermissionMode }
  | { readonly type: "addDirectories" | "removeDirectories"; readonly directories: readonly string[] }
);

/** What any of Claude Code's hooks may carry. */
export interface ClaudeCommonHookFields extends Open {
  /** Claude Code's id for the conversation, not the `elwoodSessionId`. */
  readonly session_id: string;
  readonly cwd: string;
  readonly transcript_path?: string;
  /** Names the turn. */
  readonly prompt_id?: string;
  readonly permission_mode?: ClaudeHookPermissionMode;
  readonly model?: string;
  readonly effort?: { readonly level: ClaudeEffortLevel };
  /** Present when the hook comes from a subagent. */
  readonly agent_id?: string;
  readonly agent_type?: string;
}

export interface ClaudeBackgroundTask extends Open {
  readonly id: string;
  readonly type: OrOther<"shell" | "subagent">;
  readonly status: string;
  readonly description: string;
  readonly command?: string;
  readonly agent_type?: string;
}

/** A prompt that Claude Code has scheduled for itself. */
export interface ClaudeSessionCron extends Open {
  readonly id: string;
  readonly schedule: string;
  readonly recurring: boolean;
  readonly prompt: string;
}

export interface ClaudePostToolBatchCall extends Open {
  /** The tool's own name, never prefixed with `unknown:`. */
  readonly tool_name: string;
  readonly tool_input: GenericToolInput;
  readonly tool_use_id: string;
  readonly tool_response?: unknown;
}

export interface ClaudeStopFields {
  /** Whether the agent is running only because an earlier stop was blocked. */
  readonly stop_hook_active: boolean;
  /** Absent when the last message was empty. */
  readonly last_assistant_message?: string;
  readonly background_tasks?: readonly ClaudeBackgroundTask[];
  readonly session_crons?: readonly ClaudeSessionCron[];
}

export interface ClaudeTaskFields {
  readonly task_id: string;
  readonly task_subject: string;
  readonly task_description?: string;
  readonly teammate_name?: string;
  readonly team_name?: string;
}

type ToolUse = ClaudeToolEventFields & { readonly tool_use_id: string };
type Subagent = Readonly<{ agent_id: string; agent_type: string }>;
type Elicitation = Readonly<{ mcp_server_name: string; mode?: "form" | "url"; elicitation_id?: string }>;
type ElicitationAction = "accept" | "decline" | "cancel";
type ModelSwitch = Readonly<{ from_model: string; to_model: string; source: string }>;

interface Payloads {
  SessionStart: Readonly<{ source: OrOther<"startup" | "resume" | "clear" | "compact"> }>;
  Setup: Readonly<{ trigger: OrOther<"init" | "maintenance"> }>;
  InstructionsLoaded: Readonly<{ file_path: string; memory_type: string; load_reason: string }>;
  UserPromptSubmit: Readonly<{ prompt: string; attachments?: readonly Open[] }>;
  UserPromptExpansion: Readonly<{
    prompt: string;
    expansion_type: string;
    command_name: string;
    command_args: string;
    command_source?: string;
  }>;
  PreToolUse: ToolUse;
  PermissionRequest: ClaudeToolEventFields & Readonly<{ permission_suggestions?: readonly PermissionUpdate[] }>;
  PermissionDenied: ToolUse & Readonly<{ reason?: string }>;
  PostToolUse: ToolUse & Readonly<{ tool_response: unknown; duration_ms?: number }>;
  PostToolUseFailure: ToolUse & Readonly<{ error: string; is_interrupt?: boolean; duration_ms?: number }>;
  PostToolBatch: Readonly<{ tool_calls: readonly ClaudePostToolBatchCall[] }>;
  Notification: Readonly<{ notification_type: ClaudeNotificationType; message: string; title?: string }>;
  SubagentStart: Subagent;
  SubagentStop: Subagent & ClaudeStopFields & Readonly<{ agent_transcript_path: string }>;
  TaskCreated: ClaudeTaskFields;
  TaskCompleted: ClaudeTaskFields;
  Stop: ClaudeStopFields;
  StopFailure: Readonly<{ error: ClaudeStopFailureError; error_details?: string; last_assistant_message?: string }>;
  TeammateIdle: Readonly<{ teammate_name: string; team_name: string }>;
  ConfigChange: Readonly<{ source: string; file_path?: string }>;
  CwdChanged: Readonly<{ old_cwd: string; new_cwd: string }>;
  FileChanged: Readonly<{ file_path: string; event: OrOther<"add" | "change" | "unlink"> }>;
  WorktreeCreate: Readonly<{ name: string }>;
  WorktreeRemove: Readonly<{ worktree_path: string }>;
  PreCompact: Readonly<{ trigger: "manual" | "auto"; custom_instructions: string | null }>;
  PostCompact: Readonly<{ trigger: "manual" | "auto"; compact_summary: string }>;
  Elicitation: Elicitation & Readonly<{ message: string; url?: string; requested_schema?: Open }>;
  ElicitationResult: Elicitation & Readonly<{ action: ElicitationAction; content?: Open }>;
  SessionEnd: Readonly<{ reason: OrOther<"prompt_input_exit" | "clear" | "other"> }>;
  Interrupt: Readonly<{ source: OrOther<"user" | "system">; reason: OrOther<"stop" | "permission_denied"> }>;
  MessageDisplay: Readonly<{ turn_id: string; message_id: string; index: number; final: boolean; delta: string }>;
  PreModelSwitch: ModelSwitch;
  PostModelSwitch: ModelSwitch;
  DirectoryAdded: Readonly<{ directory: string; source?: string }>;
}

/**
 * `Interrupt`, `MessageDisplay`, `PreModelSwitch`, `PostModelSwitch` and `DirectoryAdded` fire only on Claude Code
 * 2.1.358 and later.
 */
export type ClaudeHookEventName = keyof Payloads;

export const claudeHookEventNames: readonly ClaudeHookEventName[];

/** The payload of the named hook, as Claude Code sent it. */
export type ClaudeHookEventFor<Name extends ClaudeHookEventName> = Name extends unknown
  ? ClaudeCommonHookFields & { readonly hook_event_name: Name } & Payloads[Name]
  : never;

/** Any hook's payload. Comparing `hook_event_name` narrows it. */
export type ClaudeHookEvent = ClaudeHookEventFor<ClaudeHookEventName>;

/** Decides whether a tool runs. `Update` is the type of `updatedInput`, which only a per-tool handler may give. */
export type PreToolUseResult<Update = never> =
  | Result<{
      permissionDecision: "allow" | "deny" | "ask" | "defer";
      permissionDecisionReason?: string | undefined;
      updatedInput?: Update | undefined;
      additionalContext?: string | undefined;
    }>
  | HookContextResult;

/** Answers a permission dialog before it is shown. `Update` is as in {@link PreToolUseResult}. */
export type PermissionRequestResult<Update = never> = Result<{
  behavior: "allow" | "deny";
  updatedInput?: Update | undefined;
  updatedPermissions?: readonly PermissionUpdate[] | undefined;
  /** Tells the model why it was denied. */
  message?: string | undefined;
  /** With `deny`, also ends the turn. */
  interrupt?: boolean | undefined;
}>;

type StartResult = Result<{
  additionalContext?: string | undefined;
  initialUserMessage?: string | undefined;
  watchPaths?: readonly string[] | undefined;
}>;
type HaltResult = Result<{ continue: false; stopReason?: string | undefined }>;
type ElicitationResult = Result<{ action: ElicitationAction; content?: Open | undefined }>;

interface Decisions<Update = never> {
  PreToolUse: PreToolUseResult<Update>;
  PermissionRequest: PermissionRequestResult<Update>;
  PermissionDenied: Result<{ retry: true }>;
  PostToolUse:
    | HookBlockResult
    | Result<{ additionalContext?: string | undefined; updatedToolOutput?: unknown; updatedMCPToolOutput?: unknown }>;
  UserPromptSubmit: HookBlockResult | HookContextResult;
  UserPromptExpansion: HookBlockResult;
  PostToolUseFailure: HookBlockResult;
  PostToolBatch: HookBlockResult;
  Stop: HookBlockResult;
  SubagentStop: HookBlockResult;
  ConfigChange: HookBlockResult;
  PreCompact: HookBlockResult;
  SessionStart: StartResult;
  Setup: StartResult;
  SubagentStart: StartResult;
  TeammateIdle: HaltResult;
  TaskCreated: HaltResult;
  TaskCompleted: HaltResult;
  Elicitation: ElicitationResult;
  ElicitationResult: ElicitationResult;
  WorktreeCreate: Result<{ worktreePath: string }>;
  PreModelSwitch: Result<{
    permissionDecision: "allow" | "deny" | "ask";
    permissionDecisionReason?: string | undefined;
  }>;
}

/** What a plain handler may return, by hook. `undefined` makes no decision, and is all that some hooks take. */
export type ClaudeHookResults = {
  readonly [Name in ClaudeHookEventName]: (Name extends keyof Decisions ? Decisions[Name] : never) | undefined;
};

export type ClaudeHookResult = ClaudeHookResults[ClaudeHookEventName];

export type ClaudeHookResultForEvent<Event extends { readonly hook_event_name: ClaudeHookEventName }> =
  ClaudeHookResults[Event["hook_event_name"]];

type ToolHook = "PreToolUse" | "PermissionRequest";

type ToolHandler<Name extends ToolHook, Tool> = Handler<
  Extract<ClaudeHookEventFor<Name>, { tool_name: Tool }>,
  Decisions<ClaudeToolInputUpdateForEvent<{ tool_name: Tool }>>[Name]
>;

/** A handler for each tool. Each sees its tool's input, and may return `updatedInput`. */
export type ClaudeToolHandlers<Name extends ToolHook> = ToolHandlers<
  { [Tool in KnownClaudeToolName]: ToolHandler<Name, Tool> },
  ToolHandler<Name, ClaudeUnknownToolName>
>;

/** The `hooks` option. `PreToolUse` and `PermissionRequest` also take a handler for each tool. */
export type ClaudeHookHandlers = {
  readonly [Name in ClaudeHookEventName]?:
    | Handler<ClaudeHookEventFor<Name>, ClaudeHookResults[Name]>
    | (Name extends ToolHook ? ClaudeToolHandlers<Name> : never)
    | undefined;
};
