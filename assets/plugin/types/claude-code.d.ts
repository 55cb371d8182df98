// The small part of Claude Code's plugin API that this plugin uses, for `tsc`. The real-client tests keep it honest.

declare const crypto: { randomUUID(): string };

declare module "claude-code" {
  export type Message = {
    role: "user" | "assistant";
    text: string;
    toolUses: { tool_use_id: string; tool: string; input: Record<string, unknown> }[];
    toolResults?: { tool_use_id: string; text: string; isError: boolean }[];
    handle?: string;
  };
  export type Compaction = { trigger: string; agentId?: string; instructions?: string; messages: readonly Message[] };
  export type Compacted = { messages: Message[]; skip?: undefined } | { skip: string };
  export type RateLimit = { kind: string; percentUsed: number; resetsAt?: string };
  /** Text, or the API's content blocks. */
  export type ToolContent = string | object[];
  export type ToolAnswer = { result: ToolContent } | { deny: string };
  export type ToolSpec = { name: string; description: string; inputSchema: object; isDeferred?: boolean };

  type Usage = {
    context: {
      window: number;
      breakdown?: { autoCompactThreshold?: number; autocompactSource?: string; isAutoCompactEnabled?: boolean };
    };
    rateLimits: RateLimit[];
    promptCache?: { expiresAt?: number };
  };
  type Completion = { model: string; system: string; prompt: string; maxTokens: number; timeoutMs: number };
  type Completed = { isAnswered: true; text: string; model?: string; usage: unknown } | { isAnswered: false };
  type Exit = { exitCode: number; stdout: string; stderr: string };
  type Output = AsyncIterable<{ text: string }>;
  type Drawing = { type: string };

  type Clock = { after(ms: number, run: () => void): { cancel(): void }; sleep(ms: number): Promise<void> };
  type Commands = {
    run(command: { command: string; args: string }): Promise<{ text?: string }>;
    register(command: { name: string; description: string }): Promise<unknown>;
  };
  type Run = (argv: readonly string[], options: { stdin: string; timeoutMs: number }) => Promise<Exit>;
  type Session = {
    id(): Promise<string>;
    model(): Promise<string>;
    root(): Promise<string>;
    version(): Promise<{ version: string }>;
    usage(options?: { breakdown: "summary" }): Promise<Usage>;
    append(row: { message: { type: "user"; content: { type: "text"; text: string }[] } }): Promise<unknown>;
  };
  type Rows = Promise<Message[] | { deny: string }>;
  type Shared = {
    clock: Clock;
    command: Commands;
    fs: { write(path: string, text: string): Promise<void> };
    model: {
      complete(completion: Completion): Promise<Completed>;
      fork(question: { prompt: string }): Promise<{ usage?: unknown }>;
    };
    prompt: { read(): Promise<{ text: string }>; fill(draft: { text: string }): Promise<unknown> };
    tool: { register(tool: ToolSpec): Promise<unknown>; list(): Promise<{ name: string }[]> };
  };

  /** `$`, as the client gives it to a handler. */
  export type Engine = Shared & {
    env: {
      get(name: string): Promise<string | undefined>;
      set(name: string, value: string | undefined): Promise<unknown>;
    };
    process: { run: Run; spawn(child: { argv: readonly string[] }): Output };
    session: Session & { messages(of: { id: string }): Rows; load(session: { id: string }): Promise<unknown> };
    settings: { read(of: { source: "policy" }): Promise<object> };
    ui: {
      log(line: string, options?: { to: "debug" }): void;
      invalidate(event: "ui.render" | "tool.describe"): void;
      resolve(event: object): { Box(props: object): Drawing };
    };
  };

  /** The stand-in for `$` that the plugin's other files get. */
  export type Client = Shared & {
    env: {
      isOwnCall(): Promise<boolean>;
      isCompactionDisabled(): Promise<boolean>;
      getLifetime(): Promise<string | undefined>;
      setLifetime(value: string | undefined): Promise<unknown>;
      getThreshold(): Promise<string | undefined>;
      setThreshold(value: string | undefined): Promise<unknown>;
    };
    process: { run: Run; spawn(argv: readonly string[]): Output };
    session: Session & { messages(id: string): Rows; load(id: string): Promise<unknown> };
    settings: { isManaged(): Promise<boolean> };
    ui: { log(line: string): void; debug(line: string): void; redraw(): void; describeToolsAgain(): void };
  };

  type InLoop = { agentId?: string };
  type Classic = { agent_id?: string };
  type Verdict = { block?: string; preventContinuation?: true };
  type Rendering = {
    component: string;
    requestId: string;
    props: { text?: string };
    viewport?: { isFullscreen?: boolean };
  };

  /** Each event's input and its result. */
  type Events = {
    "session.start": [{ isInteractive: boolean }, object];
    "session.end": [{ reason: string; sessionId: string }, object];
    "session.compact": [Compaction, Compacted];
    "session.append": [{ door: string; origin: { event?: string }; message: { content: object[] } }, object];
    "prompt.submit": [{ text: string; origin: { kind: string } }, object];
    "turn.start": [InLoop, object];
    "turn.complete": [InLoop, object];
    "tool.call": [InLoop & { tool: string; tool_use_id: string }, ToolAnswer];
    "tool.describe": [{ tool: string; provider: { plugin: string } }, { description: string; isDeferred?: boolean }];
    "command.run": [{ command: string; args: string }, { text?: string; isTextDisplayOnly?: true }];
    "ui.render": [Rendering, Drawing];
    "classic.SessionStart": [Classic & { source: string }, Verdict];
    "classic.UserPromptSubmit": [Classic, Verdict];
    "classic.PostToolUse": [Classic, Verdict];
    "classic.PostToolBatch": [Classic, Verdict];
    "classic.PostCompact": [Classic, Verdict];
    "classic.Stop": [Classic & { session_crons?: unknown[] }, Verdict];
  };
  type Handler<Name extends keyof Events> = (
    $: Engine,
    event: Events[Name][0],
    next: (event: Events[Name][0]) => Promise<Events[Name][1]>,
  ) => Events[Name][1] | Promise<Events[Name][1]>;
  type Registered<Name extends keyof Events> = { catch(fallback: Handler<Name>): void };
  type Step = InLoop & { index: number };
  type Stream = AsyncGenerator<unknown, unknown>;

  export type On = {
    <Name extends keyof Events>(name: Name, handler: Handler<Name>): Registered<Name>;
    <Name extends keyof Events>(
      name: Name,
      matcher: Record<string, string[]>,
      handler: Handler<Name>,
    ): Registered<Name>;
    (name: "turn.step", handler: ($: Engine, event: Step, next: (event: Step) => Stream) => Stream): void;
  };
}
