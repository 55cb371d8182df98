// What the mod and `throughline-top bridge` say to each other. The other half is src/client/live/protocol.rs.

import type { Message, RateLimit, ToolContent, ToolSpec } from "claude-code";

export const PROTOCOL = 1;

/** Something to do to the conversation. Only the binary looks inside. */
export type Request = { id: string };

export type Job = { id: unknown; system: string; prompt: string; maxTokens: number; timeoutMs: number };

export type Handoff = { note: string; notice: string } | null;

/** A row of the new conversation: the handle of one that stays whole, or one to build. */
export type Row = string | Message;

export type Rewrite =
  | { kind: "rows"; rows: Row[]; ticket: unknown }
  | { kind: "resume"; session: string; ticket: unknown }
  | { kind: "skip"; reason: string; ticket: unknown }
  | { kind: "pass" };

export type Figures = {
  model: string;
  window: number;
  threshold: number | undefined;
  rateLimits: RateLimit[];
  cacheExpiresAt: number | undefined;
};

export type Outline = {
  handle: string | undefined;
  role: string;
  calls: string[];
  results: string[];
};

/** Each call's arguments and its reply. */
export type Calls = {
  start: [object, { tools: ToolSpec[] }];
  tool: [{ name: string; input: object }, ToolContent];
  handoff: [{ cleared: string | undefined }, Handoff];
  check: [{ figures: Figures }, { request: Request | null; checkAt: number | null; summarise: boolean }];
  job: [{ finished?: { id: unknown; text: string; model: string | undefined; usage: unknown } }, Job | null];
  claim: [{ busy: boolean }, Request | null];
  defer: [{ request: Request }, null];
  rewrite: [{ request: Request | undefined; trigger: string; rows: Outline[] }, Rewrite];
  settle: [{ request: Request | undefined; ticket: unknown; failure: string | undefined }, null];
};
