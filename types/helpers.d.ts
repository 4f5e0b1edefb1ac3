// Building blocks of the other declarations. The package does not export them.

/** Newer CLIs send more than is declared. Those fields can be read, as `unknown`. */
export interface Open {
  readonly [field: string]: unknown;
}

/** The known values, offered by the editor, or any other string. */
export type OrOther<Known extends string> = Known | (string & {});

/** A hook's handler, sync or async. Returning nothing makes no decision. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function with no `return` gives `void`, not `undefined`
export type Handler<Event, Result> = (event: Event) => Result | void | PromiseLike<Result | void>;

/**
 * `Shape` with the rest of `Keys` forbidden. TypeScript does not look for excess properties in what a callback
 * returns, and Elwood refuses a result that has any.
 */
export type Without<Shape, Keys extends PropertyKey> = Shape extends unknown
  ? { readonly [Key in keyof Shape]: Shape[Key] } & { readonly [Key in Exclude<Keys, keyof Shape>]?: undefined }
  : never;

/** A hook result that has no field of any other. */
export type Result<Shape> = Without<Shape, ResultField>;

type ResultField =
  | "action"
  | "additionalContext"
  | "behavior"
  | "content"
  | "continue"
  | "decision"
  | "hookSpecificOutput"
  | "initialUserMessage"
  | "interrupt"
  | "message"
  | "permissionDecision"
  | "permissionDecisionReason"
  | "reason"
  | "retry"
  | "stopReason"
  | "updatedInput"
  | "updatedMCPToolOutput"
  | "updatedPermissions"
  | "updatedToolOutput"
  | "watchPaths"
  | "worktreePath";

/** The declared fields of `Input`, each one optional. */
export type Changes<Input> = { readonly [Key in keyof Input as string extends Key ? never : Key]?: Input[Key] };

/** Handlers by tool. `unknown` gets the MCP and unlisted tools that have no handler of their own. */
export type ToolHandlers<Listed, Other> = { readonly [Tool in keyof Listed]?: Listed[Tool] | undefined } & {
  readonly [tool: `mcp__${string}`]: Other | undefined;
  readonly unknown?: Other | undefined;
};

export type UnlistedToolName = `mcp__${string}` | `unknown:${string}`;
