// Compiles programs against the declarations, installed as a user would have them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { before, test } from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const require = createRequire(import.meta.url);
const read = (path) => fs.readFileSync(join(root, path), "utf8");

/** Returns tsc's errors for `files`, one string each, in a project that has only Elwood and `packages`. */
function compile(files, packages, options) {
  const project = fs.mkdtempSync(join(tmpdir(), "elwood-types-"));
  try {
    for (const path of ["package.json", "index.d.ts", "testing.d.ts", "types"]) {
      fs.cpSync(join(root, path), join(project, "node_modules/elwood", path), { recursive: true });
    }
    for (const name of packages) fs.symlinkSync(join(root, "node_modules", name), join(project, "node_modules", name));
    const compilerOptions = { strict: true, module: "nodenext", target: "es2022", lib: ["es2022"], ...options };
    const all = {
      ...files,
      "tsconfig.json": JSON.stringify({ compilerOptions, files: Object.keys(files) }),
      "esm/package.json": '{ "type": "module" }',
      "cjs/package.json": '{ "type": "commonjs" }',
    };
    for (const [path, text] of Object.entries(all)) {
      fs.mkdirSync(dirname(join(project, path)), { recursive: true });
      fs.writeFileSync(join(project, path), text);
    }
    const tsc = [join(root, "node_modules/typescript/bin/tsc"), "--noEmit", "--pretty", "false"];
    const { status, stdout, stderr } = spawnSync(process.execPath, tsc, { cwd: project, encoding: "utf8" });
    assert.ok(status === 0 || stdout.includes("error TS"), `tsc did not run: ${stdout}${stderr}`);
    return stdout.split(/\n(?! )/).filter(Boolean);
  } finally {
    fs.rmSync(project, { recursive: true });
  }
}

/** The fixtures, each as an ES module and as CommonJS. */
function fixtures(peers) {
  const names = ["expect.ts", "sessions.ts", "hooks.ts", "dialogs.ts", "embedding.ts", peers];
  const copies = (name) => ["esm", "cjs"].map((format) => [`${format}/${name}`, read(`__test__/types/${name}`)]);
  return Object.fromEntries(names.flatMap(copies));
}

/** Each TypeScript block of the docs, padded so that its line numbers are the page's. */
function snippets() {
  const pages = ["README.md", ...fs.readdirSync(join(root, "docs")).map((name) => `docs/${name}`)];
  const files = {};
  for (const page of pages.filter((page) => page.endsWith(".md") && fs.existsSync(join(root, page)))) {
    const text = read(page);
    for (const block of text.matchAll(/^ *```(?:ts|typescript)\b.*\n([\s\S]*?)^ *```/gm)) {
      const line = text.slice(0, block.index).split("\n").length;
      files[`pages/${page}.${line}.mts`] = `${"\n".repeat(line)}${block[1]}`;
    }
  }
  return files;
}

/** A program that compiles only if each declared set of names is the one found at run time. */
function names() {
  const elwood = require("../index.js");
  const sets = {
    'keyof typeof import("elwood")': Object.keys(elwood),
    'keyof typeof import("elwood/testing")': Object.keys(require("../testing.js")),
    'import("elwood").ClaudeHookEventName': elwood.claudeHookEventNames,
    'import("elwood").CodexHookEventName': elwood.codexHookEventNames,
  };
  const lines = Object.entries(sets).map(
    ([declared, found]) => `({ ${found.map((name) => `${name}: 0`)} }) satisfies Record<${declared}, 0>;`,
  );
  return { "names.cts": lines.join("\n") };
}

const errors = { pages: [], names: [], other: [] };
const assertNone = (found) => assert.ok(found.length === 0, `\n${found.join("\n")}`);

before(() => {
  const files = { ...fixtures("with-peers.ts"), ...snippets(), ...names() };
  for (const error of compile(files, ["@types", "@xterm"], { types: ["node"] })) {
    const group = /^(pages|names)\b/.exec(error)?.[1] ?? "other";
    errors[group].push(error.replace(/^pages\/(.+)\.\d+\.mts\((\d+),\d+\)/, "$1:$2"));
  }
});

test("right uses compile and wrong ones do not, from import and from require", () => assertNone(errors.other));

test("every TypeScript block in the README and docs compiles", () => assertNone(errors.pages));

test("the declared exports and hook names are those found at run time", () => assertNone(errors.names));

test("the declarations need neither @xterm/headless nor the types of Node or the DOM", () => {
  const options = { types: [], exactOptionalPropertyTypes: true, noUncheckedIndexedAccess: true };
  assertNone(compile(fixtures("without-peers.ts"), [], options));
});
