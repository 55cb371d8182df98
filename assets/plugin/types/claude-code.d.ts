// The small part of Claude Code's mod API that this mod uses, for `tsc`.
// It is the part that all supported clients share; the real-client tests keep it honest.

declare module "claude-code" {
  export type Message = {
    role: "user" | "assistant";
    text: string;
    toolUses: { tool_use_id: string; tool: string; input: Record<string, unknown> }[];
    toolResults?: { tool_use_id: string; text: string; isError: boolean }[];
    handle?: string;
  };
  export type Compaction = { trigger: string; agentId?: string; instructions?: string; messages: readonly Message[] };
  export type Compacted = { messages: Message[] } | { skip: string };
  export type RateLimit = { kind: string; percentUsed: number; resetsAt?: string };
  /** Text, or the API's content blocks. */
  export type ToolContent = string | object[];
  export type ToolSpec = { name: string; description: string; inputSchema: object; isDeferred?: boolean };

  type Usage = {
    context: { window: number; breakdown?: { autoCompactThreshold?: number } };
    rateLimits: RateLimit[];
    promptCache?: { expiresAt?: number };
  };
  type Completion = { model: string; system: string; prompt: string; maxTokens: number; timeoutMs: number };
  type Completed = { isAnswered: true; text: string; model?: string; usage: unknown } | { isAnswered: false };
  type Exit = { exitCode: number; stdout: string; stderr: string };

  export type Engine = Client & { env: { get(name: string): Promise<string | undefined> } };
  export type Client = {
    clock: { after(ms: number, run: () => void): void; every(ms: number, run: () => void): void };
    command: { run(command: { command: string; args: string }): Promise<{ text?: string }> };
    fs: {
      exists(path: string): Promise<boolean>;
      read(path: string): Promise<string>;
      write(path: string, text: string): Promise<void>;
    };
    model: { complete(completion: Completion): Promise<Completed> };
    process: { run(argv: readonly string[], options: { stdin: string }): Promise<Exit> };
    prompt: { read(): Promise<{ text: string }>; fill(draft: { text: string }): Promise<unknown> };
    session: {
      id(): Promise<string>;
      model(): Promise<string>;
      cwd(): Promise<string>;
      usage(options?: { breakdown: "summary" }): Promise<Usage>;
      append(row: { message: { type: "user"; content: { type: "text"; text: string }[] } }): Promise<unknown>;
    };
    tool: { register(tool: ToolSpec): Promise<unknown> };
    ui: { log(line: string): void };
  };

  /** Each event's input and its result. */
  type Events = {
    "session.start": [object, object];
    "session.end": [{ reason: string; sessionId: string }, object];
    "session.compact": [Compaction, Compacted];
    "prompt.submit": [object, object];
    "turn.start": [{ agentId?: string }, object];
    "turn.complete": [{ agentId?: string }, object];
    "tool.call": [{ tool: string; tool_use_id: string; agentId?: string }, { result: ToolContent } | { deny: string }];
  };
  type Handler<Name extends keyof Events> = (
    $: Engine,
    event: Events[Name][0],
    next: (event: Events[Name][0]) => Promise<Events[Name][1]>,
  ) => Events[Name][1] | Promise<Events[Name][1]>;
  type Registered<Name extends keyof Events> = { catch(fallback: Handler<Name>): void };

  export type On = {
    <Name extends keyof Events>(name: Name, handler: Handler<Name>): Registered<Name>;
    (name: "tool.call", matcher: { tool: RegExp }, handler: Handler<"tool.call">): Registered<"tool.call">;
  };
}
