// The model's calls: those of our own tools, and those of others into which it has copied one of our markers.

import type { Client, ToolAnswer } from "claude-code";
import { bridge, causeOf } from "./bridge.ts";
import { state } from "./state.ts";

const OUR_TOOLS = "mcp__throughline-top__";
const SCHEDULERS = ["CronCreate", "ScheduleWakeup"];

/** Undefined lets the tool run. Answering here comes ahead of the permission check. */
export async function answerCall(client: Client, tool: string, input: object): Promise<ToolAnswer | undefined> {
  if (tool.startsWith(OUR_TOOLS)) {
    return bridge(client, "tool", { name: tool.slice(OUR_TOOLS.length), input }).then(
      (result) => ({ result }),
      (error: unknown) => ({ deny: causeOf(error) }),
    );
  }
  // The end of a turn tells us of these too, unless the turn is interrupted.
  state.presence.hasSchedules ||= SCHEDULERS.includes(tool);
  const text = JSON.stringify(input);
  if (!state.markers.some((marker) => text.includes(marker))) return undefined;
  const objection = await bridge(client, "vet", { name: tool, input }).catch(() => null);
  return objection === null ? undefined : { deny: objection };
}
