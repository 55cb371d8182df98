// Puts the binary's rows in place of the conversation, through the client's compaction.

import type { Client, Compacted, Compaction, Message } from "claude-code";
import { bridge, causeOf } from "./bridge.ts";
import type { Outline, Request, Rewrite, Row } from "./protocol.ts";

/** The argument of our own `/compact`, which tells it from one that the user typed. */
const MARK = "throughline-top";
/** After Esc, the client refuses a mod's commands with these words until the user has sent something. */
const INTERRUPTED = "nobody has sent input since";

type Attempt = { request: Request; rewrite?: Rewrite; failure?: string; prompted?: boolean };

let attempt: Attempt | undefined;

export function isOurs(compaction: Compaction): boolean {
  return compaction.instructions?.trim() === MARK;
}

export function notePrompt(): void {
  if (attempt?.rewrite) attempt.prompted = true;
}

/** `client.session.compact()` would pass this mod by and run the lossy summary, so this runs the command. */
export async function apply(client: Client, request: Request): Promise<"settled" | "too early"> {
  const current: Attempt = { request };
  attempt = current;
  try {
    const { text } = await client.command.run({ command: "compact", args: MARK });
    if (!current.rewrite) current.failure ??= `Claude Code did not hand over the conversation (${text})`;
    if (current.rewrite?.kind === "resume") await resume(client, current.rewrite.session, current);
  } catch (error) {
    current.failure = causeOf(error);
  }
  attempt = undefined;
  if (!current.rewrite && current.failure?.includes(INTERRUPTED)) return "too early";
  const ticket = current.rewrite && "ticket" in current.rewrite ? current.rewrite.ticket : undefined;
  await bridge(client, "settle", { request, ticket, failure: current.failure });
  return "settled";
}

/** Answers our own `/compact`. Anything but an answer would end in the lossy summary, so it never rejects. */
export async function answerOurs(client: Client, compaction: Compaction): Promise<Compacted> {
  const current = attempt;
  if (!current) return { skip: "throughline-top has asked for nothing" };
  try {
    const rewrite = await ask(client, compaction, current.request);
    current.rewrite = rewrite;
    if (rewrite.kind === "rows") return { messages: resolve(rewrite.rows, compaction.messages) };
    return { skip: rewrite.kind === "skip" ? rewrite.reason : "throughline-top goes on in a copy" };
  } catch (error) {
    current.failure = causeOf(error);
    return { skip: current.failure };
  }
}

/** Answers a compaction that the client began by itself, or leaves it to the client. */
export async function answerAutomatic(client: Client, compaction: Compaction): Promise<Compacted | undefined> {
  const rewrite = await ask(client, compaction, undefined);
  if (rewrite.kind === "skip") return { skip: rewrite.reason };
  if (rewrite.kind !== "rows") return undefined;
  const messages = resolve(rewrite.rows, compaction.messages);
  const settled = { request: undefined, ticket: rewrite.ticket, failure: undefined };
  client.clock.after(1, () => bridge(client, "settle", settled).catch(() => null));
  return { messages };
}

function ask(client: Client, compaction: Compaction, request: Request | undefined): Promise<Rewrite> {
  return bridge(client, "rewrite", { request, trigger: compaction.trigger, rows: compaction.messages.map(outline) });
}

function outline(message: Message): Outline {
  return {
    handle: message.handle,
    role: message.role,
    calls: message.toolUses.map((use) => use.tool_use_id),
    results: (message.toolResults ?? []).map((result) => result.tool_use_id),
  };
}

/** The client would build an empty row for a handle that it doesn't know, so each is looked up first. */
function resolve(rows: Row[], held: readonly Message[]): Message[] {
  const byHandle = new Map(held.map((message) => [message.handle, message]));
  const messages = rows.flatMap((row) => (typeof row === "string" ? (byHandle.get(row) ?? []) : row));
  if (rows.length === 0 || messages.length !== rows.length)
    throw new Error("the rows to hand back do not match the plan");
  return messages;
}

async function resume(client: Client, session: string, current: Attempt): Promise<void> {
  const draft = await client.prompt.read();
  if (current.prompted) throw new Error("a prompt was sent meanwhile, so try again");
  const { text } = await client.command.run({ command: "resume", args: session });
  if ((await client.session.id()) !== session) throw new Error(`Claude Code did not resume the copy (${text})`);
  if (draft.text !== "") await client.prompt.fill({ text: draft.text });
}
