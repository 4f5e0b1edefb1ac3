// Times several ways of doing one job, in turn, so that they all meet the same machine.
import { readFileSync } from "node:fs";

/**
 * `most` is the largest ratio of Elwood's figure to the baseline's that meets the goal.
 * @typedef {{ work: string, baseline: number, elwood: number, unit?: string, most?: number }} Comparison
 */
/** @typedef {Record<string, number>} Sample */

/** The CPU time of this process, or of its JavaScript thread alone, which only Linux tells. In milliseconds. */
export const cpu = {
  process: () => Object.values(process.cpuUsage()).reduce((user, system) => user + system) / 1000,
  thread: () =>
    process.platform === "linux"
      ? Number.parseInt(readFileSync("/proc/thread-self/schedstat", "utf8"), 10) / 1e6
      : Number.NaN,
};

/**
 * Work that resolves to `false` was too quick to be timed, and counts as the quickest.
 * @param {() => unknown} work
 */
export async function elapsed(work) {
  const start = performance.now();
  return (await work()) === false ? 0 : performance.now() - start;
}

/** @param {number[]} samples */
export function median(samples) {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1];
}

/**
 * Gives the median of each field of each side's samples.
 * @param {number} rounds
 * @param {((round: number) => Promise<Sample>)[]} sides Each gives one sample.
 * @param {number} [warmUps] Rounds ahead of the others, which are not counted.
 * @returns {Promise<Sample[]>}
 */
export async function fieldMedians(rounds, sides, warmUps = 1) {
  const samples = sides.map(() => /** @type {Sample[]} */ ([]));
  for (let round = 0; round < warmUps + rounds; round++) {
    for (let step = 0; step < sides.length; step++) {
      const side = (round + step) % sides.length;
      const sample = await sides[side](round);
      if (round >= warmUps) samples[side].push(sample);
    }
  }
  /** @type {(side: Sample[], field: string) => [string, number]} */
  const entry = (side, field) => [field, median(side.map((sample) => sample[field]))];
  return samples.map((side) => Object.fromEntries(Object.keys(side[0]).map((field) => entry(side, field))));
}

/**
 * The same, for samples that are one number.
 * @param {number} rounds
 * @param {((round: number) => Promise<number>)[]} sides
 */
export async function medians(rounds, sides) {
  const wrapped = sides.map((side) => async (/** @type {number} */ round) => ({ value: await side(round) }));
  return (await fieldMedians(rounds, wrapped)).map(({ value }) => value);
}
