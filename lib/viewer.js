"use strict";
// A viewer of the terminal that may fall behind. It then skips ahead with one repaint, and nobody waits for it.

const { invalid } = require("./error.js");
const { optionsOf } = require("./wire.js");

/** @typedef {import("../index.js").TerminalFrame} Frame */

const BUFFERED_BYTES = 1024 * 1024;
/** What a frame counts as besides its data, so that resizes alone cannot pile up. */
const FRAME_BYTES = 64;

/**
 * @param {import("./connection.js").Connection} connection
 * @param {unknown} options
 * @returns {AsyncIterableIterator<Frame>}
 */
function attach(connection, options) {
  const { maxBufferedBytes = BUFFERED_BYTES, ...unknown } = optionsOf(options);
  for (const name of Object.keys(unknown)) throw invalid(name, "there is no such option");
  if (!Number.isSafeInteger(maxBufferedBytes) || maxBufferedBytes < 1) {
    throw invalid("maxBufferedBytes", "expected a positive whole number");
  }
  /** @type {{ data: string, cols: number, rows: number, reset: boolean }[]} */
  let frames = [];
  let bytes = 0;
  /** Nothing is kept for it. Its next frame is a repaint. */
  let behind = true;
  let ended = connection.ended;
  let size = { cols: 0, rows: 0 };
  /** @type {(() => void)[]} */
  let readers = [];
  const wake = () => {
    for (const reader of readers) reader();
    readers = [];
  };

  /** @param {string} data */
  function add(data) {
    if (behind) return;
    const last = frames.at(-1);
    const joins = last?.cols === size.cols && last.rows === size.rows;
    if (joins) last.data += data;
    else frames.push({ data, ...size, reset: false });
    bytes += Buffer.byteLength(data) + (joins ? 0 : FRAME_BYTES);
    // A reader who is waiting is not behind, however much comes at once.
    if (bytes > maxBufferedBytes && readers.length === 0) [frames, behind] = [[], true];
    wake();
  }

  /** @param {{ data: string }} event */
  const onData = ({ data }) => add(data);
  const subscriptions = [
    connection.listeners.add("terminal:data", onData),
    connection.listeners.add("terminal:exit", () => stop()),
    connection.onResize((resized) => {
      size = resized;
      add("");
    }),
  ];
  function stop() {
    ended = true;
    for (const unsubscribe of subscriptions) unsubscribe();
    wake();
  }

  return {
    [Symbol.asyncIterator]() {
      return this;
    },
    async next() {
      while (!behind && frames.length === 0 && !ended) await new Promise((resolve) => readers.push(() => resolve(0)));
      if (behind) {
        const data = connection.replayFor(onData);
        [size, bytes, behind] = [JSON.parse(connection.native.size()), 0, false];
        return { done: false, value: { data, ...size, reset: true } };
      }
      const value = frames.shift();
      if (!value) return /** @type {NonNullable<typeof this.return>} */ (this.return)();
      bytes -= Buffer.byteLength(value.data) + FRAME_BYTES;
      return { done: false, value };
    },
    async return() {
      [frames, behind] = [[], false];
      stop();
      return { done: true, value: undefined };
    },
  };
}

exports.attach = attach;
