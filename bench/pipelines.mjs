// The two ways to run a program in a PTY, give its output to JavaScript and keep its screen.
import { createRequire } from "node:module";
import { SIZE } from "./workloads.mjs";

/** @typedef {{ program: string, agent: string, cwd: string, onData(data: string): void, onExit(): void }} Job */
/** @typedef {(job: Job) => { write(keys: string): unknown, kill(): unknown }} Open */

/** Under another name, so that the type check does not need the packages that only the benchmark installs. */
const load = createRequire(import.meta.url);
const BATCH_MS = 4;
const BATCH_SIZE = 64 << 10;
const PAUSE_AT = 1 << 20;

/** Each loads its modules, and gives the function that starts a program. */
export const pipelines = {
  /** @returns {Open} */
  elwood() {
    /** @type {typeof import("../index.js")} */
    const { ElwoodSession, parseLoopCommand } = load("../index.js");
    // The addon is loaded on first use.
    parseLoopCommand("");
    return ({ program, agent, cwd, onData, onExit }) => {
      const session = new ElwoodSession({
        agent: /** @type {"claude"} */ (agent),
        executable: program,
        cwd,
        inheritEnv: false,
      });
      session.on("terminal:data", ({ data }) => onData(data));
      session.on("terminal:exit", onExit);
      session.start();
      return { write: (keys) => session.sendKeys(keys), kill: () => session.kill() };
    };
  },

  /**
   * Forwards each chunk at once, renders in batches, and reads the screen after each batch.
   * @returns {Open}
   */
  baseline() {
    const [{ spawn }, { Terminal }] = [load("node-pty"), load("@xterm/headless")];
    return ({ program, cwd, onData, onExit }) => {
      const [terminal, pty] = [new Terminal({ ...SIZE, allowProposedApi: true }), spawn(program, [], { ...SIZE, cwd })];
      let [batch, unrendered] = ["", 0];
      /** @type {NodeJS.Timeout | undefined} */
      let timer;
      const render = (done = () => {}) => {
        const data = batch;
        clearTimeout(timer);
        [batch, timer] = ["", undefined];
        terminal.write(data, () => {
          const { active } = terminal.buffer;
          for (let row = 0; row < SIZE.rows; row++) active.getLine(active.baseY + row)?.translateToString(true);
          unrendered -= data.length;
          if (unrendered < PAUSE_AT / 2) pty.resume();
          done();
        });
      };
      pty.onData((/** @type {string} */ data) => {
        onData(data);
        batch += data;
        unrendered += data.length;
        if (batch.length >= BATCH_SIZE) render();
        else timer ??= setTimeout(render, BATCH_MS);
        if (unrendered >= PAUSE_AT) pty.pause();
      });
      pty.onExit(() => render(onExit));
      return pty;
    };
  },

  /**
   * With no screen, for the cost of a spawn alone.
   * @returns {Open}
   */
  nodePty() {
    const { spawn } = load("node-pty");
    return ({ program, cwd, onData, onExit }) => {
      const pty = spawn(program, [], { ...SIZE, cwd });
      pty.onData(onData);
      pty.onExit(onExit);
      return pty;
    };
  },
};
