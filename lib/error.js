"use strict";

class ElwoodError extends Error {
  /**
   * @param {import("../index.js").ElwoodErrorName} code
   * @param {string} message
   * @param {Readonly<Record<string, unknown>>} [details]
   */
  constructor(code, message, details = {}) {
    super(message);
    this.name = "ElwoodError";
    this.code = code;
    this.details = details;
  }
}

/** @param {ConstructorParameters<typeof ElwoodError>} parts */
function elwoodError(...parts) {
  return new ElwoodError(...parts);
}

/**
 * @param {string} option
 * @param {string} problem
 */
function invalid(option, problem) {
  return new ElwoodError("invalid_argument", `Invalid ${option}: ${problem}`, { option });
}

/** @param {string} json An error of the core's. */
function fromJson(json) {
  const { code, message, details } = JSON.parse(json);
  if (typeof details.errno === "number") details.errno = require("node:util").getSystemErrorName(-details.errno);
  return new ElwoodError(code, message, details);
}

/**
 * Runs `work`, which calls the addon, and makes whatever it throws an `ElwoodError`.
 * @template T
 * @param {() => T} work
 * @returns {T}
 */
function typed(work) {
  try {
    return work();
  } catch (error) {
    throw typedError(error);
  }
}

/** @param {unknown} error What the addon threw, or rejected with. */
function typedError(error) {
  if (error instanceof ElwoodError) return error;
  const message = describe(error);
  return message.startsWith('{"code"') ? fromJson(message) : new ElwoodError("internal_error", message);
}

/** @param {unknown} thrown Anything at all, even a value with no way to become a string. */
function describe(thrown) {
  try {
    return String(thrown instanceof Error ? thrown.message : thrown).replace(/\p{Surrogate}/gu, "\ufffd");
  } catch {
    return "an unprintable value was thrown";
  }
}

exports.ElwoodError = ElwoodError;
exports.elwoodError = elwoodError;
exports.invalid = invalid;
exports.fromJson = fromJson;
exports.typed = typed;
exports.typedError = typedError;
exports.describe = describe;
