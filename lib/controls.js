"use strict";
// The commands that a raw session and a lazy one share. Each is enqueued before its method returns.

const { ElwoodError, describe, invalid } = require("./error.js");
const { LONGEST_TIMER_MS } = require("./connection.js");
const { bytesOf, checkSignal, encodeImages, optionsOf, textOf } = require("./wire.js");

/** @typedef {import("./connection.js").Connection} Connection */
/** @typedef {import("./listeners.js").Listener} Listener */
/** @typedef {{ timeoutMs?: number }} Timeout */

const WAIT_MS = 60_000;

class Controls {
  #listeners;
  #connect;

  /**
   * @param {import("./listeners.js").Listeners} listeners
   * @param {() => Connection} connect Launches the agent if need be.
   */
  constructor(listeners, connect) {
    this.#listeners = listeners;
    this.#connect = connect;
  }

  /**
   * @param {string} name
   * @param {Listener} listener
   */
  on(name, listener) {
    return this.#listeners.add(name, listener);
  }

  /**
   * @param {string} name
   * @param {Listener} listener
   */
  once(name, listener) {
    return this.#listeners.add(name, listener, { once: true });
  }

  /**
   * @param {string} name
   * @param {Listener} listener
   */
  off(name, listener) {
    this.#listeners.remove(name, listener);
  }

  /**
   * @param {string} command
   * @param {unknown} text
   * @param {unknown} options
   */
  async #send(command, text, options) {
    const { images, signal, ...rest } = optionsOf(options);
    checkSignal(signal);
    const message = { ...rest, text: textOf("text", text), images: encodeImages(images) };
    await this.#connect().abortable(command, message, signal);
  }

  /** @type {(text: string, options?: unknown) => Promise<void>} */
  sendMessage(text, options) {
    return this.#send("sendMessage", text, options);
  }

  /** @type {(text: string, options?: unknown) => Promise<void>} */
  sendPrompt(text, options) {
    return this.#send("sendPrompt", text, options);
  }

  /** @type {(text: string, options?: unknown) => Promise<void>} */
  sendGuidance(text, options) {
    return this.#send("sendGuidance", text, options);
  }

  /** @param {string | Uint8Array} keys */
  async sendKeys(keys) {
    const bytes = bytesOf("keys", keys);
    await this.#connect().write(bytes, false);
  }

  /** @param {string} text */
  async runCommand(text) {
    await this.#connect().call("runCommand", { text: textOf("command", text) });
  }

  /** @param {import("../index.js").TerminalSize} size */
  async resize(size) {
    await this.#connect().call("resize", size);
  }

  /** @param {Timeout} [options] */
  async interrupt(options) {
    await this.#connect().call("interrupt", options);
  }

  /** @param {Timeout} [options] */
  async compact(options) {
    await this.#connect().call("compact", options);
  }

  /** @param {Timeout} [options] */
  async listModels(options) {
    return this.#connect().call("listModels", options);
  }

  /**
   * @param {string} id
   * @param {Timeout} [options]
   */
  async setModel(id, options) {
    await this.#connect().call("setModel", { ...optionsOf(options), id: textOf("id", id) });
  }

  /**
   * @param {string} id
   * @param {import("../index.js").DialogAnswer} answer
   */
  async answerDialog(id, answer) {
    await this.#connect().call("answerDialog", { id: textOf("id", id), answer: answer ?? null });
  }

  /** @param {import("../index.js").ElwoodLoopRequest} request */
  async createLoop(request) {
    try {
      return await this.#connect().call("createLoop", request);
    } catch (error) {
      const malformed = error instanceof ElwoodError && error.code === "invalid_argument";
      throw malformed ? new ElwoodError("invalid_loop", error.message, error.details) : error;
    }
  }

  async getStats() {
    const connection = this.#connect();
    return { ...(await connection.call("getStats")), status: connection.status };
  }

  async listLoops() {
    return this.#connect().call("listLoops");
  }

  /** @param {string} id */
  async cancelLoop(id) {
    await this.#connect().call("cancelLoop", { id: textOf("id", id) });
  }

  /** @param {import("../index.js").ClaudeLoginOptions} options */
  async login(options) {
    const { onAuthUrl, provideCode, ...rest } = optionsOf(options);
    if (typeof provideCode !== "function") throw invalid("provideCode", "expected a function");
    if (onAuthUrl !== undefined && typeof onAuthUrl !== "function") throw invalid("onAuthUrl", "expected a function");
    const connection = this.#connect();
    let open = true;
    /** @param {{ type: string, url?: string }} step */
    const act = async ({ type, url }) => {
      try {
        if (type === "login_url") return await onAuthUrl?.(url);
        const code = textOf("code", await provideCode());
        if (open) await connection.call("loginCode", { Ok: code });
      } catch (error) {
        if (type === "login_url") process.emitWarning(`onAuthUrl threw: ${describe(error)}`, "ElwoodWarning");
        else if (open) connection.tell("loginCode", { Err: describe(error) });
      }
    };
    await connection.begin("login", rest, act).result.finally(() => (open = false));
  }

  /**
   * @param {(status: import("../index.js").ElwoodSessionStatus) => boolean} matches
   * @param {number} [timeoutMs]
   */
  async waitForStatus(matches, timeoutMs) {
    return this.#waitFor("status", matches, timeoutMs);
  }

  /**
   * @param {(activity: import("../index.js").ElwoodActivityEvent) => boolean} matches
   * @param {number} [timeoutMs]
   */
  async waitForActivity(matches, timeoutMs) {
    return this.#waitFor("activity", matches, timeoutMs);
  }

  /**
   * @param {"status" | "activity"} name
   * @param {(value: any) => boolean} matches
   * @param {number} timeoutMs
   */
  #waitFor(name, matches, timeoutMs = WAIT_MS) {
    if (typeof matches !== "function") throw invalid("match", "expected a function");
    if (!(typeof timeoutMs === "number" && timeoutMs >= 0)) throw invalid("timeoutMs", "expected a number from 0");
    const connection = this.#connect();
    if (name === "status" && matches(connection.status)) return connection.status;
    const ended = () => new ElwoodError("session_not_running", `The session ended before the ${name} matched.`);
    if (connection.ended) throw ended();
    return new Promise((resolve, reject) => {
      /** @type {(settle: (value: unknown) => void, value: unknown) => void} */
      const finish = (settle, value) => {
        clearTimeout(timer);
        for (const unsubscribe of subscriptions) unsubscribe();
        settle(value);
      };
      const late = () => new ElwoodError("wait_timeout", `No ${name} matched within ${timeoutMs} ms.`, { timeoutMs });
      const timer = setTimeout(() => finish(reject, late()), Math.min(timeoutMs, LONGEST_TIMER_MS));
      const subscriptions = [
        this.on(name, (event) => {
          const value = name === "status" ? event.status : event;
          try {
            if (matches(value)) finish(resolve, value);
          } catch (error) {
            finish(reject, error);
          }
        }),
        // The events that close a session, `torn_down` among them, can still match.
        this.on("terminal:exit", () => connection.call("settle").finally(() => finish(reject, ended()))),
      ];
      connection.started.catch((error) => finish(reject, error));
    });
  }
}

exports.Controls = Controls;
