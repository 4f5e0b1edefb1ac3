// Times several ways of doing one job, in turn, so that they all meet the same machine.

/**
 * Work that resolves to `false` gives no sample.
 * @param {() => Promise<unknown>} work
 */
export async function elapsed(work) {
  const start = performance.now();
  return (await work()) === false ? Number.NaN : performance.now() - start;
}

/**
 * Gives the median of each side's samples. The first round is a warm-up, and is not counted.
 * @param {number} rounds
 * @param {((round: number) => Promise<number>)[]} sides Each gives one sample.
 */
export async function medians(rounds, sides) {
  const samples = sides.map(() => /** @type {number[]} */ ([]));
  for (let round = 0; round <= rounds; round++) {
    for (let step = 0; step < sides.length; step++) {
      const side = (round + step) % sides.length;
      const sample = await sides[side](round);
      if (round > 0 && !Number.isNaN(sample)) samples[side].push(sample);
    }
  }
  return samples.map((side) => side.toSorted((a, b) => a - b)[side.length >> 1]);
}
