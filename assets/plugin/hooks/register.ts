// The throughline-top mod: a pipe between Claude Code's events and the binary.

import type { Client, Engine, On } from "claude-code";
import { bridge, causeOf } from "./bridge.ts";
import { inherit, inheritIfCleared, noteEnd } from "./handoff.ts";
import { applyNext, collect, setInTurn, stopListening } from "./requests.ts";
import { answerAutomatic, answerOurs, isOurs, notePrompt } from "./rewrite.ts";
import { checkIfDue, checkSoon } from "./upkeep.ts";

const POLL_MS = 100;
const TOOL_PREFIX = /^mcp__throughline-top__/;

let isActive = true;

/** Background work has nobody to tell; whatever the user asks for next names the cause. */
function ignore(): undefined {
  return undefined;
}

/** Older clients refuse a mod that passes `$` to another file, so the others get this stand-in. */
function clientOf($: Engine): Client {
  return {
    clock: { after: (ms, run) => $.clock.after(ms, run), every: (ms, run) => $.clock.every(ms, run) },
    command: { run: (command) => $.command.run(command) },
    fs: {
      exists: (path) => $.fs.exists(path),
      read: (path) => $.fs.read(path),
      write: (path, text) => $.fs.write(path, text),
    },
    model: { complete: (completion) => $.model.complete(completion) },
    process: { run: (argv, options) => $.process.run(argv, options) },
    prompt: { read: () => $.prompt.read(), fill: (draft) => $.prompt.fill(draft) },
    session: {
      id: () => $.session.id(),
      model: () => $.session.model(),
      cwd: () => $.session.cwd(),
      usage: (options) => $.session.usage(options),
      append: (row) => $.session.append(row),
    },
    tool: { register: (tool) => $.tool.register(tool) },
    ui: { log: (line) => $.ui.log(line) },
  };
}

async function tick(client: Client): Promise<void> {
  await Promise.allSettled([collect(client, checkSoon), inheritIfCleared(client), checkIfDue(client)]);
  await applyNext(client);
}

async function registerTools(client: Client): Promise<void> {
  const { tools } = await bridge(client, "start", {});
  for (const tool of tools) await client.tool.register({ ...tool, isDeferred: false });
}

export function register(on: On): void {
  on("session.start", async ($, event, next) => {
    // Our own summary calls start a client too.
    isActive = (await $.env.get("THROUGHLINE_TOP_SUMMARY")) === undefined;
    if (!isActive) return next(event);
    const client = clientOf($);
    await registerTools(client).catch((error: unknown) => $.ui.log(causeOf(error)));
    checkSoon();
    $.clock.every(POLL_MS, () => void tick(client).catch(ignore));
    return next(event);
  });

  on("session.end", async ($, event, next) => {
    if (isActive) await stopListening(clientOf($), event.sessionId).catch(ignore);
    checkSoon();
    noteEnd(event.sessionId, event.reason);
    return next(event);
  });

  on("prompt.submit", async ($, event, next) => {
    notePrompt();
    if (isActive) await inherit(clientOf($));
    return next(event);
  });

  on("turn.start", (_, event, next) => {
    if (event.agentId === undefined) setInTurn(true);
    return next(event);
  });

  on("turn.complete", (_, event, next) => {
    if (event.agentId === undefined) {
      setInTurn(false);
      checkSoon();
    }
    return next(event);
  });

  // Answering here comes ahead of the permission check.
  on("tool.call", { tool: /^mcp__throughline-top__/ }, async ($, event) => {
    const { tool, tool_use_id: _call, agentId: _agent, ...input } = event;
    return bridge(clientOf($), "tool", { name: tool.replace(TOOL_PREFIX, ""), input }).then(
      (result) => ({ result }),
      (error: unknown) => ({ deny: causeOf(error) }),
    );
  });

  on("session.compact", async ($, event, next) => {
    if (isOurs(event)) return answerOurs(clientOf($), event);
    const isAutomatic = isActive && event.agentId === undefined && ["auto", "precompute"].includes(event.trigger);
    const answer = isAutomatic ? await answerAutomatic(clientOf($), event).catch(ignore) : undefined;
    return answer ?? next(event);
  }).catch((_, event, next) => (isOurs(event) ? { skip: "the throughline-top mod failed" } : next(event)));
}
