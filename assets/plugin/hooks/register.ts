// The throughline-top plugin: a pipe between Claude Code's events and the binary.

import type { Client, Engine, On } from "claude-code";
import { advance, approach, arrive } from "./agenda.ts";
import { bridge, causeOf, IN_A_HANDLER_MS, inBackground } from "./bridge.ts";
import { answerCompaction, mayBeOurs, UNCHANGED } from "./compaction.ts";
import { inherit, noteEnd } from "./handoff.ts";
import { lever } from "./lever.ts";
import { isDeferred } from "./savers.ts";
import { followFrom, start } from "./start.ts";
import { loopOf, mainLoop, state } from "./state.ts";
import { answerCall } from "./tools.ts";
import { checkInTurn, checkSoon } from "./upkeep.ts";

/** What a note of ours begins with. It is for the model, and nobody typed it. */
const MARKUP = "<throughline-";

/** Clients read off this file what a plugin may call, and refuse one that passes `$` on, so others get a stand-in. */
function clientOf($: Engine): Client {
  return {
    clock: { after: (ms, run) => $.clock.after(ms, run), sleep: (ms) => $.clock.sleep(ms) },
    command: { run: (command) => $.command.run(command), register: (command) => $.command.register(command) },
    env: {
      isOwnCall: async () => (await $.env.get("THROUGHLINE_TOP_SUMMARY")) !== undefined,
      isCompactionDisabled: async () => /^(1|true|yes|on)$/i.test((await $.env.get("DISABLE_COMPACT")) ?? ""),
      getLifetime: () => $.env.get("CLAUDE_CODE_PROMPT_CACHE_TTL"),
      setLifetime: (value) => $.env.set("CLAUDE_CODE_PROMPT_CACHE_TTL", value),
      getThreshold: () => $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"),
      setThreshold: (value) => $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", value),
    },
    fs: { write: (path, text) => $.fs.write(path, text) },
    model: { complete: (completion) => $.model.complete(completion), fork: (question) => $.model.fork(question) },
    process: { run: (argv, options) => $.process.run(argv, options), spawn: (argv) => $.process.spawn({ argv }) },
    prompt: { read: () => $.prompt.read(), fill: (draft) => $.prompt.fill(draft) },
    session: {
      id: () => $.session.id(),
      model: () => $.session.model(),
      root: () => $.session.root(),
      version: () => $.session.version(),
      usage: (options) => $.session.usage(options),
      append: (row) => $.session.append(row),
      messages: (id) => $.session.messages({ id }),
      load: async (id) => {
        try {
          return await $.session.load({ id });
        } catch (error) {
          // Before 2.1.358 there is only the command.
          if (!(error instanceof TypeError)) throw error;
          state.resuming = { session: id, inputs: state.inputs };
          return $.command.run({ command: "resume", args: id }).finally(() => {
            state.resuming = undefined;
          });
        }
      },
    },
    settings: { isManaged: async () => Object.keys(await $.settings.read({ source: "policy" })).length > 0 },
    tool: { register: (tool) => $.tool.register(tool), list: () => $.tool.list() },
    ui: {
      log: (line) => $.ui.log(line),
      debug: (line) => $.ui.log(line, { to: "debug" }),
      describeToolsAgain: () => $.ui.invalidate("tool.describe"),
      redraw: () => $.ui.invalidate("ui.render"),
    },
  };
}

/** For the `classic` events, which an organisation's guard withholds from us together with compaction. */
function hear(): void {
  state.presence.proof = "heard";
  state.awaitsProof = false;
}

export function register(on: On): void {
  on("session.start", async ($, event, next) => {
    await start(clientOf($), event.isInteractive);
    return next(event);
  });

  on("session.end", async ($, event, next) => {
    await noteEnd(clientOf($), event.sessionId, event.reason);
    const goesOn = event.reason === "clear" || event.reason === "resume";
    if (state.isActive && goesOn && !state.isSwitching) followFrom(clientOf($), event.sessionId);
    if (state.isActive && state.isSwitching) checkSoon(clientOf($));
    return next(event);
  });

  on("prompt.submit", async ($, event, next) => {
    state.inputs += 1;
    state.awaitsProof = event.origin.kind === "composer" && !event.text.startsWith("/") && !mainLoop().isRunning;
    if (state.isActive) await Promise.all([inherit(clientOf($)), state.greeting]);
    return next(event);
  });

  on("turn.start", (_, event, next) => {
    loopOf(event.agentId).isRunning = true;
    loopOf(event.agentId).isStuck = false;
    if (event.agentId === undefined) {
      state.inputs += 1;
      state.presence.turnStarted = Date.now();
      if (state.awaitsProof) state.presence.proof = "withheld";
    }
    return next(event);
  });

  on("turn.step", async function* ($, event, next) {
    const [client, loop] = [clientOf($), loopOf(event.agentId)];
    loop.isRunning = true;
    loop.requestsSinceRewrite += 1;
    await arrive(client, loop);
    if (event.index > 0) inBackground(client, checkInTurn(client, loop));
    return yield* next(event);
  });

  on("turn.complete", async ($, event, next) => {
    const [client, loop] = [clientOf($), loopOf(event.agentId)];
    loop.isRunning = false;
    await arrive(client, loop);
    if (event.agentId !== undefined) state.loops.delete(event.agentId);
    if (state.isActive && event.agentId === undefined) checkSoon(client);
    else if (loop.due) void advance(client);
    return next(event);
  });

  on("classic.UserPromptSubmit", async ($, event, next) => {
    hear();
    const result = await next(event);
    const goesOn = result.block === undefined && !result.preventContinuation && !mainLoop().isRunning;
    if (goesOn) await approach(clientOf($), mainLoop(), true);
    return result;
  });

  on("classic.PostToolBatch", async ($, event, next) => {
    hear();
    await lever.whenDown();
    const result = await next(event);
    await approach(clientOf($), loopOf(event.agent_id), false);
    return result;
  });

  on("classic.PostToolUse", (_, event, next) => lever.around(() => next(event)));

  on("classic.Stop", (_, event, next) => {
    state.presence.hasSchedules = (event.session_crons ?? []).length > 0;
    return lever.around(() => next(event));
  });

  // The client takes our rows for a summary, but the user's hooks must not: their output would be added again.
  on("classic.SessionStart", (_, event, next) => {
    hear();
    const isRewrite = event.source === "compact" && loopOf(event.agent_id).isRewriting;
    // A client that switches by command cannot be kept from adding their output, so there they do not run.
    return isRewrite || state.resuming ? {} : next(event);
  });
  on("classic.PostCompact", (_, event, next) => (loopOf(event.agent_id).isRewriting ? {} : next(event)));

  // After a switch they do run, since they may keep things by session id, but the copy has their output already.
  on("session.append", { door: ["hook-context", "command"] }, (_, event, next) => {
    if (event.door === "command" && !mainLoop().attempt && !state.isSwitching) state.inputs += 1;
    const isRepeated = state.isSwitching && event.origin.event === "SessionStart";
    return next(isRepeated ? { ...event, message: { ...event.message, content: [] } } : event);
  });

  on("tool.call", async ($, event, next) => {
    const { tool, tool_use_id: _call, agentId: _agent, ...input } = event;
    return (await answerCall(clientOf($), tool, input)) ?? lever.around(() => next(event));
  });

  on("tool.describe", async (_, event, next) => {
    const described = await next(event);
    return isDeferred(event.tool, event.provider.plugin) ? { ...described, isDeferred: true } : described;
  });

  on("command.run", { command: ["evict", "slim", "unevict"] }, async ($, event) => {
    const text = await bridge(clientOf($), "command", { name: event.command }, IN_A_HANDLER_MS).catch(causeOf);
    if (!state.presence.isInteractive) await advance(clientOf($));
    return text === null ? {} : { text, isTextDisplayOnly: true };
  });

  // The command waits behind a prompt that was sent at the same instant, and the copy lacks that turn.
  on("command.run", { command: ["resume"] }, (_, event, next) => {
    const isOvertaken = state.resuming?.session === event.args && state.resuming.inputs !== state.inputs;
    return isOvertaken ? {} : next(event);
  });

  on("session.compact", async ($, event, next) => {
    const isOurs = mayBeOurs(event);
    const answer = await answerCompaction(clientOf($), event).catch(() => undefined);
    return answer ?? (isOurs ? UNCHANGED : next(event));
  }).catch((_, event, next) => (mayBeOurs(event) ? UNCHANGED : next(event)));

  // The full screen keeps the rows from before a rewrite, so those that it wrote again would be shown twice.
  on("ui.render", { component: ["UserMessage", "AssistantMessage", "TurnDuration"] }, ($, event, next) => {
    const isOurs = event.component === "UserMessage" && event.props.text?.startsWith(MARKUP);
    const isRepeated = event.viewport?.isFullscreen && state.repeated.has(event.requestId);
    return isOurs || isRepeated ? $.ui.resolve(event).Box({}) : next(event);
  });
}
