// Prints each step of a turn as it happens. Ctrl+C interrupts the turn.
import { ElwoodSession } from "elwood";
import { readArguments } from "./arguments.mjs";

const { options, prompt = "Run `uname -s` and tell me what system this is." } = await readArguments([
  { thinking: "A shell command will tell.", text: "I will look.", bash: "uname -s" },
  { text: "This is {{result}}." },
]);

const controller = new AbortController();
process.once("SIGINT", () => controller.abort());

const session = new ElwoodSession({ ...options, autotrust: true });
try {
  for await (const event of session.stream(prompt, { signal: controller.signal })) {
    switch (event.type) {
      case "thinking":
        console.log(`(${event.text})`);
        break;
      case "text":
        console.log(event.text);
        break;
      case "tool_call":
        console.log(`> ${event.name} ${event.input}`);
        break;
      case "tool_result":
        console.log(`${event.isError ? "!" : "<"} ${event.output.trim()}`);
    }
  }
} catch (error) {
  if (error !== controller.signal.reason) throw error;
  process.exitCode = 130;
} finally {
  await session.close();
}
