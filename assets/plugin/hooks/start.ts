// Setting the plugin up in a client, and following the sessions that it opens.

import type { Client } from "claude-code";
import { advance } from "./agenda.ts";
import { bridge, causeOf, inBackground } from "./bridge.ts";
import { keepChild } from "./child.ts";
import { hideRepeated } from "./compaction.ts";
import { inheritIfCleared } from "./handoff.ts";
import { lever } from "./lever.ts";
import { mainLoop, state } from "./state.ts";
import { greet } from "./switching.ts";
import { checkSoon } from "./upkeep.ts";

export const COMMANDS = {
  evict: "Move finished tool I/O out of the context; the model can recall it",
  slim: "Rebuild the context from a line for each old turn and the recent ones, losing nothing",
  unevict: "Take back the last /evict or /slim",
};

/** The client binds a new session a moment after it has ended the old one. */
const BINDING_TRIES = 200;
const BINDING_PAUSE_MS = 25;

export async function start(client: Client, isInteractive: boolean): Promise<void> {
  await lever.recover(client);
  // Our own summary calls start a client too.
  state.isActive = !(await client.env.isOwnCall());
  if (!state.isActive) return;
  mainLoop();
  const { presence } = state;
  presence.isInteractive = isInteractive;
  presence.version = (await client.session.version()).version;
  presence.isCompactionDisabled = await client.env.isCompactionDisabled();
  if (presence.proof === "awaited" && (await client.settings.isManaged())) presence.proof = "withheld";
  void keepChild(client);
  try {
    const { tools, markers } = await bridge(client, "start", {});
    state.markers = markers;
    for (const tool of tools) await client.tool.register({ ...tool, isDeferred: false });
    for (const [name, description] of Object.entries(COMMANDS)) await client.command.register({ name, description });
  } catch (error) {
    client.ui.log(causeOf(error));
  }
  open(client, Promise.resolve());
}

/** After `/clear` or `/resume`, the client goes on with another session than `ended`. */
export function followFrom(client: Client, ended: string): void {
  const bound = async () => {
    for (let tries = BINDING_TRIES; tries > 0 && (await client.session.id()) === ended; tries--) {
      await new Promise<void>((resolve) => client.clock.after(BINDING_PAUSE_MS, resolve));
    }
  };
  state.presence.hasSchedules = false;
  hideRepeated(client, []);
  open(client, bound());
}

function open(client: Client, bound: Promise<void>): void {
  inBackground(
    client,
    bound.then(() => inheritIfCleared(client)),
  );
  // A torn rewrite must be on the agenda before the first request.
  state.greeting = bound
    .then(() => greet(client))
    .then(() => advance(client))
    .catch((error: unknown) => client.ui.debug(causeOf(error)));
  void state.greeting.then(() => checkSoon(client));
}
