"use strict";

const { addon } = require("./lib/binaries.js");
const { ElwoodError, elwoodError, typed } = require("./lib/error.js");
const { hookNames } = require("./lib/hook-names.js");
const { SessionPool } = require("./lib/pool.js");
const { ClaudeSession, CodexSession, ElwoodSession } = require("./lib/session.js");
const { textOf } = require("./lib/wire.js");

/**
 * Its code is loaded on first use, as history's is.
 * @param {"claude" | "codex"} agent
 * @param {"start" | "resume" | "startOrResume" | "listModels"} name
 */
const factory = (agent, name) => (/** @type {unknown} */ options) =>
  require("./lib/raw-session.js").factories(agent)[name](options);

/** @param {unknown} options */
function readHistory(options) {
  return require("./lib/history.js").readHistory(options);
}

/** @param {string} text */
function parseLoopCommand(text) {
  return JSON.parse(typed(() => addon().parseLoopCommand(textOf("text", text)))) ?? undefined;
}

// One assignment each, which is what lets `import` see the names.
exports.ElwoodSession = ElwoodSession;
exports.ClaudeSession = ClaudeSession;
exports.CodexSession = CodexSession;
exports.SessionPool = SessionPool;
exports.startClaude = factory("claude", "start");
exports.startCodex = factory("codex", "start");
exports.resumeClaude = factory("claude", "resume");
exports.resumeCodex = factory("codex", "resume");
exports.startOrResumeClaude = factory("claude", "startOrResume");
exports.startOrResumeCodex = factory("codex", "startOrResume");
exports.listClaudeModels = factory("claude", "listModels");
exports.listCodexModels = factory("codex", "listModels");
exports.readHistory = readHistory;
exports.parseLoopCommand = parseLoopCommand;
exports.ElwoodError = ElwoodError;
exports.elwoodError = elwoodError;
exports.claudeHookEventNames = hookNames.claude;
exports.codexHookEventNames = hookNames.codex;
