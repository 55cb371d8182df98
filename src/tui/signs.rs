//! What the signs on the screen mean, for the help screen and `docs/keys.md`.

/// Each sign, or several with spaces between them, and what they mean.
pub const SIGNS: &[(&str, &str)] = &[
    ("◆ ● ○", "A session waits for you, works, or is idle"),
    ("api:fix", "The project, and its worktree or branch"),
    ("↯ ⇥", "The autopilot is on; a hand-off is armed"),
    ("~", "An estimate. A figure without it follows from the API's usage alone"),
    ("! !!", "A context is past 70%, or 80%, of the way to Claude Code's compaction; a quota is past 80%, or 95%"),
    ("╎", "In a bar: where Claude Code will compact"),
    ("▒", "In a bar: what the coming request will gain or lose"),
    ("/1M?", "The window is assumed, because the model is newer than this program"),
    ("$/h", "What the last 60 minutes cost, at API list prices"),
    ("✓ ⚑ →", "In a turn: marked, pinned, a tool's input"),
    ("▼ ✕ ↻ ◇", "Under a chart: an eviction or undo, Claude Code's compaction, a cache rebuild, any other change"),
];
