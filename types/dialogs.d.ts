import type { Handler, Open } from "./helpers.js";
import type { ElwoodAgentKind } from "./options.js";

export interface DialogChoice<Id extends string = string> {
  /** What an answer names. Rows and options are numbered, from `"1"`. */
  readonly id: Id;
  readonly label: string;
  readonly description?: string;
}

/** The call that a dialog is about, as its hook gave it. */
export interface DialogTool {
  readonly name: string;
  readonly input: Open;
}

export interface DialogQuestion {
  readonly id: string;
  readonly prompt: string;
  /** A short title. */
  readonly header?: string;
  readonly options: readonly DialogChoice[];
  /** How many options may be picked. */
  readonly selection: "single" | "multiple" | "none";
  /** Text can always stand in place of an option. With `additional`, it can also go beside one. */
  readonly textMode: "alternative" | "additional";
  /** The agent asks for a secret. Hide it as it is typed. */
  readonly supportsSecretInput: boolean;
}

interface DialogFields<Kind extends string, ChoiceId extends string = string> {
  readonly id: string;
  readonly agent: ElwoodAgentKind;
  readonly kind: Kind;
  /** What to show a person. For a plan, it is the plan. */
  readonly text: string;
  readonly choices: readonly DialogChoice<ChoiceId>[];
}

/** Whether to trust the workspace, or one of its extensions. */
export type TrustDialog = DialogFields<"trust", "allow" | "deny">;

/** Whether a tool call may run. */
export interface PermissionDialog extends DialogFields<"permission", "allow" | "allow_session" | "deny"> {
  /** Absent, as is the choice `allow_session`, when no hook described the call. */
  readonly tool?: DialogTool;
}

/** One or more questions. A lone question's options are also its `choices`, and `"deny"` declines to answer. */
export interface QuestionDialog extends DialogFields<"question"> {
  readonly tool: DialogTool;
  readonly questions: readonly DialogQuestion[];
}

/** Whether to carry out a plan. */
export interface PlanDialog extends DialogFields<"plan", "allow" | "deny"> {
  /** On Claude Code, the `ExitPlanMode` call. */
  readonly tool?: DialogTool;
}

/** An offer, at start, of an update or a newer model. Elwood declines it unless you answer first. */
export type UpdateDialog = DialogFields<"update">;

/** A screen that Elwood does not know. Its choices are its rows, or just `cancel`, which presses Escape. */
export type UnknownDialog = DialogFields<"unknown">;

/** Something that the agent has stopped to ask. Comparing `kind` narrows it. */
export type DialogRequest = TrustDialog | PermissionDialog | QuestionDialog | PlanDialog | UpdateDialog | UnknownDialog;

export type DialogKind = DialogRequest["kind"];

/** Needs an option, or text. */
export interface DialogQuestionAnswer {
  readonly questionId: string;
  readonly optionIds?: readonly string[] | undefined;
  readonly text?: string | undefined;
}

interface Reasoned {
  /** Why, for the `decision` activity. The model is not told. */
  readonly reason?: string | undefined;
}

export interface DialogChoiceAnswer extends Reasoned {
  readonly choiceId: string;
  /** With `deny`, what the model is told. With a lone question's option, the text that goes beside it. */
  readonly text?: string | undefined;
  readonly answers?: undefined;
}

export interface DialogQuestionsAnswer extends Reasoned {
  /** One for each question, in any order. */
  readonly answers: readonly DialogQuestionAnswer[];
  readonly choiceId?: undefined;
  readonly text?: undefined;
}

/** A choice's id, alone or with text, or the answers to a dialog's questions. */
export type DialogAnswer = string | DialogChoiceAnswer | DialogQuestionsAnswer;

export type DialogCloseReason = "answered" | "cancelled" | "replaced" | "cleared" | "unavailable";

/** Each dialog is `raised` once and `closed` once. Comparing `phase` narrows it. */
export type DialogEvent = { readonly elwoodSessionId: string; readonly request: DialogRequest } & Readonly<
  { phase: "raised"; reason?: undefined } | { phase: "closed"; reason: DialogCloseReason }
>;

/** The dialogs that a decider is asked about. A permission always has its `tool`. */
export type DeciderRequest = (PermissionDialog & { readonly tool: DialogTool }) | QuestionDialog | PlanDialog;

/**
 * Returning nothing leaves the dialog to you or a person. Throwing, outlasting `hookTimeoutMs` or giving an answer
 * that does not fit denies.
 */
export type DeciderFunction = Handler<DeciderRequest, DialogAnswer>;

/** Allows, and picks each question's recommended option, or else its first. */
export interface AlwaysApproveDecider {
  readonly type: "always-approve";
}

/** Answers as `always-approve` does, and denies every tool call that matches a pattern. It is not a sandbox. */
export interface RuleDecider {
  readonly type: "rule";
  /** Looked for in each string of a call's input. Rust `regex` syntax: no look-around or backreferences. */
  readonly denyPatterns?: readonly (string | RegExp)[] | undefined;
}

/** Runs a program for each dialog, with no shell. It reads `{ instructions, task, request }`, and prints an answer. */
export interface CommandDecider {
  readonly type: "command";
  /** A path, or a name to find on `PATH`. */
  readonly command: string;
  readonly args?: readonly string[] | undefined;
  /** Default: `hookTimeoutMs`. */
  readonly timeoutMs?: number | undefined;
}

/** Asks a model at an OpenAI-compatible endpoint, which is sent your latest prompts and the tool's input. */
export interface ApiDecider {
  readonly type: "api";
  /** The whole address, with its `/chat/completions`. */
  readonly url: string;
  /** Default: `"default"`. */
  readonly model?: string | undefined;
  /** Default: 2048. */
  readonly maxTokens?: number | undefined;
  /** The name of the environment variable that holds the key. */
  readonly apiKeyEnv?: string | undefined;
  /** Default: `hookTimeoutMs`. */
  readonly timeoutMs?: number | undefined;
}

/** Answers permissions, questions and plans with no person there. */
export type Decider = DeciderFunction | AlwaysApproveDecider | RuleDecider | CommandDecider | ApiDecider;

/** `caller` is `answerDialog`, `person` is keys, and `session` is an earlier `allow_session`. The rest are deciders. */
export type DecidedBy =
  "caller" | "person" | "session" | "elwood" | "function" | Exclude<Decider, DeciderFunction>["type"];

type ClaudeTrustLabel = "workspace_trust" | "mcp_trust" | "skill_trust" | "plugin_trust";
type CodexOfferLabel = "update" | "model_migration";

/** Names a start-up dialog that Elwood answers, in `startup_prompt` activity. */
export type StartupPromptLabel =
  ClaudeTrustLabel | CodexOfferLabel | "browser_tools" | "auto_mode_setup" | "hook_trust" | "restricted_folder";

/** Names a dialog that blocks, in `attention` activity. */
export type AttentionLabel =
  | "claude-permission-dialog"
  | "codex-approval-dialog"
  | `${ElwoodAgentKind}-${"question" | "plan"}-dialog`
  | `claude-${ClaudeTrustLabel}-prompt`
  | `codex-${"workspace_trust" | CodexOfferLabel}-prompt`
  | "claude-model-switch-confirmation"
  | `${ElwoodAgentKind}-unrecognized-${"dialog" | "startup"}`;
