import type { Terminal } from "@xterm/headless";
import type { ElwoodSession } from "elwood";
import { typeOf } from "./expect.js";

export async function peers(session: ElwoodSession) {
  typeOf((await session.start()).terminal.xterm).is<Terminal>();
  await session.send("Go", { signal: AbortSignal.timeout(1), images: [{ data: Buffer.alloc(1), format: "gif" }] });
  // @ts-expect-error: a controller is not its signal
  await session.send("Go", { signal: new AbortController() });
}
