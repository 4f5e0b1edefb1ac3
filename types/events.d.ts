import type { ClaudeHookEvent, ClaudeHookEventFor, ClaudeHookEventName, ClaudeHookResults } from "./claude-hooks.js";
import type { CodexHookEvent, CodexHookEventFor, CodexHookEventName, CodexHookResults } from "./codex-hooks.js";
import type { DecidedBy, DialogAnswer, DialogEvent, StartupPromptLabel } from "./dialogs.js";
import type { ElwoodError } from "./errors.js";
import type { Handler, Open } from "./helpers.js";
import type { ElwoodHookEventFor, ElwoodHookEventName, ElwoodHookResults } from "./hooks.js";
import type { ElwoodLoopEvent } from "./loops.js";
import type { ElwoodAgentKind } from "./options.js";
import type { SessionStats } from "./stats.js";
import type { PartialTurnEvent, TurnFailure, TurnOrigin, TurnResult } from "./turns.js";

/** `blocked` means that a dialog waits for an answer. The last four are final, though `torn_down` can follow the rest. */
export type ElwoodSessionStatus =
  "starting" | "running" | "ready" | "blocked" | "stopped" | "exited" | "killed" | "torn_down";

export type ElwoodStatusEvidence =
  | "startup_usable"
  | "initial_ready"
  | "caller_submitted"
  | "rendered_turn_started"
  | "hook_turn_ended"
  | "rendered_turn_ended"
  | "blocking_prompt_shown"
  | "blocking_prompt_cleared"
  | "terminal_exited"
  | "stop_completed"
  | "kill_completed"
  | "teardown_completed";

/** Why the status changed, or did not. */
export interface ElwoodStatusDecision {
  readonly evidence: ElwoodStatusEvidence;
  readonly from: ElwoodSessionStatus;
  /** `undefined` when the evidence changed nothing. */
  readonly to: ElwoodSessionStatus | undefined;
  readonly reason: string;
}

interface FromSession {
  readonly elwoodSessionId: string;
}

export type ElwoodActivitySource = "lifecycle" | "hook" | "transcript" | "terminal" | "dialog";

export type ElwoodActivityKind =
  | "status"
  | "terminal_exit"
  | "user_message"
  | "notification"
  | "hook"
  | "hook_result"
  | "hook_error"
  | "assistant_message"
  | "reasoning"
  | "tool_call"
  | "tool_result"
  | "web_search"
  | "other"
  | "turn_failure"
  | "warning"
  | "startup_prompt"
  | "attention"
  | "decision";

/** Something that happened, in the same form for both agents. Which optional fields it has depends on `kind`. */
export interface ElwoodActivityEvent extends FromSession {
  /** Opaque, and unique in the session. An event that `readHistory` gives has the id that it had live. */
  readonly id: string;
  /** Milliseconds since the Unix epoch: when the agent recorded it, or else when Elwood saw it. */
  readonly at: number;
  readonly agent: ElwoodAgentKind;
  readonly source: ElwoodActivitySource;
  readonly kind: ElwoodActivityKind;
  /** A short name: the status, hook, tool, decision, warning code, `StartupPromptLabel` or `AttentionLabel`. */
  readonly label: string;
  readonly text?: string;
  readonly hookEventName?: string;
  readonly turnId?: string;
  readonly toolName?: string;
  readonly toolUseId?: string;
  /** Structured input is given as JSON. */
  readonly toolInput?: string;
  /** Structured output is given as JSON. */
  readonly toolOutput?: string;
  /** With `tool_result`. */
  readonly isError?: boolean;
  readonly status?: ElwoodSessionStatus;
  readonly exitCode?: number;
  /** With `hook_result`: the handler failed, and the agent went on as if there were none. */
  readonly failedOpen?: boolean;
  readonly transcriptPath?: string;
  /** With `turn_failure`. */
  readonly turnFailure?: TurnFailure;
  /** With `decision`, unless a deny pattern refused the call before any dialog. */
  readonly dialogId?: string;
  /** With `decision`. */
  readonly decidedBy?: DecidedBy;
  /** With `decision`, unless a person gave it with keys. Its `reason` is in `text`. */
  readonly answer?: Exclude<DialogAnswer, string>;
  /** The payload, record or warning behind the event, unredacted. */
  readonly raw?: unknown;
}

interface WarningFields extends FromSession {
  readonly agent: ElwoodAgentKind;
  readonly source: "lifecycle" | "terminal";
  readonly severity: "warning";
  readonly message: string;
  readonly raw: string;
}

/** A problem that the session survives. It never holds conversation content. Comparing `code` narrows it. */
export type ElwoodWarningEvent = WarningFields &
  Readonly<
    | { code: "version_unparseable" }
    | { code: "initial_ready_fallback" }
    | { code: "state_not_saved" }
    | { code: "draft_in_composer" }
    | { code: "agent_update_failed"; installedVersion: string; errorCode: string }
    | { code: "reap_failed"; processGroupId: number; errorCode: string }
    | { code: "persona_failed"; errorCode: string }
    | { code: "decider_unused" }
    | { code: "decider_failed" }
    | { code: "record_failed" }
    | { code: "denial_not_delivered"; errorCode: string }
    | { code: "dialog_answer_failed" }
    | { code: "command_not_stopped"; errorCode: string }
    | { code: "prompt_spilled"; path: string }
    | { code: "login_expired"; recoveryCommand: string }
    | { code: "mcp_server_not_logged_in"; mcpServerName: string; recoveryCommand: string }
    | { code: "mcp_startup_incomplete"; failedServers: readonly string[]; recoveryCommands: readonly string[] }
    | { code: "startup_prompt_write_failed"; label: StartupPromptLabel }
    | {
        code: "transcript_records_dropped";
        transcriptPath: string;
        cause: "unparseable" | "oversized" | "unread_backlog";
      }
    | { code: "transcript_read_error"; transcriptPath: string; lastErrorCode: string }
    // Never emitted. They are declared so that code which handles them compiles.
    | { code: "resize_restore_failed"; requestedCols: number; requestedRows: number; errorCode: string }
    | { code: "codex_default_model_persisted" }
    | { code: "clipboard_restore_failed" }
    | { code: "transcript_poll_stopped"; reason: string; phase: "poll" | "final_flush" }
  >;

/** A hook could not be decided. Unless `hookFailure` is `"closed"`, the agent goes on. */
export interface HookErrorEvent extends FromSession {
  readonly hookEventName: ClaudeHookEventName | CodexHookEventName | "Unknown";
  readonly category: "timeout" | "handler_error" | "invalid_input" | "invalid_response" | "bridge_error";
  readonly message: string;
  /** With `timeout`. */
  readonly timeoutMs?: number;
}

export interface CodexTranscriptSummary {
  readonly kind: "message" | "reasoning" | "tool_call" | "tool_result" | "web_search" | "other";
  readonly label: string;
  readonly text?: string;
}

/** One record of Codex's transcript. */
export interface CodexTranscriptEvent extends FromSession {
  readonly path: string;
  readonly item: Open;
  readonly summary: CodexTranscriptSummary;
}

interface TurnFields extends FromSession {
  readonly turnId: string;
  readonly origin: TurnOrigin;
}

/** A step of any turn, whoever began it. Comparing `phase` narrows it. An ended turn has `result` or `error`. */
export type ElwoodTurnEvent = TurnFields &
  Readonly<
    | { phase: "started"; prompt?: string }
    | { phase: "event"; event: PartialTurnEvent }
    | { phase: "ended"; result: Omit<TurnResult, "events" | "json">; error?: undefined }
    | { phase: "ended"; result?: undefined; error: ElwoodError }
  >;

/** The events that are the same for both agents. */
export interface ElwoodCommonEventMap {
  /** Terminal output. A late listener first gets up to 128 KB that paint the screen, inside its `on` call. */
  readonly "terminal:data": FromSession & { readonly data: string };
  /** Emitted once. After a death by signal, `exitCode` is 128 plus its number. */
  readonly "terminal:exit": FromSession & { readonly exitCode: number; readonly signal?: number };
  readonly status: FromSession & { readonly status: ElwoodSessionStatus };
  readonly activity: ElwoodActivityEvent;
  readonly warning: ElwoodWarningEvent;
  readonly turn: ElwoodTurnEvent;
  /** Emitted when a number or the model changes. A change of `status` alone does not emit it. */
  readonly stats: FromSession & SessionStats;
  readonly dialog: DialogEvent;
  readonly loop: ElwoodLoopEvent;
  readonly hookError: HookErrorEvent;
}

export type ElwoodCommonEventName = keyof ElwoodCommonEventMap;

type ClaudeHookEvents = { readonly [Name in ClaudeHookEventName as `hook:${Name}`]: ClaudeHookEventFor<Name> };
type CodexHookEvents = { readonly [Name in CodexHookEventName as `hook:${Name}`]: CodexHookEventFor<Name> };
type EitherHookEvents = { readonly [Name in ElwoodHookEventName as `hook:${Name}`]: ElwoodHookEventFor<Name> };

export interface ClaudeEventMap extends ElwoodCommonEventMap, ClaudeHookEvents {
  /** Every hook, to watch. To decide one, listen to `hook:<Name>`. */
  readonly hook: ClaudeHookEvent;
}

export interface CodexEventMap extends ElwoodCommonEventMap, CodexHookEvents {
  /** Every hook, to watch. To decide one, listen to `hook:<Name>`. */
  readonly hook: CodexHookEvent;
  readonly "codex:transcript": CodexTranscriptEvent;
}

/** The events of a session whose agent could be either. */
export interface EitherAgentEventMap extends ElwoodCommonEventMap, EitherHookEvents {
  readonly hook: ClaudeHookEvent | CodexHookEvent;
}

export type ClaudeEventName = keyof ClaudeEventMap;
export type CodexEventName = keyof CodexEventMap;
export type EitherAgentEventName = keyof EitherAgentEventMap;

type Listener<Name, Event, Results> = Name extends `hook:${infer Hook extends keyof Results & string}`
  ? Handler<Event, Results[Hook]>
  : (event: Event) => void;

/** A listener. For `hook:<Name>` its result is the decision, and for other events it is ignored. */
export type ClaudeEventHandler<Name extends ClaudeEventName> = Listener<Name, ClaudeEventMap[Name], ClaudeHookResults>;

/** A listener. For `hook:<Name>` its result is the decision, and for other events it is ignored. */
export type CodexEventHandler<Name extends CodexEventName> = Listener<Name, CodexEventMap[Name], CodexHookResults>;

/** A listener that suits both agents. */
export type EitherAgentEventHandler<Name extends EitherAgentEventName> = Listener<
  Name,
  EitherAgentEventMap[Name],
  ElwoodHookResults
>;

/** @deprecated Use {@link ClaudeEventMap}. */
export type ElwoodEventMap = ClaudeEventMap;
/** @deprecated Use {@link ClaudeEventName}. */
export type ElwoodEventName = ClaudeEventName;
/** @deprecated Use {@link ClaudeEventHandler}. */
export type ElwoodEventHandler<Name extends ClaudeEventName> = ClaudeEventHandler<Name>;

/** Removes a listener, which is never called afterwards. */
export type Unsubscribe = () => void;

export type StatusMatch = (status: ElwoodSessionStatus) => boolean;
export type ActivityMatch = (activity: ElwoodActivityEvent) => boolean;
