// Background work: the client's figures, the autopilot, and summary calls.

import type { Client } from "claude-code";
import { advance } from "./agenda.ts";
import { bridge, inBackground, say, TRANSCRIPT_LAG_MS } from "./bridge.ts";
import { lever } from "./lever.ts";
import type { Figures } from "./protocol.ts";
import { chooseLifetime, renew } from "./savers.ts";
import { type Loop, mainLoop, state } from "./state.ts";

/** A timer stands still while the machine sleeps, so a long wait is made of short ones. */
const LONGEST_WAIT_MS = 30_000;

const { upkeep } = state;

export function checkSoon(client: Client): void {
  checkAt(client, Date.now() + TRANSCRIPT_LAG_MS);
}

function checkAt(client: Client, time: number): void {
  upkeep.timer?.cancel();
  upkeep.timer = client.clock.after(Math.max(1, Math.min(time - Date.now(), LONGEST_WAIT_MS)), () => {
    upkeep.timer = undefined;
    if (Date.now() < time) checkAt(client, time);
    else inBackground(client, check(client));
  });
}

async function check(client: Client): Promise<void> {
  if (state.agenda.isWaiting) await advance(client);
  const reply = await bridge(client, "check", mainLoop().isRunning ? {} : { figures: await figures(client) });
  upkeep.isWatched = reply.isWatched;
  if (reply.checkAt !== null && !upkeep.timer) checkAt(client, reply.checkAt);
  say(client, reply.notice);
  await chooseLifetime(client, reply.lifetime);
  if (reply.renew && !mainLoop().isRunning) {
    await renew(client);
    checkSoon(client);
  }
  if (reply.learn && !state.savers.hasLearnt) {
    state.savers.hasLearnt = true;
    inBackground(client, bridge(client, "learn", {}));
  }
  if (reply.summarise) await summarise(client);
}

/** Runs beside the loop's request, and so adds nothing to it. What it decides is applied before a later one. */
export async function checkInTurn(client: Client, loop: Loop): Promise<void> {
  if (!upkeep.isWatched || loop.isChecking || loop.isStuck || loop.due || loop.requestsSinceRewrite <= 1) return;
  loop.isChecking = true;
  try {
    const reply = await bridge(client, "check", { agent: loop.agent });
    upkeep.isWatched = reply.isWatched;
    say(client, reply.notice);
  } finally {
    loop.isChecking = false;
  }
}

async function summarise(client: Client): Promise<void> {
  if (upkeep.isSummarising) return;
  upkeep.isSummarising = true;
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
    upkeep.isSummarising = false;
  }
}

async function figures(client: Client): Promise<Figures> {
  const { context, rateLimits, promptCache } = await client.session.usage();
  const model = await client.session.model();
  // The threshold comes only with a breakdown, which walks the whole conversation.
  if (upkeep.limits?.window !== context.window || upkeep.limits.model !== model) {
    const detailed = await lever.around(() => client.session.usage({ breakdown: "summary" }));
    const { breakdown } = detailed.context;
    upkeep.limits = {
      model,
      window: context.window,
      threshold: breakdown?.autoCompactThreshold,
      thresholdSource: breakdown?.autocompactSource,
      compactsItself: breakdown?.isAutoCompactEnabled,
    };
  }
  return { ...upkeep.limits, rateLimits, cacheExpiresAt: promptCache?.expiresAt };
}
