// The client's side of the two savers that change no message: lean tools, and the cache.

import type { Client } from "claude-code";
import { bridge } from "./bridge.ts";
import { state } from "./state.ts";

const TOOL_SEARCH = "ToolSearch";
const RENEWAL_PROMPT = "This only keeps the cache warm. Do not think, and answer with one full stop.";

const { savers } = state;

export async function hasToolSearch(client: Client): Promise<boolean> {
  return (await client.tool.list()).some((tool) => tool.name === TOOL_SEARCH);
}

/** At a session's start, before any request has carried the tools. */
export function keepTools(client: Client, kept: string[] | null): void {
  if (kept === null && savers.keptTools === null) return;
  savers.keptTools = kept;
  client.ui.describeToolsAgain();
}

export function isDeferred(tool: string, provider: string): boolean {
  return provider === "engine" && tool !== TOOL_SEARCH && savers.keptTools?.includes(tool) === false;
}

/** A lifetime that the user has set is theirs, and stays. */
export async function chooseLifetime(client: Client, lifetime: string | null): Promise<void> {
  const wanted = lifetime ?? undefined;
  if (wanted === savers.lifetime || (await client.env.getLifetime()) !== savers.lifetime) return;
  savers.lifetime = wanted;
  await client.env.setLifetime(wanted);
}

/** Sends the conversation again, which reads its cache and leaves no trace in the transcript. */
export async function renew(client: Client): Promise<void> {
  const time = Date.now();
  const result = await client.model.fork({ prompt: RENEWAL_PROMPT }).catch(() => undefined);
  await bridge(client, "renewed", { usage: result?.usage, time });
}
