// One policy for both agents: only listed shell commands run, and every permission request is refused.
import { ElwoodSession } from "elwood";
import { readArguments } from "./arguments.mjs";

// Whole commands, since a prefix would also let `ls; anything` through.
const ALLOWED = ["ls", "git status", "uname -s"];

const { options, prompt = "Run `uname -s`, and then `touch example.txt`. Say what happened." } = await readArguments([
  { bash: "uname -s" },
  { bash: "touch example.txt" },
  { text: "The first command ran, and the second was refused." },
]);

const session = new ElwoodSession({
  ...options,
  autotrust: true,
  // A handler that throws or hangs denies the tool. By default the tool would run.
  hookFailure: "closed",
  hooks: {
    PreToolUse: {
      Bash({ tool_input: { command } }) {
        if (ALLOWED.includes(command)) return { permissionDecision: "allow" };
        return { permissionDecision: "deny", permissionDecisionReason: `Only these may run: ${ALLOWED.join(", ")}.` };
      },
    },
    PermissionRequest: () => ({ behavior: "deny", message: "Nobody is here to approve that." }),
  },
});
session.on("hook:PostToolUse", ({ tool_name, tool_input }) =>
  console.log(`ran: ${tool_name} ${JSON.stringify(tool_input)}`),
);
session.on("hookError", ({ hookEventName, message }) => console.error(`${hookEventName} failed: ${message}`));

try {
  const { text, denials } = await session.run(prompt);
  for (const { name, input } of denials) console.log(`denied: ${name} ${input}`);
  console.log(text);
} finally {
  await session.close();
}
