import type { ClaudeHookEventFor, ClaudeHookEventName } from "./claude-hooks.js";
import type {
  CodexHookEventFor,
  CodexHookEventName,
  CodexHookResults,
  CodexPreToolUseResultFor,
} from "./codex-hooks.js";
import type { Handler, Result } from "./helpers.js";

/** Refuses the step. From `Stop`, it makes the agent go on with `reason` as its instruction. */
export type HookBlockResult = Result<{ decision: "block"; reason: string; additionalContext?: string | undefined }>;

/** Gives the model more to read, and decides nothing. */
export type HookContextResult = Result<{ additionalContext: string }>;

/** The hooks that both agents have. */
export type ElwoodHookEventName = ClaudeHookEventName & CodexHookEventName;

/** The payload of a hook from either agent. */
export type ElwoodHookEventFor<Name extends ElwoodHookEventName> = ClaudeHookEventFor<Name> | CodexHookEventFor<Name>;

/** The results that both agents accept. */
export type ElwoodHookResults = {
  readonly [Name in ElwoodHookEventName]: Name extends "Stop" | "SubagentStop"
    ? HookBlockResult | undefined
    : CodexHookResults[Name];
};

type BashCall<Name extends ElwoodHookEventName> = Extract<ElwoodHookEventFor<Name>, { tool_name: "Bash" }>;

interface BashResults {
  PreToolUse: CodexPreToolUseResultFor<{ tool_name: "Bash" }>;
  PermissionRequest: CodexHookResults["PermissionRequest"];
}

/** Handlers that suit both agents, for a session whose agent is chosen at run time. */
export type ElwoodHookHandlers = {
  readonly [Name in ElwoodHookEventName]?:
    | Handler<ElwoodHookEventFor<Name>, ElwoodHookResults[Name]>
    | (Name extends keyof BashResults ? { readonly Bash: Handler<BashCall<Name>, BashResults[Name]> } : never)
    | undefined;
};
