import { assert, forEachAgent, test } from "../support/index.mjs";

forEachAgent(
  ({ open }) => {
    const body = async (t) => {
      const { session } = await open(t);
      await session.send("hello");
      const { nextDueAt } = await session.createLoop({ mode: "fixed", intervalMs: 60_000, message: "@@say again" });
      const [fired, turn] = await Promise.all([
        new Promise((resolve) => session.once("loop", resolve)),
        new Promise((resolve) => session.on("turn", (event) => event.phase === "ended" && resolve(event))),
      ]);
      assert.deepEqual([fired.kind, fired.scheduledDueAt, fired.submittedAt >= nextDueAt], ["fired", nextDueAt, true]);
      assert.deepEqual([turn.origin, turn.result.text], ["loop", "again"]);
    };
    test("a loop fires after its minute", body, 180_000);
  },
  { hidden: false },
);
