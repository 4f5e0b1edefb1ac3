// Times the last page of a history, on a real turn's records repeated to make transcripts of 1 MB and 100 MB.
import { appendFileSync, readFileSync, statSync } from "node:fs";
import { readHistory } from "../index.js";
import { elapsed, medians } from "./measure.mjs";

const IDS = /\b([0-9a-f]{8}(?=-[0-9a-f]{4}-)|(?:toolu|call)_[0-9a-f]{8})/g;

/**
 * @param {() => import("../index.js").ElwoodSession} open
 * @param {string} stateDir
 */
export async function lastPages(open, stateDir) {
  const sides = [];
  for (const megabytes of [1, 100]) {
    const session = open();
    await session.run("@@say first");
    const query = { elwoodSessionId: session.elwoodSessionId ?? "", stateDir };
    const [{ transcriptPath: path = "" }] = await readHistory(query);
    const first = readFileSync(path, "utf8").length;
    await session.run("@@both Checking.");
    await session.close();
    const turn = readFileSync(path, "utf8").slice(first);
    for (let n = 1; statSync(path).size < megabytes * 1e6; n++) {
      appendFileSync(path, turn.replace(IDS, `$1${n}`).replaceAll('"ordinal":', `"ordinal":${n}`));
    }
    sides.push(() => elapsed(() => readHistory(query)));
  }
  return medians(21, sides);
}
