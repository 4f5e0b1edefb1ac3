import type { ElwoodSessionStatus } from "./events.js";
import type { TurnUsage } from "./turns.js";

/** One of the account's usage limits. */
export interface QuotaWindow {
  readonly usedPercent: number;
  readonly windowMinutes?: number;
  /** Milliseconds since the Unix epoch. */
  readonly resetsAt?: number;
}

/** A session's numbers. What the CLI has not reported is absent, and never estimated. */
export interface SessionStats {
  readonly status: ElwoodSessionStatus;
  readonly model?: string;
  /** Of the main conversation, since this launch. Subagents are not counted. */
  readonly usage: TurnUsage;
  /** Of the model's latest response. */
  readonly latestTokenUsage?: TurnUsage;
  /** The tokens, in and out, of the model's latest response. */
  readonly contextUsed?: number;
  /** In tokens. */
  readonly contextWindow?: number;
  /** Claude Code only, which records it as it exits. It includes the conversation's earlier launches. */
  readonly costUsd?: number;
  /** Empty on Claude Code. */
  readonly quota: readonly QuotaWindow[];
  readonly activeSubagentCount: number;
}
