// Times readHistory on a real turn's records, repeated to make a small transcript and one of 100 MB.

import { appendFileSync, readFileSync, statSync } from "node:fs";
import { ElwoodSession, readHistory } from "../index.js";
import { agents, PATH } from "../scripts/agents.mjs";
import { startScriptedModel } from "../testing.js";

const postures = { claude: { permissionMode: "dontAsk", allowedTools: ["Bash"] }, codex: { approvalPolicy: "never" } };
const IDS = /\b([0-9a-f]{8}(?=-[0-9a-f]{4}-)|(?:toolu|call)_[0-9a-f]{8})/g;

/** @param {() => Promise<unknown>} work */
async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

for (const agent of agents) {
  const model = await startScriptedModel({ env: { PATH } });
  const session = new ElwoodSession({ agent, ...model.options, ...postures[agent] });
  try {
    await session.send("@@say first");
    const query = { elwoodSessionId: session.elwoodSessionId ?? "", stateDir: model.options.stateDir };
    const [{ transcriptPath: path = "" }] = await readHistory(query);
    const first = readFileSync(path, "utf8").length;
    await session.send("@@both Checking.");
    await session.close();
    const turn = readFileSync(path, "utf8").slice(first);
    let copies = 0;
    /** @param {number} n */
    const copy = (n) => turn.replace(IDS, `$1${n}`).replaceAll('"ordinal":', `"ordinal":${n}`);

    for (const megabytes of [1, 100]) {
      while (statSync(path).size < megabytes * 1e6) appendFileSync(path, copy(++copies));
      const times = [];
      while (times.length < 21) times.push(await timed(() => readHistory(query)));
      console.log(`${agent}, ${megabytes} MB: the last page in ${times.sort((a, b) => a - b)[10].toFixed(1)} ms`);
    }
    let pages = 0;
    const all = await timed(async () => {
      for (let page = await readHistory(query); page.length > 0; pages++) {
        page = await readHistory({ ...query, before: page[0].id });
      }
    });
    console.log(`${agent}, 100 MB: all ${pages} pages in ${all.toFixed(0)} ms`);
  } finally {
    await session.close();
    await model.close();
  }
}
