// `throughline-top install` writes this file anew, with the paths of that machine.
export const installed = { bridge: ["throughline-top", "bridge"], mailbox: "" };
