"use strict";
// The agent's screen, as the core keeps it.

const { createRequire } = require("node:module");
const { ElwoodError, typed } = require("./error.js");
const { attach } = require("./viewer.js");
const { bytesOf, toJson } = require("./wire.js");

/** @typedef {import("../index.js").TerminalSize} Size */

class Terminal {
  #connection;
  /** @type {{ xterm: any, subscriptions: (() => void)[] } | undefined} */
  #mirror;

  /** @param {import("./connection.js").Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /** @returns {Size} */
  get size() {
    return JSON.parse(this.#connection.native.size());
  }

  get title() {
    return this.#connection.native.title();
  }

  /** A mirror of the screen, built on first use. */
  get xterm() {
    if (!this.#mirror) {
      const xterm = new (loadXterm().Terminal)({ ...this.size, allowProposedApi: true });
      const subscriptions = [
        this.#connection.listeners.add("terminal:data", ({ data }) => xterm.write(data), { passive: true }),
        // The new size applies to the output that follows, and xterm parses later than it is given output.
        this.#connection.onResize(({ cols, rows }) => xterm.write("", () => xterm.resize(cols, rows))),
      ];
      this.#mirror = { xterm, subscriptions };
    }
    return this.#mirror.xterm;
  }

  /** @param {unknown} [options] */
  attach(options) {
    return attach(this.#connection, options);
  }

  snapshot() {
    const snapshot = JSON.parse(this.#connection.native.snapshot());
    return { ...snapshot, text: snapshot.lines.join("\n") };
  }

  async settled() {
    await this.#connection.call("settle");
    const xterm = this.#mirror?.xterm;
    if (xterm) await new Promise((resolve) => xterm.write("", resolve));
  }

  /** @param {string | Uint8Array} data */
  async sendInput(data) {
    await this.#connection.write(bytesOf("data", data), false);
  }

  /** @param {string | Uint8Array} data */
  async writeOutput(data) {
    await this.#connection.write(bytesOf("data", data), true);
    await this.settled();
  }

  /** @param {Size} size */
  resize(size) {
    typed(() => this.#connection.native.resizeScreen(toJson("size", size) ?? "null"));
    this.#connection.tell("resize", size);
  }

  dispose() {
    for (const unsubscribe of this.#mirror?.subscriptions ?? []) unsubscribe();
    this.#mirror?.xterm.dispose();
    this.#mirror = undefined;
  }
}

function loadXterm() {
  try {
    return createRequire(__filename)("@xterm/headless");
  } catch (cause) {
    const message =
      "terminal.xterm needs the optional package @xterm/headless. Install it, or use terminal.snapshot().";
    throw new ElwoodError("invalid_argument", message, { cause });
  }
}

exports.Terminal = Terminal;
