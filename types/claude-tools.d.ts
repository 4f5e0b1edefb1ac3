import type { Changes, Open, UnlistedToolName, Without } from "./helpers.js";

/** The input of a tool whose fields are not declared. */
export type GenericToolInput = Open;

export interface AgentInput extends Open {
  readonly prompt: string;
  readonly description: string;
  readonly subagent_type?: string;
  readonly model?: string;
  readonly run_in_background?: boolean;
}

export interface AskUserQuestionInput extends Open {
  readonly questions: readonly {
    readonly question: string;
    readonly header: string;
    readonly options: readonly { readonly label: string; readonly description: string; readonly preview?: string }[];
    readonly multiSelect: boolean;
  }[];
  /** The chosen label, by the text of its question. Set it in `updatedInput` to answer. */
  readonly answers?: Readonly<Record<string, string>>;
}

export interface BashInput extends Open {
  readonly command: string;
  readonly description?: string;
  /** In milliseconds. */
  readonly timeout?: number;
  readonly run_in_background?: boolean;
}

export interface EditInput extends Open {
  readonly file_path: string;
  readonly old_string: string;
  readonly new_string: string;
  readonly replace_all?: boolean;
}

export interface ExitPlanModeInput extends Open {
  readonly plan?: string;
  readonly planFilePath?: string;
  readonly allowedPrompts?: readonly { readonly tool: string; readonly prompt: string }[];
}

export interface GlobInput extends Open {
  readonly pattern: string;
  readonly path?: string;
}

export interface GrepInput extends Open {
  readonly pattern: string;
  readonly path?: string;
  readonly glob?: string;
  readonly type?: string;
  readonly output_mode?: "content" | "files_with_matches" | "count";
  readonly "-i"?: boolean;
  readonly multiline?: boolean;
  readonly head_limit?: number;
}

export interface ReadInput extends Open {
  readonly file_path: string;
  /** The first line to read. */
  readonly offset?: number;
  readonly limit?: number;
  /** A PDF's page range, such as `"1-5"`. */
  readonly pages?: string;
}

export interface WebFetchInput extends Open {
  readonly url: string;
  readonly prompt: string;
}

export interface WebSearchInput extends Open {
  readonly query: string;
  readonly allowed_domains?: readonly string[];
  readonly blocked_domains?: readonly string[];
}

export interface WriteInput extends Open {
  readonly file_path: string;
  readonly content: string;
}

interface DeclaredInputs {
  Agent: AgentInput;
  AskUserQuestion: AskUserQuestionInput;
  Bash: BashInput;
  Edit: EditInput;
  ExitPlanMode: ExitPlanModeInput;
  Glob: GlobInput;
  Grep: GrepInput;
  Read: ReadInput;
  WebFetch: WebFetchInput;
  WebSearch: WebSearchInput;
  Write: WriteInput;
}

/** The built-in tools that hooks report under their own name. */
export type KnownClaudeToolName =
  | keyof DeclaredInputs
  | `Cron${"Create" | "Delete" | "List"}`
  | `Task${"Create" | "Get" | "List" | "Output" | "Stop" | "Update"}`
  | `Team${"Create" | "Delete"}`
  | "EnterPlanMode"
  | "EnterWorktree"
  | "ExitWorktree"
  | "ListMcpResourcesTool"
  | "LS"
  | "LSP"
  | "Monitor"
  | "MultiEdit"
  | "NotebookEdit"
  | "PowerShell"
  | "PushNotification"
  | "ReadMcpResourceTool"
  | "RemoteTrigger"
  | "ScheduleWakeup"
  | "SendMessage"
  | "ShareOnboardingGuide"
  | "Skill"
  | "TodoWrite"
  | "ToolSearch"
  | "WaitForMcpServers";

/** An MCP tool, or `unknown:<name>` for any other that Elwood does not list. */
export type ClaudeUnknownToolName = UnlistedToolName;

export type ClaudeToolName = KnownClaudeToolName | ClaudeUnknownToolName;

/** A tool call. Comparing `tool_name` narrows `tool_input`. */
export type ClaudeToolEventFields<Tool extends ClaudeToolName = ClaudeToolName> = Tool extends keyof DeclaredInputs
  ? { readonly tool_name: Tool; readonly tool_input: DeclaredInputs[Tool] }
  : { readonly tool_name: Tool; readonly tool_input: GenericToolInput };

type InputField = { [Tool in keyof DeclaredInputs]: keyof Changes<DeclaredInputs[Tool]> }[keyof DeclaredInputs];

/** The `updatedInput` for an event's tool. It is laid over the call's input, so it needs only what changes. */
export type ClaudeToolInputUpdateForEvent<Event> = Event extends { readonly tool_name: infer Tool }
  ? Tool extends keyof DeclaredInputs
    ? Without<Changes<DeclaredInputs[Tool]>, InputField>
    : GenericToolInput
  : never;
