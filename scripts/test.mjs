// Runs the JavaScript tests: all of them, those in __test__/long with --long, or the files that are named.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PATH, root } from "./agents.mjs";

const args = process.argv.slice(2);
const long = args.includes("--long");
const folder = join(root, "__test__", long ? "long" : "");
const named = args.filter((arg) => !arg.startsWith("--"));
const all = readdirSync(folder).filter((name) => name.endsWith(".test.mjs"));
const flags = args.filter((arg) => arg.startsWith("--test"));

// The tests get a home of their own and none of the caller's variables, so that nothing can reach an account.
const HOME = realpathSync(mkdtempSync(join(tmpdir(), "elwood-tests-")));
const { status } = spawnSync(
  process.execPath,
  ["--test", "--test-reporter=spec", `--test-concurrency=${long ? 1 : 2}`, ...flags].concat(
    named.length > 0 ? named : all.map((name) => join(folder, name)),
  ),
  { stdio: "inherit", env: { PATH, HOME, LANG: "C.UTF-8", SHELL: "/bin/sh" } },
);
rmSync(HOME, { recursive: true, force: true });
process.exitCode = status ?? 1;
