import type { ClaudeHookHandlers } from "./claude-hooks.js";
import type { CodexHookHandlers } from "./codex-hooks.js";
import type { Decider } from "./dialogs.js";
import type { ElwoodHookHandlers } from "./hooks.js";
import type { TerminalSize } from "./terminal.js";

export type ElwoodAgentKind = "claude" | "codex";

export type ClaudePermissionMode = "default" | "acceptEdits" | "plan" | "auto" | "dontAsk" | "bypassPermissions";
export type ClaudeReasoningEffort = "low" | "medium" | "high" | "xhigh" | "max";
/** A tool's name, or a rule such as `Bash(git diff:*)`. */
export type ClaudeToolRule = string;
export type ClaudeSettingsOverrides = Readonly<Record<string, unknown>>;

export type CodexSandboxMode = "read-only" | "workspace-write" | "danger-full-access";
/** Versions of Codex that have dropped `untrusted` refuse it with `invalid_argument`. */
export type CodexApprovalPolicy = "untrusted" | "on-request" | "never";
export type CodexReasoningEffort = "none" | "minimal" | ClaudeReasoningEffort | "ultra";

/** A program that speaks MCP on its standard streams, or an address that speaks it over HTTP. */
export type McpServer =
  | {
      readonly command: string;
      readonly args?: readonly string[] | undefined;
      readonly env?: Readonly<Record<string, string>> | undefined;
      readonly url?: never;
    }
  | {
      readonly url: string;
      readonly headers?: Readonly<Record<string, string>> | undefined;
      readonly command?: never;
    };

/** How either agent is found and launched. */
export interface LaunchOptions {
  /** The workspace. Default, where it is optional: the current directory. */
  readonly cwd?: string | undefined;
  /** Where Elwood keeps what a resume needs. Default: `<cwd>/.elwood`. */
  readonly stateDir?: string | undefined;
  /** Updates the CLI first, once per process. Default: `false`. */
  readonly autoupdate?: boolean | undefined;
  /** Fails, rather than warns, when the CLI's version cannot be read. Default: `false`. */
  readonly strictVersionCheck?: boolean | undefined;
  /** How long a hook's handlers, or a decider, may take. Default: 25000. On Codex, at most 27000 applies. */
  readonly hookTimeoutMs?: number | undefined;
  /** Laid over the agent's environment last. `undefined` removes a variable. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
  /** With `false`, the agent gets only `env`, `PATH` and terminal basics, and no login shell runs. Default: `true`. */
  readonly inheritEnv?: boolean | undefined;
  /** Whether the environment comes from the user's interactive login shell. Default: `true`. */
  readonly loginShell?: boolean | undefined;
  /**
   * The agent's own `HOME`, created if it is missing. With an API key in `env`, an empty one starts with no onboarding
   * screen. It is not stored, so give it again on resume.
   */
  readonly home?: string | undefined;
  /** With `false`, the workspace's own settings, hooks and MCP servers do not load. Stored. Default: `true`. */
  readonly projectConfig?: boolean | undefined;
  /** A folder in which to save the terminal, the hooks and the transcript, for a bug report. They hold the conversation. */
  readonly record?: string | undefined;
  /** The CLI to run. Default: `claude` or `codex`, found on `PATH`. */
  readonly executable?: string | undefined;
  /** More arguments for the CLI. */
  readonly args?: readonly string[] | undefined;
}

interface CommonOptions extends LaunchOptions {
  /** Default: 189 by 48. */
  readonly initialSize?: TerminalSize | undefined;
  /** Accepts the dialogs that ask to trust the workspace and its extensions. Default: `false`. */
  readonly autotrust?: boolean | undefined;
  /**
   * When a handler throws, times out or gives a bad result, `"closed"` denies the tool. Default: `"open"`, or
   * `"closed"` if the decider has `denyPatterns`.
   */
  readonly hookFailure?: "open" | "closed" | undefined;
  /**
   * Answers permissions, questions and plans. It makes `permissionMode` default to `"default"`, and `approvalPolicy` to
   * `"on-request"`. It is not stored, so give it again on resume.
   */
  readonly decider?: Decider | undefined;
  /** The most permissions, questions and plans in a turn. One more stops it with `budget_exceeded`. Default: no bound. */
  readonly maxInteractions?: number | undefined;
  /**
   * The most tokens of each turn, in and out, cached ones included. Subagents are not counted. More stops the turn with
   * `budget_exceeded`. Default: no bound.
   */
  readonly maxTokens?: number | undefined;
  /** Passed to the CLI unchecked. It is not stored, so give it again on resume. */
  readonly model?: string | undefined;
  /** Added to the system prompt, with no extra turn. At most 60 KiB. */
  readonly instructions?: string | undefined;
  /** MCP servers for this session, by name. Their tools are subject to the session's permissions. */
  readonly mcpServers?: Readonly<Record<string, McpServer>> | undefined;
  /** Existing folders that the agent may use as it does the workspace. */
  readonly additionalDirectories?: readonly string[] | undefined;
  /** A prompt sent ahead of all others, when the session is new. */
  readonly persona?: string | undefined;
}

interface ClaudeOptions extends CommonOptions {
  readonly hooks?: ClaudeHookHandlers | undefined;
  readonly reasoningEffort?: ClaudeReasoningEffort | undefined;
  /** Stored, as are the three tool lists. A resume restores each one that it leaves out. */
  readonly permissionMode?: ClaudePermissionMode | undefined;
  /** What may run without asking. */
  readonly allowedTools?: readonly ClaudeToolRule[] | undefined;
  readonly disallowedTools?: readonly ClaudeToolRule[] | undefined;
  /** The built-in tools that exist at all. `[]` leaves none. */
  readonly tools?: readonly string[] | undefined;
  /** The name that Claude Code shows for the session. */
  readonly name?: string | undefined;
  /** Merged into the settings that Elwood generates for this session. */
  readonly settingsOverrides?: ClaudeSettingsOverrides | undefined;
}

interface CodexOptions extends CommonOptions {
  readonly hooks?: CodexHookHandlers | undefined;
  readonly reasoningEffort?: CodexReasoningEffort | undefined;
  /** Stored, as is `approvalPolicy`. A resume restores each one that it leaves out. */
  readonly sandbox?: CodexSandboxMode | undefined;
  readonly approvalPolicy?: CodexApprovalPolicy | undefined;
  /** A profile in Codex's configuration. */
  readonly profile?: string | undefined;
  /** `key=value` settings, each passed with `-c`. They cannot turn off Elwood's hooks. */
  readonly configOverrides?: readonly string[] | undefined;
}

interface Resumable {
  /** Resumes the session that has this id in `stateDir`. */
  readonly elwoodSessionId?: string | undefined;
  /** Starts afresh under the same id when there is nothing to resume. */
  readonly resume?: "if-possible" | undefined;
}

export interface ClaudeSessionOptions extends ClaudeOptions, Resumable {}
export interface CodexSessionOptions extends CodexOptions, Resumable {}

/** The options that suit both agents. */
export interface CommonSessionOptions extends CommonOptions, Resumable {
  readonly hooks?: ElwoodHookHandlers | undefined;
  readonly reasoningEffort?: (ClaudeReasoningEffort & CodexReasoningEffort) | undefined;
}

/** One agent's options, or those that suit both when `agent` could be either. */
export type ElwoodSessionOptions<Agent extends ElwoodAgentKind = ElwoodAgentKind> = {
  readonly agent: Agent;
} & ([Agent] extends ["claude"]
  ? ClaudeSessionOptions
  : [Agent] extends ["codex"]
    ? CodexSessionOptions
    : CommonSessionOptions);

export interface StartClaudeOptions extends ClaudeOptions {
  readonly cwd: string;
}

export interface StartCodexOptions extends CodexOptions {
  readonly cwd: string;
}

export interface ResumeClaudeOptions extends Omit<ClaudeOptions, "persona"> {
  readonly elwoodSessionId: string;
}

export interface ResumeCodexOptions extends Omit<CodexOptions, "persona"> {
  readonly elwoodSessionId: string;
}

export interface StartOrResumeClaudeOptions extends StartClaudeOptions {
  readonly elwoodSessionId?: string | undefined;
}

export interface StartOrResumeCodexOptions extends StartCodexOptions {
  readonly elwoodSessionId?: string | undefined;
}

export interface TimeoutOptions {
  readonly timeoutMs?: number | undefined;
}

export interface InterruptOptions extends TimeoutOptions {
  /** Also drops everything that is queued. Those calls reject with `aborted`. Default: `false`. */
  readonly clearQueue?: boolean | undefined;
}

export interface SetModelOptions extends TimeoutOptions {
  /** One that the agent lacks rejects with `<agent>_invalid_reasoning_effort`. */
  readonly reasoningEffort?: ClaudeReasoningEffort | CodexReasoningEffort | undefined;
}

export interface ListModelsOptions extends LaunchOptions, TimeoutOptions {
  readonly cwd: string;
}

export type ClaudeLoginMethod = "claudeai" | "console" | "third_party";

export interface ClaudeLoginOptions {
  /** Gets the code that the browser showed. It is not called if the CLI asks for none. */
  readonly provideCode: () => string | PromiseLike<string>;
  /** Receives the address at which to sign in. */
  readonly onAuthUrl?: ((url: string) => void) | undefined;
  /** Default: `"claudeai"`. */
  readonly method?: ClaudeLoginMethod | undefined;
  /** Default: 300000. */
  readonly timeoutMs?: number | undefined;
}
