"use strict";
// A session's listeners and hook handlers. They can be added before it starts, and outlast a failed start.

const { describe, invalid } = require("./error.js");
const { hookNames } = require("./hook-names.js");

/** @typedef {(payload: any) => unknown} Listener */
/** @typedef {{ listener: Listener, once?: boolean, passive?: boolean, active: boolean, seen: number }} Entry */

const EVENTS = [
  "terminal:data",
  "terminal:exit",
  "status",
  "activity",
  "warning",
  "loop",
  "turn",
  "stats",
  "dialog",
  "hookError",
  "hook",
];
/** With a listener for one of these, somebody could notice a dialog. */
const ATTENDING = ["dialog", "status", "activity", "terminal:data"];

class Listeners {
  /** @type {Map<string, Entry[]>} Lists are replaced, never changed, so they can be walked while listeners come and go. */
  #entries = new Map();
  /** @type {Record<string, Listener | Record<string, Listener>>} */
  #hooks = {};
  #agent;
  /** @type {((name: string, added?: Entry) => void) | undefined} */
  onChange;

  /** @param {"claude" | "codex"} agent */
  constructor(agent) {
    this.#agent = agent;
  }

  /** @param {unknown} hooks The `hooks` option. */
  setHooks(hooks = {}) {
    if (!isRecord(hooks)) throw invalid("hooks", "expected an object of handlers");
    const given = Object.entries(hooks).filter(([, handler]) => handler !== undefined);
    for (const [name, handler] of given) {
      this.#checkHookName(name, `hooks.${name}`);
      const takesMap = name === "PreToolUse" || name === "PermissionRequest";
      const handlers = takesMap && isRecord(handler) ? Object.values(handler) : [handler];
      if (!handlers.every((one) => typeof one === "function" || one === undefined)) {
        throw invalid(`hooks.${name}`, takesMap ? "expected a function, or one for each tool" : "expected a function");
      }
    }
    this.#hooks = Object.fromEntries(given);
  }

  /**
   * @param {string} name
   * @param {string} option
   */
  #checkHookName(name, option) {
    const names = hookNames[this.#agent] ?? [];
    if (!names.includes(name)) throw invalid(option, `${this.#agent} has no such hook; it has ${names.join(", ")}`);
  }

  /**
   * @param {string} name
   * @param {Listener} listener
   * @param {{ once?: boolean, passive?: boolean }} [how] A passive listener is Elwood's own, and nobody looks at it.
   */
  add(name, listener, how) {
    if (typeof listener !== "function") throw invalid("listener", "expected a function");
    if (String(name).startsWith("hook:")) this.#checkHookName(name.slice(5), "event");
    else if (!EVENTS.includes(name) && name !== "codex:transcript") throw invalid("event", `there is no ${name} event`);
    const entry = { listener, ...how, active: true, seen: 0 };
    this.#entries.set(name, [...this.of(name), entry]);
    this.onChange?.(name, entry);
    return () => this.#drop(name, entry);
  }

  /**
   * @param {string} name
   * @param {Listener} listener
   */
  remove(name, listener) {
    const entry = this.of(name).find((entry) => entry.listener === listener);
    if (entry) this.#drop(name, entry);
  }

  /**
   * @param {string} name
   * @param {Entry} entry
   */
  #drop(name, entry) {
    if (!entry.active) return;
    entry.active = false;
    this.#entries.set(
      name,
      this.of(name).filter((other) => other !== entry),
    );
    this.onChange?.(name);
  }

  /** @param {string} name */
  of(name) {
    return this.#entries.get(name) ?? [];
  }

  /**
   * @param {string} name
   * @param {unknown} payload
   */
  emit(name, payload) {
    for (const entry of this.of(name)) this.tell(name, entry, payload);
  }

  /**
   * A listener's failure is reported as a process warning, and touches nothing else.
   * @param {string} name
   * @param {Entry} entry
   * @param {unknown} payload
   */
  tell(name, entry, payload) {
    try {
      const result = this.#call(name, entry, payload);
      if (result instanceof Promise) result.catch((error) => report(name, error));
    } catch (error) {
      report(name, error);
    }
  }

  /**
   * @param {string} name
   * @param {Entry} entry
   * @param {unknown} payload
   */
  #call(name, entry, payload) {
    if (!entry.active) return undefined;
    if (entry.once) this.#drop(name, entry);
    return entry.listener(payload);
  }

  /**
   * Runs a hook's handlers until one gives a result.
   * @param {{ hook_event_name: string, tool_name?: string }} event
   */
  async decide(event) {
    const name = `hook:${event.hook_event_name}`;
    const given = this.#hooks[event.hook_event_name];
    const handler = typeof given === "object" ? forTool(given, event.tool_name ?? "") : given;
    let result = await handler?.(event);
    for (const entry of this.of(name)) {
      if (result === undefined) result = await this.#call(name, entry, event);
    }
    return result;
  }

  /** What the core needs to know, so that it waits for JavaScript only when somebody is there. */
  summary() {
    const has = (/** @type {string} */ name) => this.of(name).length > 0;
    const added = [...this.#entries.keys()].filter((name) => name.startsWith("hook:") && has(name));
    return {
      hooks: Object.keys(this.#hooks).concat(added.map((name) => name.slice("hook:".length))),
      attended: ATTENDING.some((name) => this.of(name).some(({ passive }) => !passive)),
      transcript: this.#agent === "codex" && has("codex:transcript"),
      turns: has("turn"),
      activity: has("activity"),
      output: has("terminal:data"),
    };
  }
}

/** @type {(name: string, error: unknown) => void} */
function report(name, error) {
  process.emitWarning(`A ${name} listener threw: ${describe(error)}`, "ElwoodWarning");
}

/**
 * @param {Record<string, Listener>} handlers
 * @param {string} tool As in the payload, where a tool that is not listed has the prefix `unknown:`.
 * @returns {Listener | undefined}
 */
function forTool(handlers, tool) {
  const name = tool.replace(/^unknown:/, "");
  const unlisted = name !== tool || tool.startsWith("mcp__");
  return (Object.hasOwn(handlers, name) && handlers[name]) || (unlisted ? handlers.unknown : undefined);
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

exports.Listeners = Listeners;
exports.isRecord = isRecord;
