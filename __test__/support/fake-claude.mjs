#!/usr/bin/env node
// Just enough of Claude Code for what the real one cannot be made to do: a very late transcript, and a sign-in that
// succeeds. Every key that it gets is added to the file "keys".
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

if (process.argv.includes("--version")) {
  console.log("2.1.358 (Claude Code)");
  process.exit();
}
const { hooks } = JSON.parse(readFileSync(process.argv[process.argv.indexOf("--settings") + 1], "utf8"));
const { LOGIN_URL = "https://claude.ai/oauth/authorize?state=1", FOOTER = "", ABOVE = "" } = process.env;
const transcript = resolve("transcript.jsonl");
const rule = "─".repeat(80);
const print = (text) => process.stdout.write(text);
const report = (state) => print(`\x1b]7501;state=${state}\x07`);
const draw = (lines, row, col) =>
  print(`\x1b[?2026h\x1b[H\x1b[2J${[ABOVE, ...lines].join("\r\n")}\x1b[${row};${col}H\x1b[?2026l`);

function hook(name, fields) {
  const [{ command, args }] = hooks[name][0].hooks;
  const input = JSON.stringify({ session_id: "fake", transcript_path: transcript, hook_event_name: name, ...fields });
  spawnSync(command, args, { input });
}

async function turn(prompt) {
  const [prompt_id, text] = [randomUUID(), `Late: ${prompt}`];
  report("working");
  hook("UserPromptSubmit", { prompt_id, prompt });
  appendFileSync(
    transcript,
    `${JSON.stringify({ type: "user", promptId: prompt_id, message: { content: prompt } })}\n`,
  );
  hook("Stop", { prompt_id, last_assistant_message: text });
  report("done");
  const line = `${JSON.stringify({ type: "assistant", message: { content: [{ type: "text", text }] } })}\n`;
  for (const half of [line.slice(0, 30), line.slice(30)]) {
    await sleep(250);
    appendFileSync(transcript, half);
  }
}

let draft = "";
const screens = {
  composer: {
    show: () => draw([rule, `❯ ${draft}`, rule, `  ${FOOTER}`], 3, 3 + draft.length),
    enter: (text) => (text === "/login" ? "method" : turn(text).then(() => "composer")),
  },
  method: {
    show: () => draw([rule, "  Select login method:", "", "  ❯ 1. Claude account"], 5, 3),
    enter: () => "code",
  },
  code: {
    show: () => draw([rule, LOGIN_URL, "  Paste code here if prompted", `  > ${draft}`], 5, 5 + draft.length),
    enter: (code) => (code === "right#code" ? "success" : "refused"),
  },
  success: { show: () => draw([rule, "  Login successful. Press Enter to continue…"], 4, 1), enter: () => "composer" },
  refused: { show: () => draw([rule, "  OAuth error: Invalid code"], 4, 1), enter: () => "refused" },
};
let screen = screens.composer;

process.stdin.setRawMode(true).setEncoding("utf8");
print("\x1b[?2004h");
hook("SessionStart", { source: "startup" });
screen.show();
report("idle");
for await (const keys of process.stdin) {
  appendFileSync("keys", keys);
  if (keys.includes("\x1b[27u")) [screen, draft] = [screens.composer, ""];
  draft += keys.split("\x1b[200~")[1]?.split("\x1b[201~")[0] ?? "";
  if (keys.endsWith("\r") && (draft || screen !== screens.composer)) {
    const text = draft.trim();
    draft = "";
    screen = screens[await screen.enter(text)];
  }
  screen.show();
}
