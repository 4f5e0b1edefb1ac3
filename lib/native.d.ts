// What src/lib.rs exports. Options, commands and results cross as JSON.

export interface NativeSession {
  call(call: number, command: string): void;
  write(call: number, bytes: Uint8Array, draw: boolean): void;
  snapshot(): string;
  size(): string;
  title(): string;
  resizeScreen(size: string): void;
  view(): { data: string; end: number };
  holdOutput(held: boolean): void;
  stopViewing(): void;
}

export interface Addon {
  NativeSession: new (
    options: string,
    context: string,
    callback: (name: string, payload: string, number: number) => void,
  ) => NativeSession;
  readHistory(query: string, directory: string, environment: string): Promise<string>;
  parseLoopCommand(text: string): string;
}
