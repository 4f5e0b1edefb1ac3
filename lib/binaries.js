"use strict";
// Finds the addon and the two programs that were built for this platform.

const { existsSync } = require("node:fs");
const { createRequire } = require("node:module");
const { dirname, join } = require("node:path");
const { ElwoodError } = require("./error.js");

const ADDON = "elwood.node";
// A bundler must leave these look-ups to run time.
const requireHere = createRequire(__filename);

/** The names of the builds that could run here, best first. */
function platforms() {
  const { platform, arch } = process;
  if (platform !== "linux") return [`${platform}-${arch}`];
  const musl = existsSync(`/lib/ld-musl-${arch === "x64" ? "x86_64" : "aarch64"}.so.1`);
  const glibc = existsSync(arch === "x64" ? "/lib64/ld-linux-x86-64.so.2" : "/lib/ld-linux-aarch64.so.1");
  return (musl && !glibc ? ["musl", "gnu"] : ["gnu", "musl"]).map((libc) => `linux-${arch}-${libc}`);
}

/** @type {string | undefined} */
let found;

/** The folder of a build from source, or else of the platform's package. */
function folder() {
  const names = platforms();
  const candidates = names.flatMap((name) => [`../npm/${name}`, `elwood/npm/${name}`, `elwood-${name}`]);
  for (const candidate of found ? [] : candidates) {
    try {
      found ??= dirname(requireHere.resolve(`${candidate}/${ADDON}`));
    } catch {
      // Not this one.
    }
  }
  if (found) return found;
  const message = ["linux", "darwin"].includes(process.platform)
    ? `Elwood has no build for ${names[0]} here. Install elwood-${names[0]}, or run \`npm run build\` in a checkout.`
    : `Elwood runs on Linux and macOS, not on ${process.platform}.`;
  throw new ElwoodError("unsupported_platform", message, { platform: process.platform, arch: process.arch });
}

/** @param {"elwood" | "elwood-helper"} name */
function binaryPath(name) {
  // A program cannot be run from inside Electron's archive.
  return join(folder(), name).replace(/\.asar(?=\/)/, ".asar.unpacked");
}

/** @returns {import("./native.js").Addon} */
function addon() {
  return requireHere(join(folder(), ADDON));
}

exports.addon = addon;
exports.binaryPath = binaryPath;
exports.platforms = platforms;
