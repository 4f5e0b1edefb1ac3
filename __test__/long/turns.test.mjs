import { spawn } from "node:child_process";
import { availableParallelism } from "node:os";
import { manyTurns } from "../support/endurance.mjs";
import { forEachAgent, test } from "../support/index.mjs";

const TEN_MINUTES = 600_000;

function keepCoresBusy(t) {
  for (let n = 0; n < availableParallelism(); n++) {
    const spinner = spawn(process.execPath, [
      "-e",
      `for (const end = Date.now() + ${TEN_MINUTES}; Date.now() < end; );`,
    ]);
    t.defer(() => spinner.kill("SIGKILL"));
  }
}

forEachAgent(({ open }) => {
  for (const busy of [false, true]) {
    const body = async (t) => {
      if (busy) keepCoresBusy(t);
      await manyTurns((await open(t)).session, 200);
    };
    test(`200 turns in a row${busy ? " with every core busy" : ""}`, body, TEN_MINUTES);
  }
});
