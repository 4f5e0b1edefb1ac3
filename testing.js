"use strict";

const { spawn } = require("node:child_process");
const { rmSync } = require("node:fs");
const { mkdir, mkdtemp, realpath, rm, stat, writeFile } = require("node:fs/promises");
const { tmpdir } = require("node:os");
const { join, resolve } = require("node:path");
const { createInterface } = require("node:readline");
const { binaryPath } = require("./lib/binaries.js");
const { ElwoodError } = require("./lib/error.js");

/** @typedef {import("./testing.js").ScriptedModelOptions} Options */

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
/** @param {unknown} value */
const isPath = (value) => typeof value === "string" && value !== "" && !value.includes("\0");
/** @param {unknown} value */
const isVariable = (value) => value === undefined || typeof value === "string";
/** @param {any} value */
const isEnvironment = (value) => isObject(value) && Object.values(value).every(isVariable);
/** @param {string} message */
const invalid = (message) => new ElwoodError("invalid_argument", message);

/** @type {Map<string, { expected: string, accepts: (value: unknown) => boolean }>} */
const OPTIONS = new Map([
  ["rules", { expected: "a path or a rules object", accepts: (value) => isPath(value) || isObject(value) }],
  ["cwd", { expected: "a path", accepts: isPath }],
  ["trust", { expected: "a boolean", accepts: (value) => typeof value === "boolean" }],
  ["env", { expected: "an object of strings", accepts: isEnvironment }],
]);

// An agent that is still exiting may write into its home during the removal.
const REMOVAL = { recursive: true, force: true, maxRetries: 5 };

/** @type {Set<string>} */
const scratchDirectories = new Set();

/** @type {typeof import("./testing.js").startScriptedModel} */
exports.startScriptedModel = async (options = {}) => {
  checkOptions(options);
  const scratch = await makeScratch();
  /** @type {ReturnType<typeof startServer> | undefined} */
  let server;
  /** @type {Promise<void> | undefined} */
  let closing;
  const close = () => {
    closing ??= Promise.resolve(server?.stop()).then(() => removeScratch(scratch));
    return closing;
  };
  try {
    const home = join(scratch, "home");
    const cwd = await workspace(options.cwd, scratch);
    const args = [`--home=${home}`];
    if (options.trust !== false) args.push(`--trust=${cwd}`);
    if (options.rules !== undefined) args.push(`--rules=${await rulesFile(options.rules, scratch)}`);
    server = startServer(args);
    const { ask, greeting } = server;
    const { url, env, error } = await greeting;
    if (error !== undefined) throw invalid(`Cannot start the scripted model: ${error}`);
    return {
      url,
      home,
      cwd,
      options: { cwd, stateDir: join(scratch, "state"), env: { ...env, ...options.env }, inheritEnv: false },
      requests: () => (closing ? Promise.reject(invalid("The scripted model is closed")) : ask()),
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    await close();
    throw error;
  }
};

/** @param {Options} options */
function checkOptions(options) {
  if (!isObject(options)) throw invalid("The options must be an object");
  for (const [name, value] of Object.entries(options)) {
    const option = OPTIONS.get(name);
    if (!option) throw invalid(`Unknown option \`${name}\`; expected one of ${[...OPTIONS.keys()].join(", ")}`);
    if (value !== undefined && !option.accepts(value)) throw invalid(`\`${name}\` must be ${option.expected}`);
  }
}

async function makeScratch() {
  const scratch = await realpath(await mkdtemp(join(tmpdir(), "elwood-")));
  if (scratchDirectories.size === 0) process.on("exit", removeLeftovers);
  scratchDirectories.add(scratch);
  return scratch;
}

/** @param {string} scratch */
async function removeScratch(scratch) {
  await rm(scratch, REMOVAL);
  scratchDirectories.delete(scratch);
  if (scratchDirectories.size === 0) process.off("exit", removeLeftovers);
}

function removeLeftovers() {
  for (const scratch of scratchDirectories) {
    try {
      rmSync(scratch, REMOVAL);
    } catch {
      // Throwing here would replace the program's own exit code.
    }
  }
}

/**
 * @param {string | undefined} cwd
 * @param {string} scratch
 */
async function workspace(cwd, scratch) {
  if (cwd === undefined) {
    const empty = join(scratch, "workspace");
    await mkdir(empty);
    return empty;
  }
  const found = await stat(cwd).catch(() => undefined);
  if (!found?.isDirectory()) throw invalid(`\`cwd\` must be an existing directory; got ${JSON.stringify(cwd)}`);
  return realpath(cwd);
}

/**
 * @param {NonNullable<Options["rules"]>} rules
 * @param {string} scratch
 */
async function rulesFile(rules, scratch) {
  if (typeof rules === "string") return resolve(rules);
  let json;
  try {
    json = JSON.stringify(rules, null, 2);
  } catch (error) {
    throw invalid(`\`rules\` cannot be written as JSON: ${error}`);
  }
  const path = join(scratch, "rules.json");
  await writeFile(path, json);
  return path;
}

/**
 * The child prints one JSON line at start, and one for each line it is sent. It keeps Node alive only while something
 * waits for it.
 * @param {string[]} args
 */
function startServer(args) {
  const child = spawn(binaryPath("elwood"), ["__scripted-model", ...args], { env: {} });
  const pipes = /** @type {import("node:net").Socket[]} */ ([child.stdin, child.stdout, child.stderr]);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    stderr += text;
  });
  // A write fails only when the child has gone, which `ended` reports.
  child.stdin.on("error", () => {});
  /** @type {Promise<string>} */
  const ended = new Promise((settle) => {
    child.on("error", (error) => settle(error.message));
    child.on("close", (code, signal) => settle(stderr.trim() || (signal ?? `exit code ${code}`)));
  });

  let waiting = 0;
  /**
   * @template T
   * @param {Promise<T>} promise
   */
  async function keepAlive(promise) {
    if (waiting++ === 0) for (const handle of [child, ...pipes]) handle.ref();
    try {
      return await promise;
    } finally {
      if (--waiting === 0) for (const handle of [child, ...pipes]) handle.unref();
    }
  }

  async function read() {
    const { done, value } = await lines.next();
    if (done) throw new ElwoodError("agent_exited", `The scripted model is not running: ${await ended}`);
    return JSON.parse(value);
  }

  return {
    greeting: keepAlive(read()),
    ask() {
      child.stdin.write("\n");
      return keepAlive(read());
    },
    stop() {
      child.stdin.end();
      return keepAlive(ended);
    },
  };
}
