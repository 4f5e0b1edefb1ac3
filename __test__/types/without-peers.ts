import type { ElwoodTerminal } from "elwood";
import { typeOf } from "./expect.js";

export function peers(terminal: ElwoodTerminal) {
  typeOf(terminal.xterm).is<unknown>();
}
