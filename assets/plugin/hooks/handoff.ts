// Gives a new session the memory that the binary holds for it.

import type { Client } from "claude-code";
import { bridge, causeOf } from "./bridge.ts";

let cleared: string | undefined;
let sessionsEnded = 0;
let delivery: Promise<void> | undefined;

export function noteEnd(session: string, reason: string): void {
  cleared = reason === "clear" ? session : undefined;
  delivery = undefined;
  sessionsEnded += 1;
}

/** After `/clear`, as soon as the new session has its id. */
export async function inheritIfCleared(client: Client): Promise<void> {
  if (cleared !== undefined && cleared !== (await client.session.id())) await inherit(client);
}

/** Asks once for each session. A prompt waits for this, so that its first request carries the note. */
export function inherit(client: Client): Promise<void> {
  delivery ??= deliver(client, cleared).catch((error: unknown) =>
    client.ui.log(`No memory was handed over: ${causeOf(error)}`),
  );
  cleared = undefined;
  return delivery;
}

async function deliver(client: Client, from: string | undefined): Promise<void> {
  const heir = sessionsEnded;
  const handoff = await bridge(client, "handoff", { cleared: from });
  // A second `/clear` may have come meanwhile, which asks for a blank slate.
  if (!handoff || heir !== sessionsEnded) return;
  await client.session.append({ message: { type: "user", content: [{ type: "text", text: handoff.note }] } });
  client.ui.log(handoff.notice);
}
