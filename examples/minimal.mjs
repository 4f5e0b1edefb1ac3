// One prompt and its answer.
import { ElwoodSession } from "elwood";
import { readArguments } from "./arguments.mjs";

const { options, prompt = "Say hello in five words." } = await readArguments([
  { text: "Hello from the scripted model." },
]);

const session = new ElwoodSession({ ...options, autotrust: true });
try {
  console.log(await session.send(prompt));
} finally {
  await session.close();
}
