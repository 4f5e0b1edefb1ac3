import { assert, digest } from "./index.mjs";

/** Turns of every kind in a row, each with an answer that only it can have. */
export async function manyTurns(session, count) {
  for (let n = 0; n < count; n++) {
    const long = `@@digest ${n}\n${`\tline of turn ${n}\n`.repeat(100)}end`;
    const [prompt, answer] = [
      [`@@say answer ${n}`, `answer ${n}`],
      [`@@both step ${n}`, `step ${n}\n\nResult: both`],
      [long, digest(long)],
      [`@@think thought ${n}`, `thought ${n}`],
      ["@@say the same", "the same"],
      ["@@say the same", "the same"],
      ["@@silent", ""],
    ][n % 7];
    const text = n % 3 === 0 ? (await session.run(prompt)).text : await session.send(prompt);
    assert.equal(text, answer, `turn ${n}`);
  }
}
