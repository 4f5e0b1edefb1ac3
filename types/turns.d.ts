export type ImageFormat = "png" | "jpeg" | "gif" | "webp";

/** An image file, or bytes, which are copied at the call. */
export type ImageInput =
  | { readonly path: string; readonly data?: never; readonly format?: never }
  | { readonly data: Uint8Array; readonly format: ImageFormat; readonly path?: never };

/** `AbortSignal`, wherever the DOM's or Node's types declare it. */
export type Signal = typeof globalThis extends { AbortSignal: { prototype: infer Instance } } ? Instance : unknown;

export interface SendOptions {
  /** At most 16, of 25 MiB each and 50 MiB in all. */
  readonly images?: readonly ImageInput[] | undefined;
  /** Withdraws the text until it is entered, and the call then rejects with the signal's reason. */
  readonly signal?: Signal | undefined;
}

/** The options of a turn that may report `text_delta` events. */
export interface PartialTurnOptions extends SendOptions {
  /** Bounds the turn, with `wait_timeout`. The agent is not interrupted. Default: no bound. */
  readonly timeoutMs?: number | undefined;
  /** How long the transcript may take to hold the turn's last text. Default: 10000. */
  readonly catchUpMs?: number | undefined;
  /** Replaces the session's `maxInteractions` for this turn. */
  readonly maxInteractions?: number | undefined;
  /** Replaces the session's `maxTokens` for this turn. */
  readonly maxTokens?: number | undefined;
  /**
   * A JSON Schema that the last message must fit, which is added to the prompt. An answer that does not fit is asked for
   * again, twice, and then the call rejects with `invalid_output`.
   */
  readonly schema?: object | boolean | undefined;
  /** Withdraws the turn, or interrupts it if it has begun. The call rejects with the signal's reason. */
  readonly signal?: Signal | undefined;
  /** Also reports text as it is written, where the CLI can. Default: `false`. */
  readonly partial?: boolean | undefined;
}

/** The options of a turn that reports whole messages only. */
export interface TurnOptions extends PartialTurnOptions {
  readonly partial?: false | undefined;
}

/** A step of a turn. `text` and `thinking` are whole messages. Structured input and output are given as JSON. */
export type TurnEvent = Readonly<
  | { type: "text"; text: string }
  | { type: "thinking"; text: string }
  | { type: "tool_call"; name: string; input: string; toolCallId: string }
  | { type: "tool_result"; name?: string; output: string; toolCallId: string; isError: boolean }
>;

/** A step of a `partial` turn. The whole message still follows its deltas, as `text`. */
export type PartialTurnEvent = TurnEvent | { readonly type: "text_delta"; readonly text: string };

export interface TurnUsage {
  /** Cached tokens included. */
  readonly inputTokens: number;
  readonly cachedInputTokens: number;
  readonly outputTokens: number;
}

/** A tool call that was refused. */
export interface TurnDenial {
  readonly name: string;
  readonly input: string;
  readonly toolCallId: string;
  readonly reason: string;
}

export interface TurnResult<Event extends PartialTurnEvent = TurnEvent> {
  /** The turn's messages, joined by a blank line. With `json`, the text of that alone. */
  readonly text: string;
  /** The validated answer, when the turn had a `schema` and was completed. */
  readonly json?: unknown;
  readonly outcome: "completed" | "interrupted";
  readonly events: readonly Event[];
  readonly usage: TurnUsage;
  readonly denials: readonly TurnDenial[];
  readonly durationMs: number;
}

/** Who began a turn. `background` is the agent itself, as when a background task ends. */
export type TurnOrigin = "api" | "person" | "loop" | "background";

/** `prompt_blocked` means that a `UserPromptSubmit` hook refused the prompt. */
export type TurnFailureCategory =
  | "quota_or_credit"
  | "rate_limited"
  | "usage_limit"
  | "model_unavailable"
  | "authentication"
  | "network_or_api"
  | "context_too_long"
  | "prompt_blocked"
  | "unknown";

export interface TurnFailure {
  readonly category: TurnFailureCategory;
  readonly message: string;
  /** The agent has given up, and will not retry. */
  readonly disposition: "final";
}
