// A folder for a measurement, and programs that stand in for an agent where a real one cannot be made to do the work.
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const scratch = realpathSync(mkdtempSync(join(tmpdir(), "elwood-bench-")));
export const bare = { PATH: process.env.PATH, HOME: scratch };
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** @type {(name: string, content: string) => string} */
export function file(name, content) {
  writeFileSync(join(scratch, name), content, { mode: 0o700 });
  return join(scratch, name);
}

/** @param {string} body A shell script, which runs on a raw terminal. */
export const standIn = (body) =>
  file("agent", `#!/bin/bash\n[ "$1" = --version ] && exec echo 9.0.0\nstty raw -echo\n${body}\n`);
