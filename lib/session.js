"use strict";
// The session that users construct. It launches its agent when first needed.

const { Connection } = require("./connection.js");
const { Controls } = require("./controls.js");
const { ElwoodError, invalid } = require("./error.js");
const { Listeners } = require("./listeners.js");
const { optionsOf } = require("./wire.js");

/** @typedef {import("./raw-session.js").RawSession} RawSession */
/** @typedef {{ connection: Connection, session: Promise<RawSession> }} Launch */

/** Loaded on first use, and not with the package. */
const turns = () => require("./turn.js");

/** @type {(session: ElwoodSession) => Connection} For the pool. It launches the agent if need be. */
let connectionOf;

class ElwoodSession extends Controls {
  static {
    connectionOf = (session) => session.#launched().connection;
  }

  #options;
  #listeners;
  #directory = process.cwd();
  /** @type {Launch | undefined} */
  #launch;
  /** @type {RawSession | undefined} */
  #session;

  /** @param {unknown} [given] */
  constructor(given) {
    const options = { ...optionsOf(given) };
    if (options.agent !== "claude" && options.agent !== "codex") throw invalid("agent", 'expected "claude" or "codex"');
    const listeners = new Listeners(options.agent);
    super(listeners, () => this.#launched().connection);
    this.#options = options;
    this.#listeners = listeners;
  }

  /** @returns {Launch} */
  #launched() {
    if (this.#launch) return this.#launch;
    const connection = new Connection(this.#options, this.#listeners, { directory: this.#directory });
    // Loaded while the agent starts, and not with the package.
    const { RawSession } = require("./raw-session.js");
    const session = connection.started.then((started) => (this.#session = new RawSession(connection, started)));
    this.#launch = { connection, session };
    // Ahead of any caller's reaction, so that one who tries again at once gets a new launch.
    connection.started.catch(() => {
      this.#launch = this.#listeners.onChange = undefined;
    });
    session.catch(() => {});
    return this.#launch;
  }

  get agent() {
    return this.#options.agent;
  }

  get session() {
    return this.#session;
  }

  get status() {
    return this.#launch?.connection.status ?? "starting";
  }

  get elwoodSessionId() {
    return this.#session?.elwoodSessionId;
  }

  get resumed() {
    return this.#session?.resumed ?? false;
  }

  listDialogs() {
    return [...(this.#launch?.connection.dialogs.values() ?? [])];
  }

  async start() {
    return this.#launched().session;
  }

  /** @type {(prompt: string, options?: unknown) => Promise<string>} */
  async send(prompt, options) {
    return (await turns().runTurn(() => this.#launched().connection, prompt, options)).text;
  }

  /** @type {(prompt: string, options?: unknown) => Promise<import("../index.js").TurnResult>} */
  async run(prompt, options) {
    /** @type {import("../index.js").TurnEvent[]} */
    const events = [];
    const connect = () => this.#launched().connection;
    return { ...(await turns().runTurn(connect, prompt, options, (event) => events.push(event))), events };
  }

  /** @type {(prompt: string, options?: unknown) => AsyncGenerator<import("../index.js").TurnEvent, void, undefined>} */
  stream(prompt, options) {
    return turns().streamTurn(() => this.#launched().connection, prompt, options);
  }

  /** @param {"stop" | "kill" | "teardown"} how */
  async #end(how) {
    // A launch that failed has left nothing to end.
    await (await this.#launch?.session.catch(() => undefined))?.[how]();
  }

  stop() {
    return this.#end("stop");
  }

  kill() {
    return this.#end("kill");
  }

  teardown() {
    return this.#end("teardown");
  }

  close() {
    return this.stop().catch((cause) =>
      this.kill().catch((killCause) => {
        throw new ElwoodError("termination_failed", "The agent could be neither stopped nor killed.", {
          cause,
          killCause,
        });
      }),
    );
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

class ClaudeSession extends ElwoodSession {
  /** @param {unknown} [options] */
  constructor(options) {
    super({ ...optionsOf(options), agent: "claude" });
  }
}

class CodexSession extends ElwoodSession {
  /** @param {unknown} [options] */
  constructor(options) {
    super({ ...optionsOf(options), agent: "codex" });
  }
}

exports.ClaudeSession = ClaudeSession;
exports.CodexSession = CodexSession;
exports.ElwoodSession = ElwoodSession;
exports.connectionOf = connectionOf;
