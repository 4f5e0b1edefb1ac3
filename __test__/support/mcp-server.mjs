// An MCP server with one tool. As a program, the tool reports its argument and its TOKEN variable.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const program = fileURLToPath(import.meta.url);

/** The reply to a message, if it needs one. */
export function answer(message, text) {
  const { id, method, params } = JSON.parse(message);
  const serverInfo = { name: "test", version: "1" };
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
    "tools/list": { tools: [{ name: "report", description: "Reports", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text }] },
  }[method];
  const outcome = result ? { result } : { error: { code: -32601, message: "No such method" } };
  return id === undefined ? undefined : JSON.stringify({ jsonrpc: "2.0", id, ...outcome });
}

if (process.argv[1] === program) {
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = answer(line, `${process.argv[2]} ${process.env.TOKEN}`);
    if (reply) console.log(reply);
  }
}
