// Gives a new session the memory that the binary holds for it.

import type { Client } from "claude-code";
import { bridge, causeOf } from "./bridge.ts";

let cleared: string | undefined;
let served: string | undefined;
let delivery: Promise<void> = Promise.resolve();

export function noteClear(session: string): void {
  cleared = session;
}

/** After `/clear`, as soon as the new session has its id. */
export async function inheritIfCleared(client: Client): Promise<void> {
  if (cleared !== undefined && cleared !== (await client.session.id())) await inherit(client);
}

/** Asks once for each session. A prompt waits for this, so that its first request carries the note. */
export async function inherit(client: Client): Promise<void> {
  const session = await client.session.id();
  if (session !== served) {
    served = session;
    delivery = deliver(client, cleared).catch((error: unknown) =>
      client.ui.log(`No memory was handed over: ${causeOf(error)}`),
    );
    cleared = undefined;
  }
  await delivery;
}

async function deliver(client: Client, from: string | undefined): Promise<void> {
  const handoff = await bridge(client, "handoff", { cleared: from });
  if (!handoff) return;
  await client.session.append({ message: { type: "user", content: [{ type: "text", text: handoff.note }] } });
  client.ui.log(handoff.notice);
}
