import type { ElwoodActivityEvent } from "./events.js";

export interface ReadHistoryOptions {
  elwoodSessionId: string;
  /** The session's state directory. Default: `<cwd>/.elwood`. */
  stateDir?: string | undefined;
  /** The session's workspace, which only serves to find the default `stateDir`. Default: the current directory. */
  cwd?: string | undefined;
  /** The most events to give, from 1 to 1,000. Default: 100. */
  limit?: number | undefined;
  /** The `id` of an event from an earlier page. The page ends just before it. Default: the page is the latest. */
  before?: string | undefined;
}

/**
 * Reads a page of a session's conversation from the agent's own transcript, oldest first, in the shape and with the ids
 * of live activity. The session may be running or not. Nothing is started or stored.
 */
export function readHistory(options: ReadHistoryOptions): Promise<ElwoodActivityEvent[]>;
