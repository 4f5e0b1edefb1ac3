// Where the pinned agent CLIs and the package's own command are, for the tests, the demo and the benchmark.
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const command = join(root, "bin", "elwood");
/** @type {("claude" | "codex")[]} */
export const agents = ["claude", "codex"];

const pinned = process.env.ELWOOD_TEST_AGENTS ?? join(root, "__test__", "agents");
/** A `PATH` that finds the pinned CLIs first. */
export const PATH = [join(pinned, "node_modules", ".bin"), process.env.PATH].join(delimiter);
