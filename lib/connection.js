"use strict";
// One launch of an agent: calls go to the core, and its messages become events and settled promises.

const { addon, binaryPath } = require("./binaries.js");
const { ElwoodError, describe, fromJson, typed } = require("./error.js");
const { isRecord } = require("./listeners.js");
const { encodeDecider, toJson } = require("./wire.js");

/** @typedef {import("./listeners.js").Listeners} Listeners */
/** @typedef {import("../index.js").ElwoodSessionStatus} Status */
/** @typedef {{ resolve(value: any): void, reject(error: unknown): void, progress?(event: any): void }} Pending */

const START_CALL = 0;
const KEPT_DECISIONS = 50;
const FINAL = ["stopped", "exited", "killed", "torn_down"];
/** Once listeners have had this long with the output, the event loop gets a turn. */
const LISTENERS_MS = 5;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

class Connection {
  /** @type {Status} */
  status = "starting";
  id = "";
  /** @type {import("../index.js").ElwoodStatusDecision[]} */
  decisions = [];
  /** @type {Map<string, import("../index.js").DialogRequest>} */
  dialogs = new Map();
  /** @type {Set<(size: import("../index.js").TerminalSize) => void>} */
  #resizeListeners = new Set();
  /** @type {Map<number, Pending>} */
  #pending = new Map();
  #lastCall = START_CALL;
  #live = true;
  #listenersMs = 0;
  /** @type {unknown} */
  #startError;
  /** @type {NodeJS.Timeout | undefined} */
  #keepAlive;
  #told;
  #decider;

  /**
   * Throws for options that are wrong on their face. Any other failure rejects `started`.
   * @param {Record<string, any>} options
   * @param {Listeners} listeners
   * @param {{ directory?: string, keepsState?: boolean }} [context]
   */
  constructor({ hooks, env, decider, ...options }, listeners, { directory = process.cwd(), keepsState = true } = {}) {
    listeners.setHooks(hooks);
    this.listeners = listeners;
    this.#decider = decider;
    const removals = isRecord(env) && Object.entries(env).map(([name, value]) => [name, value ?? null]);
    const json = toJson("options", {
      ...options,
      decider: encodeDecider(decider),
      env: removals ? Object.fromEntries(removals) : env,
    });
    const summary = listeners.summary();
    const helper = binaryPath("elwood-helper");
    const context = JSON.stringify({ helper, environment: process.env, directory, keepsState, listeners: summary });
    this.#told = JSON.stringify(summary);
    this.native = typed(() => new (addon().NativeSession)(json, context, Connection.#receiver(new WeakRef(this))));
    listeners.onChange = (name, added) => this.#listenersChanged(name, added);
    /** @type {Promise<{ elwoodSessionId: string, cwd: string, resumed: boolean }>} */
    this.started = new Promise((resolve, reject) => this.#pending.set(START_CALL, { resolve, reject }));
    this.#holdProcess();
  }

  /**
   * The addon holds this function for good. It must not hold the connection, or an ended session could never be
   * collected.
   * @param {WeakRef<Connection>} connection
   * @returns {(name: string, payload: string, number: number) => void}
   */
  static #receiver(connection) {
    return (name, payload, number) => {
      const alive = connection.deref();
      if (alive) alive.#receive(name, payload, number);
    };
  }

  /** Keeps Node, and this object, alive while the agent runs or a call is open. */
  #holdProcess() {
    if (this.#live || this.#pending.size > 0) {
      this.#keepAlive ??= setInterval(() => this, LONGEST_TIMER_MS);
    } else {
      clearInterval(this.#keepAlive);
      this.#keepAlive = undefined;
    }
  }

  get ended() {
    return FINAL.includes(this.status);
  }

  /**
   * @param {(call: number) => void} send
   * @param {Pending["progress"]} [progress]
   * @returns {{ call: number, result: Promise<any> }}
   */
  #open(send, progress) {
    this.#lastCall = (this.#lastCall % LONGEST_TIMER_MS) + 1;
    const call = this.#lastCall;
    const result = new Promise((resolve, reject) => {
      if (this.#startError) throw this.#startError;
      this.#pending.set(call, { resolve, reject, progress });
      try {
        typed(() => send(call));
      } catch (error) {
        this.#pending.delete(call);
        // The core has gone, and why is still on its way.
        const gone = error instanceof ElwoodError && error.code === "session_not_running";
        if (gone) this.started.then(() => reject(error), reject);
        else reject(error);
      }
      this.#holdProcess();
    });
    return { call, result };
  }

  /**
   * @param {string} command
   * @param {unknown} [body]
   * @param {Pending["progress"]} [progress]
   */
  begin(command, body = {}, progress = undefined) {
    return this.#open((call) => this.native.call(call, toJson("arguments", { [command]: body })), progress);
  }

  /**
   * @param {string} command
   * @param {unknown} [body]
   * @returns {Promise<any>}
   */
  async call(command, body) {
    return (await this.begin(command, body).result) ?? undefined;
  }

  /**
   * For a command whose result nobody needs.
   * @param {string} command
   * @param {unknown} body
   */
  tell(command, body) {
    this.begin(command, body).result.catch(() => {});
  }

  /**
   * @param {Uint8Array} bytes
   * @param {boolean} draw
   */
  async write(bytes, draw) {
    await this.#open((call) => this.native.write(call, bytes, draw)).result;
  }

  /**
   * @param {string} name
   * @param {import("./listeners.js").Entry} [added]
   */
  #listenersChanged(name, added) {
    const summary = this.listeners.summary();
    if (JSON.stringify(summary) !== this.#told) {
      this.#told = JSON.stringify(summary);
      if (this.#live) this.tell("listen", summary);
    }
    if (name !== "terminal:data") return;
    if (!summary.output) this.native.stopViewing();
    if (!added) return;
    const data = this.replayFor(added.listener);
    if (data) this.listeners.tell(name, added, { elwoodSessionId: this.id, data });
  }

  /**
   * What brings a blank terminal up to date. The listener then gets only the output that follows it.
   * @param {import("./listeners.js").Listener} listener
   */
  replayFor(listener) {
    const { data, end } = this.native.view();
    const entry = this.listeners.of("terminal:data").findLast((entry) => entry.listener === listener);
    if (entry) entry.seen = end;
    return data;
  }

  /** @param {(size: import("../index.js").TerminalSize) => void} listener */
  onResize(listener) {
    this.#resizeListeners.add(listener);
    return () => void this.#resizeListeners.delete(listener);
  }

  /**
   * A call that `signal` withdraws or interrupts. It then rejects with the signal's reason.
   * @param {string} command
   * @param {unknown} body
   * @param {AbortSignal | undefined} signal
   * @param {Pending["progress"]} [progress]
   */
  async abortable(command, body, signal, progress) {
    const { call, result } = this.begin(command, body, progress);
    const abort = () => this.tell("abort", { call });
    signal?.addEventListener("abort", abort, { once: true });
    try {
      return await result;
    } catch (error) {
      throw signal?.aborted && error instanceof ElwoodError && error.code === "aborted" ? signal.reason : error;
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  /**
   * @param {string} name
   * @param {string} payload
   * @param {number} number
   */
  #receive(name, payload, number) {
    switch (name) {
      case "terminal:data":
        return this.#output(payload, number);
      case "resolve":
      case "reject":
        return this.#settle(number, name === "resolve", payload);
      case "progress":
        return this.#pending.get(number)?.progress?.(JSON.parse(payload));
      case "handle":
        return void this.#answer("hookResult", number, () => this.listeners.decide(JSON.parse(payload)));
      case "decide": {
        const request = JSON.parse(payload);
        return void this.#answer("verdict", request.id, () => this.#decider(request));
      }
      case "dialog:opened": {
        const request = JSON.parse(payload);
        return void this.dialogs.set(request.id, request);
      }
      case "dialog": {
        const { request, phase } = JSON.parse(payload);
        if (phase === "closed") this.dialogs.delete(request.id);
        break;
      }
      case "launched":
        this.id = JSON.parse(payload).elwoodSessionId;
        return;
      case "decision":
        this.decisions = [...this.decisions.slice(1 - KEPT_DECISIONS), { to: undefined, ...JSON.parse(payload) }];
        return;
      case "terminal:resize":
        for (const listener of this.#resizeListeners) listener(JSON.parse(payload));
        return;
      case "status":
        this.status = JSON.parse(payload).status;
        this.#live = !this.ended;
        // The events that close a session follow its last status, and must still find Node running.
        if (this.ended) this.tell("settle", {});
    }
    if (this.listeners.of(name).length === 0) return;
    const event = JSON.parse(payload);
    if (name === "stats") event.status = this.status;
    if (name === "turn" && event.error) event.error = fromJson(JSON.stringify(event.error));
    this.listeners.emit(name, name === "hook" || name === "loop" ? event : { elwoodSessionId: this.id, ...event });
  }

  /**
   * @param {string} data
   * @param {number} end How many bytes of output there have been, `data` included.
   */
  #output(data, end) {
    const event = { elwoodSessionId: this.id, data };
    const start = Date.now();
    for (const entry of this.listeners.of("terminal:data")) {
      // A late listener's replay held everything up to `seen`.
      const unseen = end - entry.seen;
      if (unseen <= 0) continue;
      const rest = entry.seen > 0 && Buffer.from(data).subarray(-unseen).toString();
      entry.seen = 0;
      this.listeners.tell("terminal:data", entry, rest ? { ...event, data: rest } : event);
    }
    this.#spend(Date.now() - start);
  }

  /**
   * Node goes on delivering for as long as there is more, so slow listeners would keep timers and I/O from their turn.
   * @param {number} ms
   */
  #spend(ms) {
    const wasHeld = this.#listenersMs >= LISTENERS_MS;
    this.#listenersMs += Math.max(ms, 0);
    if (wasHeld || this.#listenersMs < LISTENERS_MS) return;
    this.native.holdOutput(true);
    setImmediate(() => {
      this.#listenersMs = 0;
      this.native.holdOutput(false);
    });
  }

  /**
   * @param {number} call
   * @param {boolean} succeeded
   * @param {string} payload
   */
  #settle(call, succeeded, payload) {
    const pending = this.#pending.get(call);
    this.#pending.delete(call);
    const outcome = succeeded ? JSON.parse(payload) : fromJson(payload);
    if (call === START_CALL && !succeeded) {
      this.#startError = outcome;
      this.#live = false;
    }
    this.#holdProcess();
    (succeeded ? pending?.resolve : pending?.reject)?.(outcome);
  }

  /**
   * Gives the core what a hook's handlers, or the decider, came up with.
   * @param {"hookResult" | "verdict"} command
   * @param {number | string} id
   * @param {() => unknown} decide
   */
  async #answer(command, id, decide) {
    try {
      const decision = await decide();
      // `null` is not "no decision", and the core refuses it as it does any other value of the wrong type.
      await this.call(command, { id, result: { Ok: decision === null ? false : (decision ?? null) } });
    } catch (error) {
      this.tell(command, { id, result: { Err: describe(error) } });
    }
  }
}

exports.Connection = Connection;
exports.LONGEST_TIMER_MS = LONGEST_TIMER_MS;
