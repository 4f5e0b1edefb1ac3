/** A recurring prompt. `message` is 1 to 65,536 bytes, and is stored with the session. */
export type ElwoodLoopRequest =
  | {
      readonly mode: "fixed";
      /** From one minute to less than seven days. */
      readonly intervalMs: number;
      readonly message: string;
    }
  | {
      /** Fires once the session has been ready for five minutes. */
      readonly mode: "idle";
      readonly message: string;
    };

export type ElwoodLoopState = "waiting" | "scheduled" | "due" | "submitted";

/** A loop without its message. Instants are milliseconds since the Unix epoch. */
export interface ElwoodLoopEventSnapshot {
  readonly id: string;
  readonly mode: "fixed" | "idle";
  /** For a fixed loop. */
  readonly intervalMs?: number;
  /** A delay added to each firing, the same for the loop's whole life. */
  readonly jitterMs: number;
  readonly createdAt: number;
  readonly expiresAt: number;
  readonly state: ElwoodLoopState;
  /** While `scheduled`. */
  readonly nextDueAt?: number;
}

export interface ElwoodLoopSnapshot extends ElwoodLoopEventSnapshot {
  readonly message: string;
}

/** A change in a loop's life. It never holds the loop's prompt. */
export type ElwoodLoopEvent = { readonly loopId: string } & Readonly<
  | { kind: "created"; at: number; snapshot: ElwoodLoopEventSnapshot }
  | { kind: "fired"; scheduledDueAt: number; submittedAt: number; snapshot: ElwoodLoopEventSnapshot }
  | { kind: "cancelled"; at: number; reason: "caller" | "kill" | "teardown" }
  | { kind: "expired"; at: number }
  | {
      kind: "failed";
      at: number;
      phase: "persistence" | "scheduling" | "submission";
      code: "loop_persistence_failed" | "loop_submission_failed";
      message: string;
      snapshot?: ElwoodLoopEventSnapshot;
    }
>;

/**
 * Reads `/loop 5m text` as a fixed loop and `/loop text` as an idle one. Any other text gives `undefined`.
 * Throws `invalid_loop` for a bad interval or message.
 */
export function parseLoopCommand(text: string): ElwoodLoopRequest | undefined;
