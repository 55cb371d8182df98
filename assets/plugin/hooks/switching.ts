// Moves the client to another session: a copy that we have just written, or the one in which the work went on.

import type { Client } from "claude-code";
import { bridge, causeOf, inBackground, say } from "./bridge.ts";
import { hideRepeated } from "./compaction.ts";
import type { Greeting } from "./protocol.ts";
import { chooseLifetime, hasToolSearch, keepTools } from "./savers.ts";
import { mainLoop, state } from "./state.ts";

/** A client that has only just started takes no switch yet. */
const FOLLOW_TRIES = 20;
const FOLLOW_PAUSE_MS = 100;

/** Rejects, with nothing changed, if the user has added anything since `inputs` was counted. */
export async function switchTo(client: Client, session: string, inputs: number): Promise<void> {
  const draft = await client.prompt.read();
  if (inputs !== state.inputs || mainLoop().isRunning) throw new Error("a prompt was sent meanwhile");
  state.isSwitching = true;
  const failure = await client.session.load(session).then(() => "Claude Code did not open the copy", causeOf);
  state.isSwitching = false;
  // The binary deletes a copy that was not opened, so nothing that fails after the switch may pass for that.
  if ((await client.session.id()) !== session) throw new Error(failure);
  inBackground(client, restoreScreen(client, draft.text));
}

async function restoreScreen(client: Client, draft: string): Promise<void> {
  hideRepeated(client, []);
  if (draft !== "" && (await client.prompt.read()).text === "") await client.prompt.fill({ text: draft });
}

async function introduce(client: Client): Promise<Greeting> {
  const { session, keptTools, lifetime } = await bridge(client, "greet", {
    hasToolSearch: await hasToolSearch(client),
  });
  keepTools(client, keptTools);
  await chooseLifetime(client, lifetime);
  return session;
}

/** Has the binary look at the session that the client has opened. */
export async function greet(client: Client): Promise<void> {
  const inputs = state.inputs;
  const session = await client.session.id();
  const { follow, notice } = await introduce(client);
  // Whoever opens it a second time means it.
  if (!follow || state.followedFrom.has(session)) return say(client, notice);
  state.followedFrom.add(session);
  const [newest, followed] = follow;
  const attempt = async (triesLeft: number): Promise<void> => {
    try {
      await switchTo(client, newest, inputs);
      say(client, followed);
      await introduce(client);
    } catch {
      if (triesLeft === 0 || inputs !== state.inputs) return say(client, notice);
      client.clock.after(FOLLOW_PAUSE_MS, () => void attempt(triesLeft - 1));
    }
  };
  client.clock.after(1, () => void attempt(FOLLOW_TRIES));
}
