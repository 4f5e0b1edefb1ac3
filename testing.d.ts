/// <reference lib="esnext.disposable" />

/** A call of any tool, or a shell command in the form that the agent expects. */
export type ScriptedCall = { name: string; input?: unknown } | { bash: string };

/** One response of the model. */
export interface ScriptedReply {
  /** `{{prompt}}` and `{{result}}` are replaced by the prompt and the latest tool output. */
  text?: string;
  thinking?: string;
  /** A shell command to run. */
  bash?: string;
  tool?: ScriptedCall;
  /** Calls made in parallel. */
  tools?: readonly ScriptedCall[];
  /** An HTTP status from 400 to 599 to fail with. Goes only with `delayMs`. */
  fail?: number;
  /** Time before the first byte. */
  delayMs?: number;
}

export interface ScriptedRule {
  /** A regular expression, in the syntax of Rust's `regex` crate, searched for in the prompt. */
  match: string;
  /** The turn's responses. Each one after the first follows the tool results of the one before. */
  replies: readonly ScriptedReply[];
}

export interface ScriptedRules {
  version?: 1;
  /** The first match wins. A prompt that matches none is left to the `@@` directives. */
  rules: readonly ScriptedRule[];
}

export interface ScriptedModelOptions {
  /** Rules, or the path of a JSON file that holds them. */
  rules?: string | ScriptedRules | undefined;
  /** An existing directory to work in, which `close()` leaves alone. Default: a new empty one. */
  cwd?: string | undefined;
  /** Whether both agents already trust `cwd`. Default: `true`. */
  trust?: boolean | undefined;
  /** Variables laid over those that point the agents at the model. */
  env?: Record<string, string | undefined> | undefined;
}

/** One call that an agent made to the model. */
export interface ScriptedRequest {
  agent: "claude" | "codex";
  /** `"turn"` for the conversation and its subagents; `"title"`, `"compaction"` and others for side requests. */
  kind: string;
  /** The newest user prompt. */
  prompt: string;
  apiKey: string | null;
  /** The JSON that was sent. Kept for the latest 32 requests, up to 64 MiB in all; `null` for older ones. */
  body: Record<string, unknown> | null;
  /** The body's size as sent. */
  bytes: number;
  /** Arrival time, in milliseconds since the Unix epoch. */
  at: number;
}

export interface ScriptedModel extends AsyncDisposable {
  /** `http://127.0.0.1:<port>` */
  readonly url: string;
  /** The agents' scratch `HOME`. */
  readonly home: string;
  /** The workspace's real path. */
  readonly cwd: string;
  /** Spread these into a session's options. */
  readonly options: {
    cwd: string;
    stateDir: string;
    env: Record<string, string | undefined>;
    inheritEnv: false;
  };
  /** Every request so far, oldest first, including all those of any turn that has ended. Rejects after `close()`. */
  requests(): Promise<ScriptedRequest[]>;
  /** Stops the model and removes the scratch directory. Safe to call again. */
  close(): Promise<void>;
}

/**
 * Starts a scripted model on loopback, with a scratch home that points Claude Code and Codex at it.
 * Bad options or rules reject with an `ElwoodError` whose code is `invalid_argument`.
 */
export function startScriptedModel(options?: ScriptedModelOptions): Promise<ScriptedModel>;
