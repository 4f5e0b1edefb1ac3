"use strict";
// A session whose agent has been launched, and the functions that make one.

const { resolve } = require("node:path");
const { Connection } = require("./connection.js");
const { Controls } = require("./controls.js");
const { ElwoodError, invalid } = require("./error.js");
const { Listeners } = require("./listeners.js");
const { optionsOf } = require("./wire.js");

/** @typedef {"claude" | "codex"} Agent */

const NOTHING_TO_RESUME = ["state_not_found", "resume_unavailable", "adapter_mismatch"];

class RawSession extends Controls {
  #connection;
  /** @type {import("./terminal.js").Terminal | undefined} */
  #terminal;

  /**
   * @param {Connection} connection
   * @param {Awaited<Connection["started"]>} started
   */
  constructor(connection, { elwoodSessionId, cwd, resumed }) {
    super(connection.listeners, () => connection);
    this.#connection = connection;
    this.elwoodSessionId = elwoodSessionId;
    this.cwd = resolve(cwd);
    this.resumed = resumed;
  }

  get terminal() {
    this.#terminal ??= new (require("./terminal.js").Terminal)(this.#connection);
    return this.#terminal;
  }

  get status() {
    return this.#connection.status;
  }

  listDialogs() {
    return [...this.#connection.dialogs.values()];
  }

  statusDecisions() {
    return [...this.#connection.decisions];
  }

  async stop() {
    await this.#connection.call("stop");
  }

  async kill() {
    await this.#connection.call("kill");
  }

  async teardown() {
    await this.#connection.call("teardown");
  }
}

/**
 * @param {Agent} agent
 * @param {Record<string, any>} options
 * @param {{ keepsState?: boolean }} [context]
 */
async function launch(agent, options, context) {
  const connection = new Connection({ ...options, agent }, new Listeners(agent), context);
  return new RawSession(connection, await connection.started);
}

/**
 * @param {unknown} given
 * @param {string} name
 */
function requiring(given, name) {
  const options = optionsOf(given);
  if (options[name] === undefined || options[name] === null) throw invalid(name, "it is required");
  return options;
}

/** @param {Agent} agent */
function factories(agent) {
  /** @param {unknown} options */
  const start = async (options) => launch(agent, requiring(options, "cwd"));
  /** @param {unknown} options */
  const resume = async (options) => launch(agent, requiring(options, "elwoodSessionId"));

  /** @param {unknown} given */
  async function startOrResume(given) {
    const { elwoodSessionId, ...options } = requiring(given, "cwd");
    try {
      if (elwoodSessionId != null) return { session: await resume({ ...options, elwoodSessionId }), resumed: true };
    } catch (error) {
      if (!(error instanceof ElwoodError && NOTHING_TO_RESUME.includes(error.code))) throw error;
    }
    return { session: await start(options), resumed: false };
  }

  /** @param {unknown} given */
  async function listModels(given) {
    const { timeoutMs, ...options } = requiring(given, "cwd");
    const session = await launch(agent, { ...options, autotrust: true }, { keepsState: false });
    return session.listModels({ timeoutMs }).finally(() => session.teardown());
  }

  return { start, resume, startOrResume, listModels };
}

exports.RawSession = RawSession;
exports.factories = factories;
