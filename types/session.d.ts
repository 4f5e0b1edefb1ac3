/// <reference lib="esnext.disposable" />

import type { DialogAnswer, DialogRequest } from "./dialogs.js";
import type {
  ActivityMatch,
  ClaudeEventHandler,
  ClaudeEventName,
  CodexEventHandler,
  CodexEventName,
  EitherAgentEventHandler,
  EitherAgentEventName,
  ElwoodActivityEvent,
  ElwoodCommonEventMap,
  ElwoodCommonEventName,
  ElwoodSessionStatus,
  ElwoodStatusDecision,
  StatusMatch,
  Unsubscribe,
} from "./events.js";
import type { ElwoodLoopRequest, ElwoodLoopSnapshot } from "./loops.js";
import type {
  ClaudeLoginOptions,
  ClaudeSessionOptions,
  CodexSessionOptions,
  ElwoodAgentKind,
  ElwoodSessionOptions,
  InterruptOptions,
  ListModelsOptions,
  ResumeClaudeOptions,
  ResumeCodexOptions,
  SetModelOptions,
  StartClaudeOptions,
  StartCodexOptions,
  StartOrResumeClaudeOptions,
  StartOrResumeCodexOptions,
  TimeoutOptions,
} from "./options.js";
import type { SessionStats } from "./stats.js";
import type { ElwoodTerminal, TerminalSize } from "./terminal.js";
import type { PartialTurnEvent, PartialTurnOptions, SendOptions, TurnEvent, TurnOptions, TurnResult } from "./turns.js";

/** A row of the agent's model picker. */
export interface AgentModelOption {
  /** In lower case. `setModel` takes it. */
  readonly id: string;
  readonly label: string;
  readonly description?: string;
  readonly isCurrent: boolean;
  readonly isDefault: boolean;
  /** The row as the CLI drew it. */
  readonly raw: string;
}

/** A signature of its own, so that it can be called on a union of sessions too. */
type CommonListening<Returned> = <Name extends ElwoodCommonEventName>(
  name: Name,
  listener: (event: ElwoodCommonEventMap[Name]) => void,
) => Returned;

interface ClaudeListening<Returned> extends CommonListening<Returned> {
  <Name extends ClaudeEventName>(name: Name, listener: ClaudeEventHandler<Name>): Returned;
}

interface CodexListening<Returned> extends CommonListening<Returned> {
  <Name extends CodexEventName>(name: Name, listener: CodexEventHandler<Name>): Returned;
}

interface EitherListening<Returned> extends CommonListening<Returned> {
  <Name extends EitherAgentEventName>(name: Name, listener: EitherAgentEventHandler<Name>): Returned;
}

type Listening<Agent, Returned> = [Agent] extends ["claude"]
  ? ClaudeListening<Returned>
  : [Agent] extends ["codex"]
    ? CodexListening<Returned>
    : EitherListening<Returned>;

/**
 * What raw and lazy sessions share. Async methods reject with an `ElwoodError`, and never throw. Once the session has
 * ended, input and commands reject with `session_not_running`.
 */
interface Controls {
  readonly status: ElwoodSessionStatus;

  /** Waits for `ready`, in call order, and resolves once the agent has the text. It does not wait for the answer. */
  sendMessage(text: string, options?: SendOptions): Promise<void>;
  /** Sends without waiting for `ready`, ahead of waiting messages. It never types into a dialog. */
  sendPrompt(text: string, options?: SendOptions): Promise<void>;
  /** `sendPrompt` during a turn, and `sendMessage` at other times. */
  sendGuidance(text: string, options?: SendOptions): Promise<void>;
  /** Writes to the terminal at once, unqueued and unfiltered. */
  sendKeys(keys: string | Uint8Array): Promise<void>;
  /** Runs a slash command or skill, such as `"/clear"`. The other ways to send treat a leading `/` as text. */
  runCommand(text: string): Promise<void>;
  resize(size: TerminalSize): Promise<void>;

  /** Ends the running turn, if any, and its command. Rejects with `interrupt_failed` after `timeoutMs` (10000). */
  interrupt(options?: InterruptOptions): Promise<void>;
  /** Compacts the conversation. Rejects with `compact_failed` after `timeoutMs` (120000). */
  compact(options?: TimeoutOptions): Promise<void>;
  /** Reads the model picker. Rejects with `model_automation_failed` after `timeoutMs` (20000). */
  listModels(options?: TimeoutOptions): Promise<AgentModelOption[]>;
  /** Switches the model for this session only. An unknown `id` rejects with the known ones in `details.available`. */
  setModel(id: string, options?: SetModelOptions): Promise<void>;
  /** The session's numbers. It waits for the last turn's usage, which can be recorded after the turn has ended. */
  getStats(): Promise<SessionStats>;

  /** The open dialogs, oldest first. It does not launch the agent. */
  listDialogs(): DialogRequest[];
  /**
   * Resolves once the dialog has closed. The first answer wins, and later ones reject with `dialog_not_found`. One that
   * does not fit rejects with `invalid_argument`, and leaves the dialog open.
   */
  answerDialog(id: string, answer: DialogAnswer): Promise<void>;

  /** The first status to match, the current one included. Rejects with `wait_timeout` after `timeoutMs` (60000). */
  waitForStatus(match: StatusMatch, timeoutMs?: number): Promise<ElwoodSessionStatus>;
  /** The next activity to match. Rejects with `wait_timeout` after `timeoutMs` (60000). */
  waitForActivity(match: ActivityMatch, timeoutMs?: number): Promise<ElwoodActivityEvent>;

  /** Schedules a recurring prompt, for seven days. A session may have 50. */
  createLoop(request: ElwoodLoopRequest): Promise<ElwoodLoopSnapshot>;
  /** Oldest first. */
  listLoops(): Promise<ElwoodLoopSnapshot[]>;
  cancelLoop(id: string): Promise<void>;

  /** Ends the agent and its descendants, by force after five seconds. Its state and loops are kept for a resume. */
  stop(): Promise<void>;
  /** Ends the agent and its descendants at once, and cancels its loops or rejects with `loop_persistence_failed`. */
  kill(): Promise<void>;
  /** Ends the agent, and removes Elwood's state for the session. The CLI's own history stays. */
  teardown(): Promise<void>;
}

/** A raw session of either agent: one that has been launched. */
export interface ElwoodAgentSession extends Controls {
  /** Keep it, and `stateDir`, to resume. */
  readonly elwoodSessionId: string;
  readonly cwd: string;
  /** Whether it continues an earlier conversation. */
  readonly resumed: boolean;
  readonly terminal: ElwoodTerminal;
  /** The last 50, oldest first. */
  statusDecisions(): ElwoodStatusDecision[];
  /** Adds a listener. Listeners run in the order added, and one that throws does not stop the rest. */
  on: CommonListening<Unsubscribe>;
  /** Adds a listener for the next such event only. */
  once: CommonListening<Unsubscribe>;
  off: CommonListening<void>;
}

/** A raw session of Claude Code. */
export interface ClaudeSessionApi extends ElwoodAgentSession {
  on: ClaudeListening<Unsubscribe>;
  once: ClaudeListening<Unsubscribe>;
  off: ClaudeListening<void>;
  /** Signs in again through `/login`. Rejects with `login_failed` or `login_timeout`. */
  login(options: ClaudeLoginOptions): Promise<void>;
}

/** A raw session of Codex. */
export interface CodexSessionApi extends ElwoodAgentSession {
  on: CodexListening<Unsubscribe>;
  once: CodexListening<Unsubscribe>;
  off: CodexListening<void>;
}

interface RawSessions {
  claude: ClaudeSessionApi;
  codex: CodexSessionApi;
}

/** Gives the class the members of `Controls`, which a declared class cannot take from an interface. */
declare const Controlled: abstract new () => Controls;

/**
 * A session that launches its agent when first needed. Listeners can be added before then, and `stop`, `kill`,
 * `teardown` and `close` do nothing before then.
 *
 * @example
 * await using session = new ElwoodSession({ agent: "claude", autotrust: true });
 * console.log(await session.send("Summarize this repository"));
 */
export class ElwoodSession<Agent extends ElwoodAgentKind = ElwoodAgentKind> extends Controlled {
  constructor(options: ElwoodSessionOptions<Agent>);

  readonly agent: Agent;
  /** The raw session, once launched. */
  readonly session: RawSessions[Agent] | undefined;
  /** Known once launched. Keep it, and `stateDir`, to resume. */
  readonly elwoodSessionId: string | undefined;
  /** Whether the launch continued an earlier conversation. */
  readonly resumed: boolean;

  /** Adds a listener. Listeners run in the order added, and one that throws does not stop the rest. */
  on: Listening<Agent, Unsubscribe>;
  /** Adds a listener for the next such event only. */
  once: Listening<Agent, Unsubscribe>;
  off: Listening<Agent, void>;

  /** Launches the agent. Concurrent calls share one launch, and a failed one can be tried again. */
  start(): Promise<RawSessions[Agent]>;

  /**
   * Runs a turn and gives its messages, joined by a blank line. Turns run one at a time, in call order. A turn that
   * cannot finish rejects, with its text so far in `details.response`.
   */
  send(prompt: string, options?: PartialTurnOptions): Promise<string>;

  /** Runs a turn, as `send` does, and also gives its events, token usage and denied tool calls. */
  run(prompt: string, options?: TurnOptions): Promise<TurnResult>;
  run(prompt: string, options?: PartialTurnOptions): Promise<TurnResult<PartialTurnEvent>>;

  /** Runs a turn and yields its events. The call starts the turn, and leaving the loop early does not stop it. */
  stream(prompt: string, options?: TurnOptions): AsyncGenerator<TurnEvent, void, unknown>;
  stream(prompt: string, options?: PartialTurnOptions): AsyncGenerator<PartialTurnEvent, void, unknown>;

  /** Signs in again through `/login`, on Claude Code only. Rejects with `login_failed` or `login_timeout`. */
  login(this: { readonly agent: "claude" }, options: ClaudeLoginOptions): Promise<void>;

  /** `stop`, and then `kill` if that fails. */
  close(): Promise<void>;
  /** Calls `close`. */
  [Symbol.asyncDispose](): Promise<void>;
}

/** An {@link ElwoodSession} of Claude Code. */
export class ClaudeSession extends ElwoodSession<"claude"> {
  constructor(options?: ClaudeSessionOptions);
}

/** An {@link ElwoodSession} of Codex. */
export class CodexSession extends ElwoodSession<"codex"> {
  constructor(options?: CodexSessionOptions);
}

export interface StartOrResumeResult<Session = ElwoodAgentSession> {
  readonly session: Session;
  readonly resumed: boolean;
}

/**
 * Launches Claude Code. The session is usually not `ready` yet.
 * @deprecated Use {@link ClaudeSession}.
 */
export function startClaude(options: StartClaudeOptions): Promise<ClaudeSessionApi>;

/**
 * Launches Codex. The session is usually not `ready` yet.
 * @deprecated Use {@link CodexSession}.
 */
export function startCodex(options: StartCodexOptions): Promise<CodexSessionApi>;

/** Continues a session, or rejects with `state_not_found`, `resume_unavailable` or `adapter_mismatch`. */
export function resumeClaude(options: ResumeClaudeOptions): Promise<ClaudeSessionApi>;

/** Continues a session, or rejects with `state_not_found`, `resume_unavailable` or `adapter_mismatch`. */
export function resumeCodex(options: ResumeCodexOptions): Promise<CodexSessionApi>;

/** Continues a session. When there is nothing to resume, starts one with a new id. */
export function startOrResumeClaude(
  options: StartOrResumeClaudeOptions,
): Promise<StartOrResumeResult<ClaudeSessionApi>>;

/** Continues a session. When there is nothing to resume, starts one with a new id. */
export function startOrResumeCodex(options: StartOrResumeCodexOptions): Promise<StartOrResumeResult<CodexSessionApi>>;

/** Reads the model picker in a throwaway session, which trusts `cwd` and leaves no Elwood state. */
export function listClaudeModels(options: ListModelsOptions): Promise<AgentModelOption[]>;

/** Reads the model picker in a throwaway session, which trusts `cwd` and leaves no Elwood state. */
export function listCodexModels(options: ListModelsOptions): Promise<AgentModelOption[]>;
