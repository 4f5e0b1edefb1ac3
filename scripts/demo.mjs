// A turn with a tool call on each real CLI, against the scripted model.
import { ElwoodSession } from "../index.js";
import { startScriptedModel } from "../testing.js";
import { agents, PATH } from "./agents.mjs";

const prompt = "What system is this?";
const replies = [{ text: "I will look.", bash: "uname -s" }, { text: "This is {{result}}." }];
const model = await startScriptedModel({ env: { PATH }, rules: { rules: [{ match: "system", replies }] } });

for (const agent of agents) {
  const session = new ElwoodSession({ agent, ...model.options });
  console.log(`\n${agent} › ${prompt}`);
  try {
    for await (const event of session.stream(prompt)) {
      const detail = "text" in event ? event.text : event.type === "tool_call" ? event.input : event.output;
      console.log(`  ${event.type.padEnd(12)}${detail?.trim()}`);
    }
  } finally {
    await session.close();
  }
}
await model.close();
