// Takes requests from the mailbox and applies them, one at a time, between turns.
// A claimed request lives only here, so it ends with the client and can never be applied later.

import type { Client } from "claude-code";
import { bridge, causeOf } from "./bridge.ts";
import { installed } from "./installed.ts";
import type { Request } from "./protocol.ts";
import { apply } from "./rewrite.ts";

const RETRY_MS = 500;

let waiting: Request[] = [];
let listening: string | undefined;
let deferred: Request | undefined;
let retryAt = 0;
let lastSeen = "";
let isInTurn = false;
let isApplying = false;

export function setInTurn(value: boolean): void {
  isInTurn = value;
}

export function isFree(): boolean {
  return !isInTurn && !isApplying && waiting.length === 0;
}

export function enqueue(request: Request): void {
  waiting.push(request);
}

/** What was asked of one conversation must not be done to the next. */
export async function stopListening(client: Client, session: string): Promise<void> {
  waiting = [];
  listening = undefined;
  await client.fs.write(`${installed.mailbox}/${session}.listening`, "");
}

/** Starts no process unless a request is there. */
export async function collect(client: Client, onNudge: () => void): Promise<void> {
  const session = await client.session.id();
  if (session !== listening) {
    listening = session;
    await client.fs.write(`${installed.mailbox}/${session}.listening`, "yes");
  }
  const path = `${installed.mailbox}/${session}.request`;
  if (!(await client.fs.exists(path))) return;
  const text = await client.fs.read(path);
  if (text === lastSeen) return;
  lastSeen = text;
  try {
    const request = await bridge(client, "claim", { busy: !isFree() });
    if (request) enqueue(request);
    else onNudge();
  } catch (error) {
    await reportFault(client, JSON.parse(text), error);
  }
}

export async function applyNext(client: Client): Promise<void> {
  const request = waiting[0];
  if (!request || isInTurn || isApplying || Date.now() < retryAt) return;
  isApplying = true;
  try {
    if ((await apply(client, request)) === "too early") {
      retryAt = Date.now() + RETRY_MS;
      if (deferred !== request) await bridge(client, "defer", { request });
      deferred = request;
    } else {
      drop(request);
    }
  } catch (error) {
    drop(request);
    await reportFault(client, request, error);
  } finally {
    isApplying = false;
  }
}

function drop(request: Request): void {
  waiting = waiting.filter((other) => other !== request);
}

/** The one answer that the mod writes itself, for when the binary can't. */
function reportFault(client: Client, request: Request, error: unknown): Promise<void> {
  const answer = { state: "failed", cause: causeOf(error) };
  return client.fs.write(`${installed.mailbox}/${request.id}.answer`, JSON.stringify(answer));
}
