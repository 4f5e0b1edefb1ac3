// biome-ignore-all lint/suspicious/noTsIgnore: the import fails only where the optional peer is not installed

// @ts-ignore
import type { Terminal } from "@xterm/headless";

/** The `Terminal` of `@xterm/headless`, or `unknown` where that optional peer is not installed. */
export type XtermTerminal = [unknown] extends [Terminal] ? unknown : Terminal;

/** Each side is from 1 to 1000. */
export interface TerminalSize {
  readonly cols: number;
  readonly rows: number;
}

export interface TerminalSnapshot extends TerminalSize {
  /** From zero. */
  readonly cursorX: number;
  /** From zero. */
  readonly cursorY: number;
  /** The visible rows, with trailing blanks trimmed. */
  readonly lines: readonly string[];
  /** `lines`, joined by newlines. */
  readonly text: string;
}

/** What a viewer draws next. Take the size first, and then write `data`. */
export interface TerminalFrame extends TerminalSize {
  /** Empty when only the size has changed. */
  readonly data: string;
  /** Reset the viewer first, since `data` paints the whole screen. True of the first frame, and after falling behind. */
  readonly reset: boolean;
}

export interface AttachOptions {
  /** How much unread output is kept for the viewer, before it gives way to one repaint. Default: 1 MiB. */
  readonly maxBufferedBytes?: number | undefined;
}

/** The agent's screen. */
export interface ElwoodTerminal {
  readonly size: TerminalSize;
  /** The last title that the agent set, or `""`. */
  readonly title: string;
  /** A live mirror, built on first use. Throws `invalid_argument` unless `@xterm/headless` is installed. */
  readonly xterm: XtermTerminal;
  /**
   * The screen, for a viewer that may be slow. Nothing waits for it. The frames end after the agent's last output, and
   * leaving the loop or calling `return` detaches the viewer.
   */
  attach(options?: AttachOptions): AsyncIterableIterator<TerminalFrame>;
  snapshot(): TerminalSnapshot;
  /** Resolves once the output received so far is on the screen, and on the mirror. */
  settled(): Promise<void>;
  /** Writes to the agent, as `sendKeys` does. */
  sendInput(data: string | Uint8Array): Promise<void>;
  /** Draws on the screen as if the agent had printed `data`. */
  writeOutput(data: string | Uint8Array): Promise<void>;
  resize(size: TerminalSize): void;
  /** Frees the `xterm` mirror. The session goes on. */
  dispose(): void;
}
