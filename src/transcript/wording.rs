//! What a block is, where only the client's wording tells.

use crate::model::{Block, Kind, one_line};

/// The reply that the client makes up when it resumes a conversation that ends with the user. It may write it late.
pub const FILLER_REPLY: &str = "No response requested.";

impl Block {
    /// A block labelled by its own first words.
    pub fn prose(kind: Kind, text: &str) -> Self {
        let pasted = text.trim_start().strip_prefix("<pasted_content").and_then(|tag| tag.split_once('>'));
        Self::new(kind, one_line(pasted.map_or(text, |(_, words)| words), 120), text)
    }

    /// Whether these are the three rows that a running client adds when we rewrite its context.
    pub fn is_rewrite_trace([caveat, command, output]: [&Self; 3]) -> bool {
        caveat.is_command_caveat() && command.is_rewrite_command() && output.text().starts_with("<local-command-std")
    }

    /// The few words that the client puts before a command that it has run itself.
    pub fn is_command_caveat(&self) -> bool {
        self.text().starts_with("<local-command-caveat>")
    }

    pub fn is_rewrite_command(&self) -> bool {
        self.kind.opens_turn() && self.label.starts_with("/compact throughline-top")
    }

    /// A `/compact` command, the user's or ours.
    pub fn is_compact_command(&self) -> bool {
        self.kind == Kind::Command && self.label.starts_with("/compact")
    }

    /// What a hook says when a session starts, which holds for all of it.
    pub fn is_session_start_output(&self) -> bool {
        self.kind == Kind::Hook && self.label.starts_with("SessionStart")
    }

    /// What the user or the work brought in beside the words themselves: the body of a command or skill, a
    /// mentioned file, a command's output, a subagent's report. The client's own reminders are not.
    pub fn is_brought_in(&self) -> bool {
        const ATTACHED: [&str; 5] = ["file ", "directory", "mcp resource", "selected lines", "task notification"];
        let starts_with = |prefix: &str| self.text().trim_start().starts_with(prefix);
        match self.kind {
            Kind::Skill => starts_with("Base directory for this skill"),
            Kind::Notice if starts_with("<system-reminder>") => {
                ATTACHED.iter().any(|label| self.label.starts_with(label))
            }
            Kind::Notice => !starts_with("<local-command-caveat>") && !starts_with("Caveat: The messages below"),
            _ => false,
        }
    }

    /// Tool I/O that holds the user's own words, or instructions, and so is never evicted.
    pub fn is_protected(&self) -> bool {
        self.holds_users_words() || self.tool_name() == "Skill" || self.content.tool_references > 0
    }

    /// Questions and plans with their answers, and reasons for refusing a call.
    pub fn holds_users_words(&self) -> bool {
        const FOLDED_IN: [&str; 2] = [
            "<system-reminder>\nThe user sent a new message",
            "<system-reminder>\nThe user sent the following message",
        ];
        let text = self.text();
        let refusal = self.tool.as_ref().is_some_and(|tool| tool.is_error)
            && (text.starts_with("The user doesn't want") || text.starts_with("Permission"))
            && text.contains("user said");
        matches!(self.tool_name(), "AskUserQuestion" | "ExitPlanMode" | "exit_plan_mode")
            || (self.kind == Kind::ToolResult
                && (refusal
                    || FOLDED_IN
                        .iter()
                        .any(|marker| memchr::memmem::find(text.as_bytes(), marker.as_bytes()).is_some())))
    }
}
