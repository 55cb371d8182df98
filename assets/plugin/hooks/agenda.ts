// Does what the binary says about the requests that wait: at once between turns, or else before a loop's next request.

import type { Client } from "claude-code";
import { bridge, causeOf, inBackground, reportFault, say, TRANSCRIPT_LAG_MS } from "./bridge.ts";
import { endRewrite, heldRows, MARK, settle } from "./compaction.ts";
import { lever } from "./lever.ts";
import type { Rewrite, Via } from "./protocol.ts";
import { type Attempt, type Loop, mainLoop, state } from "./state.ts";
import { switchTo } from "./switching.ts";

/** Compactions on three requests in a row make the client end the turn as thrashing. */
const REQUESTS_BETWEEN_REWRITES = 3;

/** Never rejects. A call during a pass makes that go round once more. */
export function advance(client: Client): Promise<void> {
  state.agenda.isStale = true;
  state.agenda.pass ??= pass(client)
    .catch((error: unknown) => reportFault(client, error))
    .finally(() => {
      state.agenda.pass = undefined;
    });
  return state.agenda.pass;
}

async function pass(client: Client): Promise<void> {
  while (state.agenda.isStale) {
    state.agenda.isStale = false;
    const loops = [...state.loops.values()];
    const agents = loops.flatMap((loop) => (loop.isRunning ? (loop.agent ?? []) : []));
    const { now, due, isWaiting } = await bridge(client, "agenda", { running: { main: mainLoop().isRunning, agents } });
    state.agenda.isWaiting = isWaiting;
    for (const loop of loops) {
      const own = due.find((entry) => (entry.agent ?? undefined) === loop.agent);
      loop.due = own && (own.inMidTurn ? "request" : "turn");
    }
    if (now && !mainLoop().isRunning) await applyNow(client, now);
    state.agenda.isStale ||= now !== null;
  }
}

async function applyNow(client: Client, via: Via): Promise<void> {
  const [inputs, started] = [state.inputs, Date.now()];
  await state.lineWritten;
  const rows = via === "command" ? undefined : await heldRows(client);
  const rewrite = rows || via === "copy" ? await bridge(client, "rewrite", { via, rows }) : await compact(client, via);
  if (rewrite?.kind === "skip" && (rows || via === "copy")) say(client, rewrite.notice);
  if (rewrite?.kind !== "resume") return;
  const failure = await switchTo(client, rewrite.session, inputs).then(() => undefined, causeOf);
  if (failure) client.ui.debug(failure);
  await settle(client, { ticket: rewrite.ticket, failure, isOvertaken: state.presence.turnStarted >= started });
}

/** `$.session.compact()` would pass this plugin by and run the lossy summary, so this runs the command. */
async function compact(client: Client, via: Via): Promise<Rewrite | undefined> {
  const loop = mainLoop();
  if (state.presence.proof !== "heard") return undefined;
  const attempt: Attempt = { via, since: Date.now() };
  loop.attempt = attempt;
  // After Esc, the client refuses a plugin's commands until the user has sent something.
  await client.command
    .run({ command: "compact", args: MARK })
    .catch((error: unknown) => client.ui.debug(causeOf(error)));
  // The command's own rows come a moment after its end, and must not pass for something that the user sent.
  if (attempt.rewrite?.kind === "resume") await client.clock.sleep(TRANSCRIPT_LAG_MS);
  await conclude(client, loop);
  if (attempt.answer && !attempt.rewrite) throw new Error((await attempt.answer).skip);
  return attempt.rewrite;
}

/**
 * The last of our hooks before a loop's request. It is one of those that an organisation's guard withholds together
 * with compaction, so that it runs at all is the proof that we will be the one to answer.
 */
export async function approach(client: Client, loop: Loop, startsTurn: boolean): Promise<void> {
  const isSpaced = startsTurn || loop.requestsSinceRewrite >= REQUESTS_BETWEEN_REWRITES;
  const isDue = loop.due === "request" || (loop.due === "turn" && startsTurn);
  if (isDue && isSpaced && !loop.attempt) {
    loop.due = undefined;
    loop.attempt = { via: "lever", since: Date.now() };
    await lever.raise(client, loop);
  } else {
    await lever.whenDown();
    loop.approachingSince = Date.now();
  }
}

/** The loop is making its request, or its turn has ended. */
export async function arrive(client: Client, loop: Loop): Promise<void> {
  loop.approachingSince = undefined;
  await lever.lower(loop);
  const wasAttempted = loop.attempt?.via === "lever";
  const concluded = wasAttempted ? conclude(client, loop) : endRewrite(client, loop);
  inBackground(client, wasAttempted ? concluded.then(() => advance(client)) : concluded);
}

async function conclude(client: Client, loop: Loop): Promise<void> {
  const attempt = loop.attempt;
  loop.attempt = undefined;
  if (attempt?.via === "lever" && attempt.rewrite?.kind !== "rows") loop.isStuck = true;
  await endRewrite(client, loop);
  if (!attempt || attempt.answer) return;
  say(client, await bridge(client, "abandon", { agent: loop.agent, via: attempt.via, since: attempt.since }));
}
