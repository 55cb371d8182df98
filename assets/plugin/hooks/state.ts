// All that the plugin remembers. Requests, and what is to become of them, are the binary's.

import type { Compacted } from "claude-code";
import type { Figures, Presence, Rewrite, Via } from "./protocol.ts";

/** The main loop, or a subagent's. */
export type Loop = {
  /** Undefined for the main loop. */
  agent: string | undefined;
  isRunning: boolean;
  requestsSinceRewrite: number;
  /** A change waits for its next request, or only for the first of a turn. */
  due: "request" | "turn" | undefined;
  /** When it last passed our hooks on its way to a request that it has not made yet. */
  approachingSince: number | undefined;
  isChecking: boolean;
  /** A change before a request has come to nothing in this turn, so the autopilot is not asked again in it. */
  isStuck: boolean;
  /** The client is taking our rows in, and treats that as a compaction. */
  isRewriting: boolean;
  /** The compaction that we have started for it, and not yet seen the end of. */
  attempt: Attempt | undefined;
};

export type Attempt = { via: Via; since: number; rewrite?: Rewrite; answer?: Promise<Compacted> };

export const state = {
  presence: {
    client: crypto.randomUUID(),
    version: "",
    isInteractive: false,
    proof: "awaited",
    isCompactionDisabled: false,
    hasSchedules: false,
    turnStarted: 0,
  } as Omit<Presence, "session">,
  /** False in the clients that our own summary calls start. */
  isActive: false,
  /** A typed prompt has been submitted, and the event that proves that we would answer has yet to follow. */
  awaitsProof: false,
  /** What our stubs and records begin with. */
  markers: [] as string[],
  loops: new Map<string | undefined, Loop>(),
  /** Counts what the user has added to the conversation, so that no switch leaves any of it behind. */
  inputs: 0,
  /** The client is switching to a copy of ours, and treats that as a resume. */
  isSwitching: false,
  /** It does so by `/resume`, with this many inputs counted, because it has no other way. */
  resuming: undefined as { session: string; inputs: number } | undefined,
  /** The rows that the newest rewrite in place wrote again, which the screen already shows. */
  repeated: new Set<string | undefined>(),
  /** Settles once our line about that rewrite is in the transcript, from where a copy takes it. */
  lineWritten: Promise.resolve(),
  agenda: { pass: undefined as Promise<void> | undefined, isStale: false, isWaiting: false },
  /** Settles once the binary has looked at the session that the client has opened. */
  greeting: Promise.resolve(),
  /** The old sessions from which we have moved the user on to their newest copy. */
  followedFrom: new Set<string>(),
  upkeep: {
    isWatched: false,
    isSummarising: false,
    timer: undefined as { cancel(): void } | undefined,
    limits: undefined as Omit<Figures, "rateLimits" | "cacheExpiresAt"> | undefined,
  },
  savers: { keptTools: null as string[] | null, lifetime: undefined as string | undefined, hasLearnt: false },
  handoff: {
    cleared: undefined as { cleared: string; lastRow: string | undefined } | undefined,
    ends: 0,
    delivery: undefined as Promise<void> | undefined,
  },
};

export function loopOf(agentId: string | undefined): Loop {
  const loop = state.loops.get(agentId) ?? {
    agent: agentId === undefined ? undefined : `agent-${agentId}`,
    isRunning: false,
    requestsSinceRewrite: Number.POSITIVE_INFINITY,
    due: undefined,
    approachingSince: undefined,
    isChecking: false,
    isStuck: false,
    isRewriting: false,
    attempt: undefined,
  };
  state.loops.set(agentId, loop);
  return loop;
}

export function mainLoop(): Loop {
  return loopOf(undefined);
}
