// Runs the binary, which makes every decision: one JSON call in, one JSON reply out.

import type { Client } from "claude-code";
import { installed } from "./installed.ts";
import { lever } from "./lever.ts";
import { type Calls, type Notice, PROTOCOL } from "./protocol.ts";
import { state } from "./state.ts";

/** The client gives a handler ten seconds, and then goes on as if there were none. */
export const IN_A_HANDLER_MS = 8000;
/** The binary reads the transcript, which the client writes a moment late. */
export const TRANSCRIPT_LAG_MS = 150;
const AT_LEISURE_MS = 120_000;

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function say(client: Client, notice: Notice): void {
  if (notice) client.ui.log(notice);
}

/** For work that nobody waits for. Its failure is in the client's debug log. */
export function inBackground(client: Client, work: Promise<unknown>): void {
  work.catch((error: unknown) => client.ui.debug(causeOf(error)));
}

/** Rejects with one sentence that names the cause. */
export async function bridge<Name extends keyof Calls>(
  client: Client,
  call: Name,
  args: Calls[Name][0],
  timeoutMs = AT_LEISURE_MS,
): Promise<Calls[Name][1]> {
  const [session, cwd] = await Promise.all([client.session.id(), client.session.root()]);
  await lever.whenDown();
  const presence = { ...state.presence, session };
  const stdin = JSON.stringify({ protocol: PROTOCOL, session, cwd, presence, call, ...args }, wellFormed);
  const program = installed.bridge[0];
  const done = await client.process.run(installed.bridge, { stdin, timeoutMs }).catch((error: unknown) => {
    throw new Error(`${program} cannot be run, so run \`throughline-top install\` again (${causeOf(error)})`);
  });
  const answer = parse(done.stdout);
  if (answer?.error !== undefined) throw new Error(answer.error);
  if (answer?.protocol === PROTOCOL) return answer.reply as Calls[Name][1];
  const detail = done.stderr.trim().split("\n")[0] || `exit code ${done.exitCode}`;
  throw new Error(`${program} does not match this plugin, so run \`throughline-top install\` again (${detail})`);
}

/** Tells whoever waits for a change why the binary cannot. */
export function reportFault(client: Client, error: unknown): void {
  const fault = JSON.stringify({ time: Date.now(), cause: causeOf(error) });
  client.ui.debug(causeOf(error));
  inBackground(client, client.fs.write(`${installed.mailbox}/${state.presence.client}.fault`, fault));
}

/** The binary's JSON parser refuses half a surrogate pair. */
function wellFormed(_: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

function parse(stdout: string): { protocol?: number; reply?: unknown; error?: string } | undefined {
  try {
    return JSON.parse(stdout);
  } catch {
    return undefined;
  }
}
