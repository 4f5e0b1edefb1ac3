"use strict";

const { addon } = require("./binaries.js");
const { typed, typedError } = require("./error.js");
const { optionsOf, textOf, toJson } = require("./wire.js");

/** @param {unknown} options */
async function readHistory(options) {
  const query = { ...optionsOf(options) };
  const elwoodSessionId = textOf("elwoodSessionId", query.elwoodSessionId);
  const reading = typed(() =>
    addon().readHistory(toJson("options", query), process.cwd(), JSON.stringify(process.env)),
  );
  const page = await reading.catch((error) => Promise.reject(typedError(error)));
  return JSON.parse(page).map((/** @type {object} */ activity) => ({ elwoodSessionId, ...activity }));
}

exports.readHistory = readHistory;
