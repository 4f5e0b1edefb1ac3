// Measures Elwood beside its baselines, and prints Markdown tables. Arguments name the parts to run; with none, all
// run. Once every comparison has run, the chart in the manual is drawn anew.
import { writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { command, root } from "../scripts/agents.mjs";
import { output } from "./agents.mjs";
import { chart } from "./chart.mjs";
import { listing, longSession, profile, sizes, transcripts } from "./growth.mjs";
import { hooks } from "./hooks.mjs";
import { elapsed, medians } from "./measure.mjs";
import { bare, scratch } from "./scratch.mjs";
import { floods, latencies, recordings } from "./terminal.mjs";
import { decision, oneShot, pooled, warm } from "./turns.mjs";

// The key that seals records goes here, and not into the home of whoever runs this.
process.env.XDG_STATE_HOME = join(scratch, "state");

async function help() {
  /** @type {(program: string, ...args: string[]) => () => Promise<number>} */
  const time =
    (program, ...args) =>
    () =>
      elapsed(() => output(program, args, { env: bare }));
  const [baseline, elwood] = await medians(41, [time(process.execPath, "-e", ""), time(command, "--help")]);
  return [{ work: "`elwood --help` against an empty Node", baseline, elwood }];
}

async function idle() {
  if (process.platform !== "linux") return [];
  const printed = await output(process.execPath, ["--expose-gc", join(root, "bench/idle.mjs")], { env: bare });
  return Object.entries(JSON.parse(printed));
}

const COMPARISONS = { warm, oneShot, pooled, decision, hooks, help, latencies, recordings, floods };
const GROWTH = { sizes, transcripts, listing, profile, longSession };
const [named, known] = [process.argv.slice(2), Object.keys({ ...COMPARISONS, idle, ...GROWTH })];
if (!named.every((name) => known.includes(name))) throw new Error(`The parts are ${known.join(", ")}.`);

const isChosen = (/** @type {string} */ name) => named.length === 0 || named.includes(name);
/** @param {number | undefined} value */
const figure = (value) =>
  value === undefined ? "" : value >= 100 ? value.toFixed(0) : value.toPrecision(value >= 1 ? 3 : 2);

/**
 * @template Row
 * @param {Record<string, () => Promise<Row[]>>} parts
 * @param {string[]} head
 * @param {(row: Row) => string[]} cells
 */
async function table(parts, head, cells) {
  const print = (/** @type {string[]} */ cells) => console.log(`| ${cells.join(" | ")} |`);
  const chosen = Object.keys(parts).filter(isChosen);
  const rows = [];
  if (chosen.length > 0) console.log();
  for (const line of chosen.length > 0 ? [head, head.map((_, column) => (column ? "--:" : "---"))] : []) print(line);
  for (const name of chosen) {
    for (const row of await parts[name]()) {
      print(cells(row));
      rows.push(row);
    }
  }
  return rows;
}

/** @param {import("./measure.mjs").Comparison} row */
function compared({ work, baseline, elwood, most }) {
  const ratio = elwood / baseline;
  const goal = most && most < 0.4 ? `1/${Math.round(1 / most)}` : figure(most);
  const shown = ratio < 0.35 ? `1/${(1 / ratio).toPrecision(ratio < 0.1 ? 3 : 2)}` : ratio.toFixed(2);
  return [work, figure(baseline), figure(elwood), most && !(ratio <= most) ? `**${shown}**` : shown, goal];
}

console.log(`${cpus()[0].model}, ${availableParallelism()} cores, ${process.platform}, Node ${process.version}`);
const comparisons = await table(COMPARISONS, ["Work", "Baseline, ms", "Elwood, ms", "Ratio", "Goal"], compared);
if (Object.keys(COMPARISONS).every(isChosen)) writeFileSync(join(root, "docs/performance.svg"), chart(comparisons));
await table({ idle }, ["100 idle sessions", ""], ([name, value]) => [
  name,
  Number.isInteger(value) ? `${value}` : figure(value),
]);
await table(GROWTH, ["Work", "Small, ms", "Large, ms", "Elwood's CPU, small", "Large"], ({ work, small, large }) => [
  work,
  ...[small.ms, large.ms, small.host, large.host].map(figure),
]);
