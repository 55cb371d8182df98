// Background work between turns: the client's figures, the autopilot, and summary calls.

import type { Client } from "claude-code";
import { bridge } from "./bridge.ts";
import type { Figures } from "./protocol.ts";
import { enqueue, isFree } from "./requests.ts";

/** The binary reads the transcript, which the client writes a moment late. */
const TRANSCRIPT_LAG_MS = 150;

let checkAt: number | null = null;
let known: { model: string; window: number; threshold: number | undefined } | undefined;
let isSummarising = false;

export function checkSoon(): void {
  checkAt = Date.now() + TRANSCRIPT_LAG_MS;
}

/** Compares wall-clock times, where a timer would stand still while the machine sleeps. */
export async function checkIfDue(client: Client): Promise<void> {
  if (checkAt === null || Date.now() < checkAt || !isFree()) return;
  checkAt = null;
  const reply = await bridge(client, "check", { figures: await figures(client) });
  checkAt ??= reply.checkAt;
  if (reply.request && isFree()) enqueue(reply.request);
  if (reply.summarise) void summarise(client).catch(() => undefined);
}

async function summarise(client: Client): Promise<void> {
  if (isSummarising) return;
  isSummarising = true;
  try {
    let job = await bridge(client, "job", {});
    while (job) {
      const { system, prompt, maxTokens, timeoutMs } = job;
      const result = await client.model.complete({ model: "haiku", system, prompt, maxTokens, timeoutMs });
      if (!result.isAnswered) return;
      job = await bridge(client, "job", {
        finished: { id: job.id, text: result.text, model: result.model, usage: result.usage },
      });
    }
  } finally {
    isSummarising = false;
  }
}

async function figures(client: Client): Promise<Figures> {
  const { context, rateLimits, promptCache } = await client.session.usage();
  const model = await client.session.model();
  // The threshold comes only with a breakdown, which walks the whole conversation.
  if (known?.window !== context.window || known.model !== model) {
    const detailed = await client.session.usage({ breakdown: "summary" });
    known = { model, window: context.window, threshold: detailed.context.breakdown?.autoCompactThreshold };
  }
  return { ...known, rateLimits, cacheExpiresAt: promptCache?.expiresAt };
}
