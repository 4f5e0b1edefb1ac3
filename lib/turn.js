"use strict";
// A turn as a promise or as a stream of events.

const { ElwoodError } = require("./error.js");
const { checkSignal, encodeImages, optionsOf, textOf } = require("./wire.js");

/** @typedef {import("../index.js").TurnEvent} TurnEvent */
/** @typedef {() => import("./connection.js").Connection} Connect */

const BACKLOG_EVENTS = 100_000;
const BACKLOG_CHARACTERS = 64 * 1024 * 1024;

/**
 * Takes the turn's place in line before it returns. With no `onEvent`, only the text is gathered.
 * @param {Connect} connect
 * @param {unknown} prompt
 * @param {unknown} options
 * @param {(event: TurnEvent) => void} [onEvent]
 * @returns {Promise<Omit<import("../index.js").TurnResult, "events">>}
 */
async function runTurn(connect, prompt, options, onEvent) {
  const { signal, images, ...rest } = optionsOf(options);
  checkSignal(signal);
  const request = { ...rest, prompt: textOf("prompt", prompt), images: encodeImages(images), textOnly: !onEvent };
  return connect().abortable("turn", request, signal, onEvent);
}

/**
 * @param {Connect} connect
 * @param {unknown} prompt
 * @param {unknown} options
 * @returns {AsyncGenerator<TurnEvent, void, undefined>}
 */
function streamTurn(connect, prompt, options) {
  /** @type {TurnEvent[]} */
  let unread = [];
  let characters = 0;
  /** @type {{ error?: unknown } | undefined} */
  let end;
  let wake = () => {};
  /** @param {NonNullable<typeof end>} how */
  const finish = (how) => {
    end ??= how;
    wake();
  };
  runTurn(connect, prompt, options, (event) => {
    if (end) return;
    unread.push(event);
    for (const field of Object.values(event)) characters += String(field).length;
    // One event alone is not a backlog, however large.
    if (unread.length > BACKLOG_EVENTS || (characters > BACKLOG_CHARACTERS && unread.length > 1)) {
      unread = [];
      finish({ error: new ElwoodError("wait_timeout", "Over 100,000 events or 64 MiB of the stream went unread.") });
    }
    wake();
  }).then(
    () => finish({}),
    (error) => finish({ error }),
  );

  return (async function* () {
    try {
      while (unread.length > 0 || !end) {
        if (unread.length === 0) await new Promise((resolve) => (wake = () => resolve(undefined)));
        const events = unread;
        [unread, characters] = [[], 0];
        yield* events;
      }
      if ("error" in end) throw end.error;
    } finally {
      // Leaving early stops the gathering, not the turn.
      finish({});
    }
  })();
}

exports.runTurn = runTurn;
exports.streamTurn = streamTurn;
