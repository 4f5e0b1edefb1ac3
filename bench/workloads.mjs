// Terminal output to feed a pipeline with: floods that are the same on every run, and recordings of the real CLIs.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../scripts/agents.mjs";

export const SIZE = { cols: 189, rows: 48 };
const FLOOD_BYTES = 8 << 20;
const WORDS = "the agent reads src/main.rs and runs cargo test before editing 42 files".split(" ");
const WIDE = ["日本語", "端末", "한국어", "中文字符", "🚀", "✅", "👍🏽", "e\u0301", "──", "text"];
/** Bracketed paste, which tells Elwood that a TUI is up, so that it reads the screen as it does a real agent's. */
const INTERACTIVE = "\x1b[?2004h";

/** @param {"plain" | "redraw" | "CJK"} kind */
export function flood(kind) {
  let seed = 1;
  /** @param {number} bound */
  const random = (bound) => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed % bound;
  };
  /** @type {(words: string[], length: number) => string} */
  const text = (words, length) => {
    let line = "";
    while (line.length < length) line += `${words[random(words.length)]} `;
    return line;
  };
  const colour = () =>
    random(2)
      ? `\x1b[38;2;${random(256)};${random(256)};${random(256)}m`
      : `\x1b[${1 + random(2)};38;5;${random(256)}m`;
  const spans = () => Array.from({ length: 6 }, () => `${colour()}${text(WORDS, 16)}\x1b[0m`).join("");
  const rows = () => Array.from({ length: SIZE.rows }, (_, row) => `\x1b[${row + 1};1H\x1b[2K│ ${spans()}`).join("");
  const next = {
    plain: () => `${text(WORDS, 20 + random(140))}\r\n`,
    redraw: () => `\x1b[?2026h${rows()}\x1b[?2026l`,
    CJK: () => `${text(WIDE, 20 + random(60))}\r\n`,
  }[kind];
  const parts = [INTERACTIVE];
  for (let size = 0; size < FLOOD_BYTES; size += Buffer.byteLength(parts[parts.length - 1])) parts.push(next());
  return parts.join("");
}

/**
 * @param {string} name
 * @returns {{ ms: number, data: string }[]}
 */
export function recording(name) {
  const lines = readFileSync(join(root, "crates/core/recordings", `${name}.cast`), "utf8")
    .trim()
    .split("\n")
    .slice(1);
  const events = lines.map((line) => JSON.parse(line)).filter(([, kind]) => kind === "o");
  return events.map(([seconds, , data]) => ({ ms: seconds * 1000, data }));
}
