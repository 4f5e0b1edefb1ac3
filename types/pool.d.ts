import type { ElwoodAgentKind, ElwoodSessionOptions } from "./options.js";
import type { ElwoodSession } from "./session.js";
import type { Signal } from "./turns.js";

/** Every session of a pool has these options, and is new. */
export type SessionPoolOptions<Agent extends ElwoodAgentKind = ElwoodAgentKind> = ElwoodSessionOptions<Agent> & {
  /** How many sessions to keep ready, from 1 to 256. */
  readonly size: number;
  readonly elwoodSessionId?: undefined;
  readonly resume?: undefined;
};

/**
 * Sessions that are started ahead of need. It begins to fill at once, and keeps Node alive until it is closed.
 *
 * @example
 * await using pool = new SessionPool({ size: 2, agent: "claude", autotrust: true });
 * await using session = await pool.acquire();
 * console.log(await session.send("Summarize this repository"));
 */
export class SessionPool<Agent extends ElwoodAgentKind = ElwoodAgentKind> {
  constructor(options: SessionPoolOptions<Agent>);

  readonly size: number;
  /** How many sessions are ready now. */
  readonly available: number;

  /** Resolves once the pool is full, or rejects with the failure of a launch. */
  ready(): Promise<void>;
  /** A ready session that nobody has used. It is yours to close, and never returns to the pool. */
  acquire(options?: { readonly signal?: Signal | undefined }): Promise<ElwoodSession<Agent>>;
  /** Ends the sessions that were not handed out, and removes their state. */
  close(): Promise<void>;
  /** Calls `close`. */
  [Symbol.asyncDispose](): Promise<void>;
}
