// Builds the addon and both programs into npm/<platform>/. With --debug it is quicker, and they are slower.
import { execFileSync } from "node:child_process";
import { copyFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { platforms } from "../lib/binaries.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const profile = process.argv.includes("--debug") ? "dev" : "release";
const args = ["build", "--workspace", "--locked", "--profile", profile, "--message-format=json-render-diagnostics"];
const messages = execFileSync("cargo", args, { cwd: root, stdio: ["ignore", "pipe", "inherit"], maxBuffer: 1 << 28 });

for (const line of messages.toString().trim().split("\n")) {
  const { reason, target, executable, filenames } = JSON.parse(line);
  if (reason !== "compiler-artifact") continue;
  if (target.name === "elwood_node") install(filenames[0], "elwood.node");
  else if (executable) install(executable, target.name);
}

/**
 * Renames into place, since writing over a file that is running or loaded breaks whoever uses it.
 * @param {string} built
 * @param {string} name
 */
function install(built, name) {
  const path = join(root, "npm", platforms()[0], name);
  copyFileSync(built, `${path}.${process.pid}`);
  renameSync(`${path}.${process.pid}`, path);
}
