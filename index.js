"use strict";

const { addon } = require("./lib/binaries.js");
const { ElwoodError, elwoodError, typed } = require("./lib/error.js");
const { hookNames } = require("./lib/hook-names.js");
const { SessionPool } = require("./lib/pool.js");
const { factories } = require("./lib/raw-session.js");
const { ClaudeSession, CodexSession, ElwoodSession } = require("./lib/session.js");
const { textOf } = require("./lib/wire.js");

const claude = factories("claude");
const codex = factories("codex");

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
exports.startClaude = claude.start;
exports.startCodex = codex.start;
exports.resumeClaude = claude.resume;
exports.resumeCodex = codex.resume;
exports.startOrResumeClaude = claude.startOrResume;
exports.startOrResumeCodex = codex.startOrResume;
exports.listClaudeModels = claude.listModels;
exports.listCodexModels = codex.listModels;
exports.readHistory = readHistory;
exports.parseLoopCommand = parseLoopCommand;
exports.ElwoodError = ElwoodError;
exports.elwoodError = elwoodError;
exports.claudeHookEventNames = hookNames.claude;
exports.codexHookEventNames = hookNames.codex;
