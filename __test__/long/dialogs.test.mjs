import { setTimeout as sleep } from "node:timers/promises";
import { askingOptions, raceGuidance, raised } from "../support/dialogs.mjs";
import { assert, forEachAgent, test } from "../support/index.mjs";

const HALF_AN_HOUR = 1_800_000;

forEachAgent(
  ({ agent, open }) => {
    // Codex gives this model its tools directly, and others through a script.
    for (const model of agent === "codex" ? [undefined, "gpt-5.5"] : [undefined]) {
      const race = async (t) => raceGuidance(await open(t, { ...askingOptions(agent), model }), 200);
      test(`200 rounds of guidance racing a permission dialog${model ? `, with ${model}` : ""}`, race, HALF_AN_HOUR);
    }

    const wait = async (t) => {
      const { session } = await open(t, askingOptions(agent));
      session.on("dialog", () => {});
      const [request, answer] = [raised(session), session.send("@@ask")];
      await sleep(130_000);
      await session.answerDialog((await request).id, "3");
      assert.equal(await answer, "Answer: Blue");
    };
    test("a question still waits after two minutes", wait, HALF_AN_HOUR);
  },
  { hidden: false },
);
