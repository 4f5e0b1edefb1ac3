import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, test as nodeTest } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ElwoodError, ElwoodSession } from "elwood";
import { startScriptedModel } from "elwood/testing";
import { agents, command, PATH } from "../../scripts/agents.mjs";

export { agents, assert, PATH };

/** `node:test`, with a bound on a hang, and `t.defer` for clean-up in reverse order. */
export function test(name, body, timeout = 90_000) {
  nodeTest(name, { timeout }, async (t) => {
    const deferred = [];
    t.defer = (work) => deferred.unshift(work);
    t.after(async () => {
      for (const work of deferred) await work();
    });
    await body(t);
    t.succeeded = true;
  });
}

/** Describes a suite for each real CLI, with its status reports and with them hidden as on an older version. */
export function forEachAgent(suite, { hidden = true, only = agents } = {}) {
  for (const agent of only) {
    for (const reports of hidden ? [true, false] : [true]) {
      const open = (t, options, modelOptions) => openSession(t, agent, reports, options, modelOptions);
      describe(reports ? agent : `${agent}, status reports hidden`, () => suite({ agent, open, reports }));
    }
  }
}

/** The posture under which each agent asks before a risky command, and the prompt that makes it ask. */
export const asking = {
  claude: { permissionMode: "default" },
  codex: { sandbox: "read-only", approvalPolicy: "on-request" },
};
export const permissive = {
  claude: { permissionMode: "dontAsk", allowedTools: ["Bash"] },
  codex: { sandbox: "danger-full-access", approvalPolicy: "never" },
};

export async function scripted(t, options) {
  const model = await startScriptedModel({ ...options, env: { PATH, ...options?.env } });
  t.defer(() => model.close());
  return model;
}

async function openSession(t, agent, reports, { env, ...given } = {}, modelOptions = {}) {
  const model = await scripted(t, { ...modelOptions, env: { ...env, ELWOOD_STATUS_REPORTS: reports ? "on" : "off" } });
  const options = { agent, ...model.options, ...permissive[agent], ...given };
  const session = new ElwoodSession(options);
  t.defer(() => session.close());
  t.defer(() => {
    if (t.succeeded) return;
    const lines = session.session?.terminal.snapshot().lines.filter(Boolean) ?? [];
    console.log([`The screen when "${t.name}" failed, ${session.status}:`, ...lines].join("\n"));
  });
  return {
    session,
    model,
    options,
    path: (name) => join(model.cwd, name),
    exists: (name) => existsSync(join(model.cwd, name)),
    prompts: async () => (await model.requests()).filter(({ kind }) => kind === "turn").map(({ prompt }) => prompt),
  };
}

export function scratch(t) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "elwood-test-")));
  t.defer(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Writes a shell script that stands in for an agent, for what no real CLI can be made to do. */
export function fakeProgram(t, body, version = "2.1.358") {
  const path = join(scratch(t), "agent");
  writeFileSync(path, `#!/bin/sh\nif [ "$1" = --version ]; then echo "${version}"; exit; fi\n${body}\n`);
  chmodSync(path, 0o755);
  return path;
}

export function collect(session, name, pick = (event) => event) {
  const seen = [];
  session.on(name, (event) => void seen.push(pick(event)));
  return seen;
}

export async function failure(promise, code) {
  const error = await promise.then(
    (value) => assert.fail(`expected ${code}, but got ${JSON.stringify(value)}`),
    (error) => error,
  );
  assert.ok(error instanceof ElwoodError, `expected an ElwoodError, but got ${error?.stack}`);
  assert.equal(error.code, code, error.message);
  return error;
}

/** Waits for something that sends no event. The test's own bound ends a wait that is in vain. */
export async function until(condition) {
  for (const end = Date.now() + 30_000; !(await condition()); await sleep(10)) {
    assert.ok(Date.now() < end, `never came true: ${condition}`);
  }
}

export const ready = (session) => session.waitForStatus((status) => status === "ready");
export const blocked = (session) => session.waitForStatus((status) => status === "blocked");
export const shows = (session, text) => until(() => session.session?.terminal.snapshot().text.includes(text));
export const digest = (text) => `${createHash("sha256").update(text).digest("hex")} ${Buffer.byteLength(text)}`;
export const gitInit = (cwd) => execFileSync("git", ["init", "--quiet"], { cwd });

/** A shell command that runs until the file "go" is in its folder. */
export const GATED = "until [ -e go ]; do sleep 0.05; done";

/** Whether a process's command line holds `marker`. It works for those in a sandbox's own namespace too. */
export function isRunning(marker) {
  return execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" }).includes(marker);
}

/** Runs the package's command with nothing of this process's environment. */
export function elwood(args, { input = "", program = command, env, ...options } = {}) {
  const child = spawn(program, args, { env: { PATH, HOME: process.env.HOME, SHELL: "/bin/sh", ...env }, ...options });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  child.stdin.on("error", () => {}).end(input);
  const done = new Promise((resolve) => child.on("close", (status) => resolve({ status, ...output })));
  return Object.assign(done, { child, output });
}
