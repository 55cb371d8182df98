// Puts the binary's rows in place of a conversation, as the answer to a compaction.
//
// A compaction that we have started must be answered, whatever fails: otherwise the client runs its lossy summary.

import type { Client, Compacted, Compaction, Message } from "claude-code";
import { bridge, causeOf, IN_A_HANDLER_MS, reportFault, say, TRANSCRIPT_LAG_MS } from "./bridge.ts";
import { lever } from "./lever.ts";
import type { Calls, Outline, Rewrite, Row } from "./protocol.ts";
import { type Attempt, type Loop, loopOf, state } from "./state.ts";

/** The argument of our own `/compact`, which tells it from one that the user typed. */
export const MARK = "throughline-top";
/** Enough to tell a reply of the model's from one that the client made up. */
const OPENING_CHARACTERS = 32;
export const UNCHANGED = { skip: "throughline-top left the conversation as it is" };

/** Whether it may be ours, and so must never reach the client's summary. */
export function mayBeOurs(compaction: Compaction): boolean {
  if (compaction.trigger === "manual") return compaction.instructions?.trim() === MARK;
  return compaction.trigger !== "plugin" && (loopOf(compaction.agentId).attempt?.via === "lever" || lever.isSuspect);
}

/** Undefined leaves it to the client. */
export async function answerCompaction(client: Client, compaction: Compaction): Promise<Compacted | undefined> {
  const loop = loopOf(compaction.agentId);
  const attempt = loop.attempt;
  const rows = compaction.messages.map(outline);
  if (!mayBeOurs(compaction)) {
    if (!state.isActive || !["auto", "precompute"].includes(compaction.trigger)) return undefined;
    const about = { agent: loop.agent, trigger: compaction.trigger, rows };
    return carryOut(client, loop, await bridge(client, "compaction", about, IN_A_HANDLER_MS), compaction);
  }
  const trigger = attempt?.via === "lever" ? "auto" : "manual";
  if (!attempt || attempt.answer || compaction.trigger !== trigger) return UNCHANGED;
  attempt.answer = answerAttempt(client, loop, attempt, compaction, rows).catch((error: unknown) => {
    reportFault(client, error);
    return { skip: causeOf(error) };
  });
  return attempt.answer;
}

async function answerAttempt(client: Client, loop: Loop, attempt: Attempt, compaction: Compaction, rows: Outline[]) {
  await lever.lower(loop);
  attempt.rewrite = await bridge(client, "rewrite", { agent: loop.agent, via: attempt.via, rows }, IN_A_HANDLER_MS);
  return carryOut(client, loop, attempt.rewrite, compaction) ?? UNCHANGED;
}

function carryOut(client: Client, loop: Loop, rewrite: Rewrite, compaction: Compaction): Compacted | undefined {
  if (rewrite.kind === "pass") return undefined;
  if (rewrite.kind === "resume") return { skip: "throughline-top goes on in a copy" };
  if (rewrite.kind === "skip") {
    say(client, rewrite.notice);
    return UNCHANGED;
  }
  const messages = resolve(rewrite.rows, compaction.messages);
  const failure = messages ? undefined : "the rows to hand back do not match the plan";
  const settled = new Promise<void>((start) => client.clock.after(1, start)).then(() =>
    settle(client, { ticket: rewrite.ticket, failure }),
  );
  if (loop.agent === undefined)
    state.lineWritten = settled.then(() => new Promise((end) => client.clock.after(TRANSCRIPT_LAG_MS, end)));
  if (!messages) return UNCHANGED;
  loop.requestsSinceRewrite = 0;
  loop.isRewriting = true;
  return { messages };
}

export async function settle(client: Client, end: Calls["settle"][0]): Promise<void> {
  try {
    say(client, await bridge(client, "settle", end));
  } catch (error) {
    reportFault(client, error);
  }
}

/** Once the client has taken the rows in. */
export async function endRewrite(client: Client, loop: Loop): Promise<void> {
  if (!loop.isRewriting) return;
  loop.isRewriting = false;
  if (loop.agent !== undefined || !state.presence.isInteractive) return;
  hideRepeated(client, (await heldRows(client)) ?? []);
}

export function hideRepeated(client: Client, rows: Outline[]): void {
  if (state.repeated.size === 0 && rows.length === 0) return;
  state.repeated = new Set(rows.map((row) => row.handle));
  client.ui.redraw();
}

/** Undefined on a client that shows its rows only to a compaction. */
export async function heldRows(client: Client): Promise<Outline[] | undefined> {
  const messages = await client.session.messages(await client.session.id()).catch(() => undefined);
  return Array.isArray(messages) ? messages.map(outline) : undefined;
}

function outline(message: Message): Outline {
  return {
    handle: message.handle,
    role: message.role,
    opening: message.role === "assistant" ? message.text.slice(0, OPENING_CHARACTERS) : "",
    calls: message.toolUses.map((use) => use.tool_use_id),
    results: (message.toolResults ?? []).map((result) => result.tool_use_id),
  };
}

/** The client would build an empty row for a handle that it doesn't know, so each is looked up first. */
function resolve(rows: Row[], held: readonly Message[]): Message[] | undefined {
  const byHandle = new Map(held.map((message) => [message.handle, message]));
  const messages = rows.flatMap((row) => (typeof row === "string" ? (byHandle.get(row) ?? []) : row));
  return rows.length > 0 && messages.length === rows.length ? messages : undefined;
}
