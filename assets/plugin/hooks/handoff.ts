// Gives a new session the memory that the binary holds for it.

import type { Client } from "claude-code";
import { bridge, causeOf } from "./bridge.ts";
import { heldRows } from "./compaction.ts";
import { state } from "./state.ts";

const { handoff } = state;

export async function noteEnd(client: Client, session: string, reason: string): Promise<void> {
  // A rewind leaves no trace in the transcript until the next prompt.
  const lastRow = reason === "clear" ? (await heldRows(client))?.at(-1)?.handle : undefined;
  handoff.cleared = reason === "clear" ? { cleared: session, lastRow } : undefined;
  handoff.delivery = undefined;
  handoff.ends += 1;
}

/** After `/clear`, as soon as the new session has its id. */
export async function inheritIfCleared(client: Client): Promise<void> {
  if (handoff.cleared && handoff.cleared.cleared !== (await client.session.id())) await inherit(client);
}

/** Asks once for each session. A prompt waits for this, so that its first request carries the note. */
export function inherit(client: Client): Promise<void> {
  handoff.delivery ??= deliver(client, handoff.cleared).catch((error: unknown) =>
    client.ui.log(`No memory was handed over: ${causeOf(error)}`),
  );
  handoff.cleared = undefined;
  return handoff.delivery;
}

async function deliver(client: Client, cleared: typeof handoff.cleared): Promise<void> {
  const heir = handoff.ends;
  const memory = await bridge(client, "handoff", cleared ?? {});
  // A second `/clear` may have come meanwhile, which asks for a blank slate.
  if (!memory || heir !== handoff.ends) return;
  await client.session.append({ message: { type: "user", content: [{ type: "text", text: memory.note }] } });
  client.ui.log(memory.notice);
}
