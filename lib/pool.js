"use strict";
// Sessions that are started ahead of need, so that a job does not wait for a launch.

const { ElwoodError, invalid } = require("./error.js");
const { ElwoodSession, connectionOf } = require("./session.js");
const { checkSignal, optionsOf, textOf } = require("./wire.js");

/** @typedef {{ resolve(value?: any): void, reject(error: unknown): void }} Waiter */
/** @typedef {{ session: ElwoodSession, warnings: unknown[], forget: (() => void)[], offered?: boolean }} Spare */

const LARGEST = 256;
/** A launch takes a core for some tenths of a second, which the turn just handed out should have. */
const FIRST_TURN_MS = 1000;
/** An agent that dies sooner than this after its start is replaced ever more slowly, up to this. */
const SHORT_LIFE_MS = 30_000;

class SessionPool {
  #size;
  #options;
  #persona;
  #launchesAtOnce;
  /** @type {Set<Spare>} */
  #starting = new Set();
  /** @type {Spare[]} */
  #idle = [];
  /** @type {Set<() => void>} Places that are not to be refilled yet, each with the function that frees it. */
  #held = new Set();
  /** @type {Waiter[]} */
  #acquiring = [];
  /** @type {Waiter[]} */
  #awaitingFull = [];
  /** @type {Set<Promise<unknown>>} */
  #ending = new Set();
  /** A launch has failed, and the next waits until somebody asks. */
  #stalled = false;
  #pauseMs = 0;
  #closed = false;

  /** @param {unknown} [given] */
  constructor(given) {
    const { size, persona, ...options } = optionsOf(given);
    if (!Number.isInteger(size) || size < 1 || size > LARGEST) {
      throw invalid("size", `expected a whole number from 1 to ${LARGEST}`);
    }
    for (const name of ["elwoodSessionId", "resume"].filter((name) => options[name] !== undefined)) {
      throw invalid(name, "each session of a pool is new");
    }
    if (persona !== undefined && !textOf("persona", persona).trim()) throw invalid("persona", "it is blank");
    this.#size = size;
    this.#persona = persona;
    this.#options = { ...options, cwd: options.cwd ?? process.cwd() };
    this.#launchesAtOnce = Math.max(2, require("node:os").availableParallelism());
    this.#refill();
  }

  get size() {
    return this.#size;
  }

  get available() {
    return this.#usable().length;
  }

  /** An agent can start a turn by itself, as when a background task ends. */
  #usable() {
    return this.#idle.filter(({ session }) => session.status === "ready");
  }

  async ready() {
    await this.#wait(this.#awaitingFull);
  }

  /** @param {{ signal?: AbortSignal }} [options] */
  async acquire(options) {
    const { signal, ...rest } = optionsOf(options);
    for (const name of Object.keys(rest)) throw invalid(name, "acquire takes only a signal");
    checkSignal(signal);
    return this.#wait(this.#acquiring, signal);
  }

  async close() {
    this.#closed = true;
    for (const free of this.#held) free();
    for (const { reject } of [...this.#acquiring.splice(0), ...this.#awaitingFull.splice(0)]) reject(closed());
    for (const spare of [...this.#starting, ...this.#idle]) this.#discard(spare);
    await Promise.all(this.#ending);
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }

  /**
   * @param {Waiter[]} queue
   * @param {AbortSignal} [signal]
   * @returns {Promise<any>}
   */
  #wait(queue, signal) {
    if (this.#closed) throw closed();
    let abort = () => {};
    const result = new Promise((resolve, reject) => {
      const waiter = { resolve, reject };
      abort = () => {
        if (queue.includes(waiter)) queue.splice(queue.indexOf(waiter), 1)[0].reject(signal?.reason);
      };
      queue.push(waiter);
    });
    signal?.addEventListener("abort", abort);
    this.#stalled = false;
    this.#advance();
    return result.finally(() => signal?.removeEventListener("abort", abort));
  }

  #advance() {
    if (this.#closed) return;
    const usable = this.#usable();
    if (this.#acquiring.length > 0 && usable.length > 0 && !usable.some(({ offered }) => offered))
      this.#offer(usable[0]);
    // Callers who gave up can leave more than are wanted.
    if (this.#acquiring.length === 0) for (const spare of this.#idle.slice(this.#size)) this.#discard(spare);
    if (this.#idle.length >= this.#size + this.#acquiring.length) {
      for (const { resolve } of this.#awaitingFull.splice(0)) resolve();
    }
    this.#refill();
  }

  /** A caller who waits has a launch made for them at once, whatever is held. */
  #refill() {
    const empty = this.#stalled ? 0 : this.#size - this.#held.size - this.#idle.length;
    const wanted = Math.min(Math.max(empty, this.#acquiring.length - this.available), this.#launchesAtOnce);
    for (let count = this.#starting.size; count < wanted; count++) {
      this.#start({ session: new ElwoodSession(this.#options), warnings: [], forget: [] });
    }
  }

  /** @param {Spare} spare */
  async #start(spare) {
    this.#starting.add(spare);
    try {
      await this.#prepare(spare);
      if (this.#starting.delete(spare)) this.#idle.push(spare);
    } catch (error) {
      if (!this.#starting.has(spare)) return;
      this.#discard(spare);
      this.#stalled = true;
      for (const { reject } of this.#awaitingFull.splice(0)) reject(error);
      // Those whom no other session will serve would each meet the same failure.
      for (const { reject } of this.#acquiring.splice(this.available + this.#starting.size)) reject(error);
    }
    this.#advance();
  }

  /** @param {Spare} spare */
  async #prepare(spare) {
    const { session, warnings, forget } = spare;
    const connection = connectionOf(session);
    /** @type {(name: string, listener: (event: any) => void) => void} */
    const listen = (name, listener) => void forget.push(connection.listeners.add(name, listener, { passive: true }));
    listen("warning", (warning) => warnings.push(warning));
    await connection.call("ready");
    if (this.#persona !== undefined) await session.send(this.#persona);
    // The core also takes this first look to learn which process to watch.
    await connection.call("ready");
    const since = performance.now();
    listen("status", ({ status }) => {
      if (status === "ready" || status === "running") this.#advance();
      else this.#replace(spare, performance.now() - since);
    });
  }

  /**
   * @param {Spare} spare
   * @param {number} lifeMs
   */
  #replace(spare, lifeMs) {
    if (!this.#idle.includes(spare)) return;
    this.#discard(spare);
    if (lifeMs >= SHORT_LIFE_MS) this.#pauseMs = 0;
    this.#hold(this.#pauseMs);
    this.#pauseMs = Math.min(this.#pauseMs * 2 + 100, SHORT_LIFE_MS);
    this.#advance();
  }

  /**
   * News of a death can still be on its way, so the core is asked first.
   * @param {Spare} spare
   */
  async #offer(spare) {
    const connection = connectionOf(spare.session);
    spare.offered = true;
    const usable = await connection.call("ready").then(
      () => true,
      () => false,
    );
    spare.offered = false;
    if (!usable) this.#replace(spare, 0);
    else if (this.#idle.includes(spare) && this.#acquiring.length > 0) this.#handOut(spare);
    this.#advance();
  }

  /** @param {Spare} spare */
  #handOut(spare) {
    this.#remove(spare);
    this.#pauseMs = 0;
    const { listeners } = connectionOf(spare.session);
    const free = this.#hold(FIRST_TURN_MS, () => stopListening());
    // `running` is the first turn's start. The caller hears of its end ahead of the refill.
    const onStatus = (/** @type {{ status: string }} */ { status }) => status === "running" || setImmediate(free);
    const stopListening = listeners.add("status", onStatus, { passive: true });
    // By then the caller has had the chance to listen.
    setImmediate(() => {
      for (const warning of spare.warnings) listeners.emit("warning", warning);
    });
    this.#acquiring.shift()?.resolve(spare.session);
  }

  /**
   * Keeps one place empty for `ms`, or until the function that it returns is called.
   * @param {number} ms
   * @param {() => void} [onFree]
   */
  #hold(ms, onFree) {
    const free = () => {
      clearTimeout(timer);
      onFree?.();
      if (this.#held.delete(free)) this.#advance();
    };
    const timer = setTimeout(free, ms);
    this.#held.add(free);
    return free;
  }

  /** @param {Spare} spare */
  #remove(spare) {
    this.#starting.delete(spare);
    this.#idle = this.#idle.filter((other) => other !== spare);
    for (const stopListening of spare.forget) stopListening();
  }

  /** @param {Spare} spare */
  #discard(spare) {
    this.#remove(spare);
    const ending = spare.session.teardown();
    const done = () => this.#ending.delete(ending);
    this.#ending.add(ending);
    ending.then(done, done);
  }
}

function closed() {
  return new ElwoodError("session_not_running", "The pool is closed.");
}

exports.SessionPool = SessionPool;
