"use strict";
// Turns what callers pass into the JSON that the core reads, with nothing lost on the way.

const { ElwoodError, describe, invalid } = require("./error.js");
const { isRecord } = require("./listeners.js");

const MOST_IMAGES = 16;
const IMAGE_BYTES = 25 * 1024 * 1024;

/**
 * JSON would turn some values into `null` or drop them, and the core would take that for "not given".
 * @param {string} what
 * @param {unknown} value
 */
function toJson(what, value) {
  try {
    return JSON.stringify(value, (key, member) => {
      if (typeof member === "number" && !Number.isFinite(member))
        throw invalid(key, `${member} is not a usable number`);
      if (["function", "symbol", "bigint"].includes(typeof member))
        throw invalid(key || what, `got a ${typeof member}`);
      return member;
    });
  } catch (error) {
    throw error instanceof ElwoodError ? error : invalid(what, describe(error));
  }
}

/**
 * @param {unknown} options
 * @returns {Record<string, any>}
 */
function optionsOf(options = {}) {
  if (!isRecord(options)) throw invalid("options", "expected an object");
  return options;
}

/**
 * Copies each image's bytes now, so that the caller may reuse the buffer.
 * @param {unknown} images
 */
function encodeImages(images = []) {
  /** @param {string} problem */
  const refuse = (problem) => new ElwoodError("invalid_image", `Invalid images: ${problem}.`);
  if (!Array.isArray(images) || images.length > MOST_IMAGES) throw refuse(`expected a list of at most ${MOST_IMAGES}`);
  return Array.from(images, (image, index) => {
    const keys = isRecord(image) ? Object.keys(image).sort().join() : "";
    if (keys === "path" && typeof image.path === "string") return { path: image.path };
    if (keys !== "data,format" || !ArrayBuffer.isView(image.data) || typeof image.format !== "string") {
      throw refuse(`images[${index}] is neither { path } nor { data, format }`);
    }
    const { buffer, byteOffset, byteLength } = image.data;
    if (byteLength > IMAGE_BYTES) throw refuse(`images[${index}] is over 25 MiB`);
    return { data: Buffer.from(buffer, byteOffset, byteLength).toString("base64"), format: image.format };
  });
}

/**
 * @param {string} name
 * @param {unknown} text
 */
function textOf(name, text) {
  if (typeof text !== "string")
    throw invalid(name, `expected a string, but got ${text === null ? "null" : typeof text}`);
  return text;
}

/**
 * @param {string} name
 * @param {unknown} data
 */
function bytesOf(name, data) {
  if (typeof data === "string") return Buffer.from(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  throw invalid(name, "expected a string or a Uint8Array");
}

/**
 * A function stays in JavaScript, and a RegExp becomes a pattern with its flags inline.
 * @param {any} decider
 */
function encodeDecider(decider) {
  if (typeof decider === "function") return { type: "function" };
  if (decider?.type === "function") throw invalid("decider", "pass the function itself");
  if (!Array.isArray(decider?.denyPatterns)) return decider;
  /** @param {unknown} pattern */
  const encode = (pattern) =>
    pattern instanceof RegExp ? pattern.flags.replace(/[^ims]/g, "").replace(/.+/, "(?$&)") + pattern.source : pattern;
  return { ...decider, denyPatterns: decider.denyPatterns.map(encode) };
}

/** @param {any} signal */
function checkSignal(signal) {
  if (signal !== undefined && typeof signal?.throwIfAborted !== "function") {
    throw invalid("signal", "expected an AbortSignal");
  }
  signal?.throwIfAborted();
}

exports.checkSignal = checkSignal;
exports.encodeDecider = encodeDecider;
exports.bytesOf = bytesOf;
exports.encodeImages = encodeImages;
exports.optionsOf = optionsOf;
exports.textOf = textOf;
exports.toJson = toJson;
