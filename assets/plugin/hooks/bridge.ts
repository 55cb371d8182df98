// Runs the binary, which makes every decision: one JSON call in, one JSON reply out.

import type { Client } from "claude-code";
import { installed } from "./installed.ts";
import { type Calls, PROTOCOL } from "./protocol.ts";

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Rejects with one sentence that names the cause. */
export async function bridge<Name extends keyof Calls>(
  client: Client,
  call: Name,
  args: Calls[Name][0],
): Promise<Calls[Name][1]> {
  const [session, cwd] = await Promise.all([client.session.id(), client.session.cwd()]);
  const stdin = JSON.stringify({ protocol: PROTOCOL, session, cwd, call, ...args }, wellFormed);
  const program = installed.bridge[0];
  const done = await client.process.run(installed.bridge, { stdin }).catch((error: unknown) => {
    throw new Error(`${program} cannot be run, so run \`throughline-top install\` again (${causeOf(error)})`);
  });
  const answer = parse(done.stdout);
  if (answer?.error !== undefined) throw new Error(answer.error);
  if (answer?.protocol === PROTOCOL) return answer.reply as Calls[Name][1];
  const detail = done.stderr.trim().split("\n")[0] || `exit code ${done.exitCode}`;
  throw new Error(`${program} does not match this mod, so run \`throughline-top install\` again (${detail})`);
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
