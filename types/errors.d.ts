import type { AttentionLabel, DialogKind } from "./dialogs.js";
import type { Open } from "./helpers.js";
import type { ElwoodAgentKind } from "./options.js";
import type { TurnDenial, TurnFailure, TurnFailureCategory, TurnUsage } from "./turns.js";

/** The stable codes to branch on. Messages may change. */
export type ElwoodErrorName =
  // Starting
  | `${ElwoodAgentKind}_${"not_found" | "start_failed" | "update_failed" | "not_authenticated"}`
  | `${ElwoodAgentKind}_${"version_unsupported" | "invalid_reasoning_effort"}`
  | "unsupported_platform"
  | "pty_start_failed"
  | "hook_bridge_failed"
  // Resuming
  | "state_not_found"
  | "state_corrupt"
  | "adapter_mismatch"
  | "resume_unavailable"
  | "session_in_use"
  // History
  | "history_unavailable"
  // Input and turns
  | "invalid_argument"
  | "invalid_image"
  | "image_attach_failed"
  | "prompt_too_large"
  | "input_queue_full"
  | "delivery_unknown"
  | "blocked_prompt"
  | "turn_failed"
  | "invalid_output"
  | "aborted"
  | "agent_exited"
  | "wait_timeout"
  | "session_not_running"
  // Dialogs
  | "dialog_not_found"
  | "dialog_answer_failed"
  | "budget_exceeded"
  // Commands
  | "compact_failed"
  | "interrupt_failed"
  | "model_automation_failed"
  | "login_failed"
  | "login_timeout"
  // Loops
  | "invalid_loop"
  | "loop_limit_reached"
  | "loop_not_found"
  | "loop_persistence_failed"
  | "loop_submission_failed"
  // Ending
  | "termination_failed"
  | "teardown_failed"
  // A fault in Elwood
  | "internal_error";

/** The facts behind an error. Which are present depends on its code. */
export interface ElwoodErrorDetails extends Open {
  readonly cause?: unknown;
  /** The option or argument that was refused. */
  readonly option?: string;
  /** The text that a turn had produced before it failed. */
  readonly response?: string;
  /** The tool calls that were refused before the turn failed, if any were. */
  readonly denials?: readonly TurnDenial[];
  /** With `turn_failed`. */
  readonly category?: TurnFailureCategory;
  /** With `turn_failed`. */
  readonly agentError?: Pick<TurnFailure, "category" | "message">;
  /** With `blocked_prompt`. The dialog is still open, and `answerDialog` takes this. */
  readonly dialogId?: string;
  /** With `blocked_prompt`. */
  readonly kind?: DialogKind;
  /** With `blocked_prompt`. */
  readonly dialog?: AttentionLabel;
  /** With `blocked_prompt`, the dialog's text. */
  readonly text?: string;
  /** With `budget_exceeded`, if this was the bound that was passed. */
  readonly maxInteractions?: number;
  /** With `budget_exceeded`, if this was the bound that was passed. */
  readonly maxTokens?: number;
  /** With `maxTokens`, what the turn had used when it passed the bound. */
  readonly usage?: TurnUsage;
  /** With `invalid_output`, up to five ways in which the last answer did not fit. */
  readonly problems?: readonly string[];
}

export class ElwoodError extends Error {
  constructor(code: ElwoodErrorName, message: string, details?: Readonly<Record<string, unknown>>);
  readonly name: "ElwoodError";
  readonly code: ElwoodErrorName;
  readonly details: ElwoodErrorDetails;
}

/** Builds an {@link ElwoodError}, and does not throw it. */
export function elwoodError(
  code: ElwoodErrorName,
  message: string,
  details?: Readonly<Record<string, unknown>>,
): ElwoodError;
