// What the plugin and `throughline-top bridge` say to each other. The other half is src/serve/bridge/protocol.rs.

import type { Message, RateLimit, ToolContent, ToolSpec } from "claude-code";

export const PROTOCOL = 2;

export type Proof = "heard" | "withheld" | "awaited";

export type Presence = {
  client: string;
  session: string;
  version: string;
  isInteractive: boolean;
  proof: Proof;
  isCompactionDisabled: boolean;
  hasSchedules: boolean;
  turnStarted: number;
};

export type Via = "switch" | "command" | "lever" | "copy";

export type Agenda = { now: Via | null; due: { agent: string | null; inMidTurn: boolean }[]; isWaiting: boolean };

export type Job = { id: unknown; system: string; prompt: string; maxTokens: number; timeoutMs: number };

/** A row of the new conversation: the handle of one that stays whole, or one to build. */
export type Row = string | Message;

export type Rewrite =
  | { kind: "rows"; rows: Row[]; ticket: string }
  | { kind: "resume"; session: string; ticket: string }
  | { kind: "skip"; notice: string | null }
  | { kind: "pass" };

export type Figures = {
  model: string;
  window: number;
  threshold: number | undefined;
  thresholdSource: string | undefined;
  compactsItself: boolean | undefined;
  rateLimits: RateLimit[];
  cacheExpiresAt: number | undefined;
};

export type Outline = { handle: string | undefined; role: string; opening: string; calls: string[]; results: string[] };

/** A line for the user. */
export type Notice = string | null;

export type Greeting = { follow: [session: string, notice: string] | null; notice: Notice };

export type Checked = {
  isWatched: boolean;
  checkAt: number | null;
  summarise: boolean;
  renew: boolean;
  lifetime: string | null;
  notice: Notice;
  learn: boolean;
};

/** A subagent, by the stem of its transcript. Without one, a call is about the main loop. */
type About = { agent?: string | undefined };

/** Each call's arguments and its reply. */
export type Calls = {
  start: [object, { tools: ToolSpec[]; markers: string[] }];
  greet: [{ hasToolSearch: boolean }, { session: Greeting; keptTools: string[] | null; lifetime: string | null }];
  learn: [object, null];
  renewed: [{ usage: unknown; time: number }, null];
  tool: [{ name: string; input: object }, ToolContent];
  vet: [{ name: string; input: object }, objection: string | null];
  handoff: [{ cleared?: string; lastRow?: string | undefined }, { note: string; notice: string } | null];
  check: [About & { figures?: Figures }, Checked];
  job: [{ finished?: { id: unknown; text: string; model: string | undefined; usage: unknown } }, Job | null];
  command: [{ name: string }, Notice];
  agenda: [{ running: { main: boolean; agents: string[] } }, Agenda];
  rewrite: [About & { via: Via; rows: Outline[] | undefined }, Rewrite];
  compaction: [About & { trigger: string; rows: Outline[] }, Rewrite];
  settle: [{ ticket: string; failure: string | undefined; isOvertaken?: boolean }, Notice];
  abandon: [About & { via: Via; since: number }, Notice];
};
