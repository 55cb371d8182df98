// The variable that makes the client raise a compaction before its next request.
//
// It is the whole process's, so it is up for one loop at a time and for a few milliseconds. Meanwhile other loops
// wait short of their requests, and tools short of starting, so that nothing else sees it or inherits it.

import type { Client } from "claude-code";
import { type Loop, state } from "./state.ts";

/** The client reads the leading number. The rest tells a plugin that finds it that it is ours, and what it replaced. */
const RAISED = "0.001 throughline-top";
/** A tool that has run for this long has started its process, and a loop has reached its request or never will. */
const UNDER_WAY_MS = 750;
const LONGEST_UP_MS = 2000;
const PAUSE_MS = 5;

class Lever {
  #down: Promise<void> | undefined;
  #release: (() => Promise<void>) | undefined;
  #holder: Loop | undefined;
  #lastUp = 0;
  /** When each running tool call began. */
  readonly #calls = new Set<{ since: number }>();

  async whenDown(): Promise<void> {
    while (this.#down) await this.#down;
  }

  /** A compaction that comes now may be one that the variable set off, in any loop. */
  get isSuspect(): boolean {
    return this.#release !== undefined || Date.now() < this.#lastUp + LONGEST_UP_MS;
  }

  async around<T>(runTool: () => Promise<T>): Promise<T> {
    while (this.#down) await this.#down;
    const call = { since: Date.now() };
    this.#calls.add(call);
    try {
      return await runTool();
    } finally {
      this.#calls.delete(call);
    }
  }

  async raise(client: Client, loop: Loop): Promise<void> {
    while (this.#down) await this.#down;
    let open: () => void = () => undefined;
    this.#down = new Promise((resolve) => {
      open = resolve;
    });
    const finish = () => {
      this.#down = undefined;
      this.#holder = undefined;
      open();
    };
    try {
      while (this.#isAnythingStarting()) await client.clock.sleep(PAUSE_MS);
      const own = await client.env.getThreshold();
      const timer = client.clock.after(LONGEST_UP_MS, () => void this.lower(loop));
      this.#holder = loop;
      this.#release = async () => {
        timer.cancel();
        await this.#restore(client, own).finally(finish);
      };
      await client.env.setThreshold(own === undefined ? RAISED : `${RAISED} ${own}`);
    } catch (error) {
      await (this.#release ? this.lower(loop) : finish());
      throw error;
    }
  }

  /** Does nothing unless it is up for `loop`. */
  async lower(loop: Loop): Promise<void> {
    if (this.#holder !== loop) return;
    const release = this.#release;
    this.#release = undefined;
    await (release ? release() : this.#down);
  }

  /** For a plugin that was reloaded, or a client that was started, while the variable was up. */
  async recover(client: Client): Promise<void> {
    const value = await client.env.getThreshold();
    if (value?.startsWith(RAISED)) await client.env.setThreshold(value.slice(RAISED.length + 1) || undefined);
  }

  /** Until that has worked, every compaction is suspect. */
  async #restore(client: Client, own: string | undefined): Promise<void> {
    this.#lastUp = Number.POSITIVE_INFINITY;
    try {
      await client.env.setThreshold(own);
      this.#lastUp = Date.now();
    } catch {
      client.clock.after(LONGEST_UP_MS, () => void this.#restore(client, own));
    }
  }

  #isAnythingStarting(): boolean {
    const approaches = [...state.loops.values()].flatMap((loop) => loop.approachingSince ?? []);
    const starts = [...this.#calls].map((call) => call.since);
    return [...approaches, ...starts].some((since) => Date.now() < since + UNDER_WAY_MS);
  }
}

export const lever = new Lever();
