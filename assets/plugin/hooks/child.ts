// Keeps our one child running. It wakes us when there is mail, so an idle client does nothing.

import type { Client } from "claude-code";
import { advance } from "./agenda.ts";
import { causeOf } from "./bridge.ts";
import { installed } from "./installed.ts";
import { lever } from "./lever.ts";
import { state } from "./state.ts";
import { checkSoon } from "./upkeep.ts";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 60_000;

export async function keepChild(client: Client, pauseMs = FIRST_PAUSE_MS): Promise<void> {
  await lever.whenDown();
  const started = Date.now();
  try {
    for await (const { text } of client.process.spawn([...installed.bridge, "--wake", state.presence.client])) {
      if (text.includes("nudge")) checkSoon(client);
      if (text.includes("request")) void advance(client);
    }
  } catch (error) {
    client.ui.debug(causeOf(error));
  }
  // One that keeps failing is started ever more rarely.
  const pause = Date.now() > started + pauseMs ? FIRST_PAUSE_MS : Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
  client.clock.after(pause, () => void keepChild(client, pause));
}
