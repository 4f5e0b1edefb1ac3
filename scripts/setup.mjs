// Installs whatever is missing or out of date: the development tools, the pinned agent CLIs, and with --bench the
// benchmark's baseline.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const packages = [".", "__test__/agents", ...(process.argv.includes("--bench") ? ["bench"] : [])];

for (const cwd of packages.map((folder) => join(root, folder))) {
  const lock = readFileSync(join(cwd, "package-lock.json"), "utf8");
  const installed = join(cwd, "node_modules", ".installed-lock");
  if (existsSync(installed) && readFileSync(installed, "utf8") === lock) continue;
  // Claude Code and node-pty put their programs in place with install scripts. The root has nothing to run.
  const scripts = `--ignore-scripts=${cwd === join(root, ".")}`;
  const optional = cwd === join(root, "bench") ? "--omit=optional" : "--include=optional";
  execFileSync("npm", ["ci", "--include=dev", optional, scripts], { cwd, stdio: "inherit" });
  writeFileSync(installed, lock);
}
