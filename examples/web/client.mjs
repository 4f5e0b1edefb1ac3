/// <reference lib="dom" />
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";

/** A long paste goes in parts, each within the server's limit on a message. */
const PART_BYTES = 16 * 1024;
const LONGEST_SIDE = 1000;

const terminal = new Terminal();
const fit = new FitAddon();
terminal.loadAddon(fit);
terminal.open(/** @type {HTMLElement} */ (document.querySelector("main")));
terminal.focus();

const socket = new WebSocket(`ws://${location.host}/terminal?token=${location.hash.slice(1)}`);
socket.binaryType = "arraybuffer";

socket.addEventListener("message", ({ data }) => {
  if (typeof data !== "string") return terminal.write(new Uint8Array(data));
  const { cols, rows, reset } = JSON.parse(data);
  // xterm.js parses later than it is given output, and these apply only to what follows.
  terminal.write("", () => {
    if (reset) terminal.reset();
    terminal.resize(cols, rows);
  });
});
socket.addEventListener("close", () => document.querySelector("p")?.removeAttribute("hidden"));

socket.addEventListener("open", () => {
  terminal.onData((text) => sendKeys(new TextEncoder().encode(text)));
  terminal.onBinary((text) => sendKeys(Uint8Array.from(text, (character) => character.charCodeAt(0))));
  addEventListener("resize", askForSize);
  askForSize();
});

/** @param {Uint8Array<ArrayBuffer>} bytes */
function sendKeys(bytes) {
  for (let at = 0; at < bytes.length; at += PART_BYTES) socket.send(bytes.subarray(at, at + PART_BYTES));
}

/** The server tells every viewer the size, so with several the latest request wins. */
function askForSize() {
  const size = fit.proposeDimensions();
  if (!size?.cols || !size.rows) return;
  socket.send(JSON.stringify({ cols: Math.min(size.cols, LONGEST_SIDE), rows: Math.min(size.rows, LONGEST_SIDE) }));
}
