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

/** The folder of a build from source, or else of the platform's package. */
function findFolder() {
  const names = platforms();
  for (const name of names) {
    const built = join(__dirname, "../npm", name);
    if (existsSync(join(built, ADDON))) return built;
    for (const candidate of [`elwood/npm/${name}`, `elwood-${name}`]) {
      try {
        return dirname(requireHere.resolve(`${candidate}/${ADDON}`));
      } catch {
        // Not this one.
      }
    }
  }
  const message = ["linux", "darwin"].includes(process.platform)
    ? `Elwood has no build for ${names[0]} here. Install elwood-${names[0]}, or run \`npm run build\` in a checkout.`
    : `Elwood runs on Linux and macOS, not on ${process.platform}.`;
  throw new ElwoodError("unsupported_platform", message, { platform: process.platform, arch: process.arch });
}

/** @type {string | undefined} */
let folder;
/** @type {import("./native.js").Addon | undefined} */
let loaded;

/** @param {"elwood" | "elwood-helper"} name */
function binaryPath(name) {
  folder ??= findFolder();
  // A program cannot be run from inside Electron's archive.
  return `${folder}/${name}`.replace(/\.asar(?=\/)/, ".asar.unpacked");
}

function addon() {
  folder ??= findFolder();
  loaded ??= /** @type {import("./native.js").Addon} */ (requireHere(join(folder, ADDON)));
  return loaded;
}

exports.addon = addon;
exports.binaryPath = binaryPath;
exports.platforms = platforms;
