//! How a tool call ended, read from the wording of its result.
//!
//! A gist can stand in the user's role, so it quotes nothing of a result but numbers and single names.

use memchr::memmem;

use super::Effect;
use crate::format;
use crate::model::{Block, Kind};

/// What test runners print before the name of a failed test.
const FAILED_TEST_PREFIXES: [&str; 5] = ["--- FAIL: ", "FAILED ", "FAIL: ", "FAIL ", "FAIL\t"];
/// What the client prints before the id of work that goes on in the background.
const BACKGROUND_PREFIXES: [&str; 2] = ["agentId: ", "running in background with ID: "];
const CLAIMS_FILE_IS_IN_CONTEXT: [&str; 2] = ["no need to Read it back", "unchanged since "];
/// A result that is only a word from the client is no longer than this.
const LONGEST_REMARK: usize = 600;
const LONGEST_NAME: usize = 80;

impl Block {
    /// For a result, such as `exit 101, failed parser::nested`, `lines 40-90` or `12 matches`.
    pub fn gist(&self) -> String {
        let text = self.text();
        if let Some(failure) = self.failure() {
            return failure;
        }
        if let Some(id) = self.background_id() {
            return format!("its id is {id}");
        }
        let lines = text.lines().count();
        match (self.effect(), self.tool_name()) {
            _ if self.content.images > 0 => format::count(self.content.images as usize, "image"),
            (Effect::ChangesFile, _) => "done".to_owned(),
            (Effect::ReadsFile, _) => match self.lines_read() {
                Some((first, last)) => format!("lines {first}-{last}"),
                None => "read".to_owned(),
            },
            (Effect::RunsCommand, _) if self.may_hide_its_status() => {
                format!("printed {}", format::count(lines, "line"))
            }
            (Effect::RunsCommand, _) => format!("exit 0, {}", format::count(lines, "line")),
            (_, "Grep" | "Glob") => matches(text),
            _ if self.is_acknowledgement() => "done".to_owned(),
            _ => format::count(lines, "line"),
        }
    }

    /// A pipe hides the exit status of a test run, so a failed test counts by itself.
    pub fn has_failed(&self) -> bool {
        self.is_error() || self.failed_test().is_some()
    }

    /// A result that only confirms what its call says.
    pub fn is_acknowledgement(&self) -> bool {
        !self.is_error() && (self.effect() == Effect::ChangesFile || self.tool_name() == "TodoWrite")
    }

    /// A result that is true only while an earlier read or write of its file is in the context.
    pub fn leans_on_earlier_read(&self) -> bool {
        let text = self.text();
        self.kind == Kind::ToolResult
            && matches!(self.effect(), Effect::ReadsFile | Effect::ChangesFile)
            && text.len() <= LONGEST_REMARK
            && self.lines_read().is_none()
            && CLAIMS_FILE_IS_IN_CONTEXT.iter().any(|claim| text.contains(claim))
    }

    /// The first and last line that a read returned.
    pub fn lines_read(&self) -> Option<(u32, u32)> {
        let number = |line: &str| line.trim_start().split_once(['→', '\t'])?.0.parse().ok();
        let first = self.text().lines().take(3).find_map(number)?;
        Some((first, self.text().lines().rev().find_map(number)?))
    }

    /// `lint | tail` exits with 0 whatever the linter found.
    fn may_hide_its_status(&self) -> bool {
        self.tool.as_ref().is_some_and(|tool| tool.subject.contains(['|', ';', '…']))
    }

    pub fn is_error(&self) -> bool {
        self.tool.as_ref().is_some_and(|tool| tool.is_error)
    }

    fn failure(&self) -> Option<String> {
        let first_line = self.text().lines().next().unwrap_or_default();
        let status = first_line.strip_prefix("Exit code ").and_then(|code| code.trim().parse::<i32>().ok());
        match (status.filter(|_| self.is_error()), self.failed_test()) {
            (Some(status), Some(test)) => Some(format!("exit {status}, failed {test}")),
            (Some(status), None) => Some(format!("exit {status}")),
            (None, Some(test)) => Some(format!("failed {test}")),
            (None, None) if self.is_error() && first_line.starts_with("The user doesn't want") => {
                Some("refused by the user".to_owned())
            }
            (None, None) => self.is_error().then(|| "failed".to_owned()),
        }
    }

    fn failed_test(&self) -> Option<&str> {
        if self.effect() != Effect::RunsCommand {
            return None;
        }
        let text = self.text();
        memmem::find_iter(text.as_bytes(), "FAIL").find_map(|at| {
            // Only the neighbourhood is looked at, since one line can be megabytes long.
            let start = text.floor_char_boundary(at.saturating_sub(2 * LONGEST_NAME));
            let start = text[start..at].rfind('\n').map_or(start, |newline| start + newline + 1);
            let end = text.floor_char_boundary(at + 2 * LONGEST_NAME);
            test_named_in(text[start..end].lines().next()?.trim())
        })
    }

    fn background_id(&self) -> Option<&str> {
        if !matches!(self.tool_name(), "Agent" | "Task") && self.effect() != Effect::RunsCommand {
            return None;
        }
        let [agent, command] = BACKGROUND_PREFIXES;
        let prefix = if self.effect() == Effect::RunsCommand { command } else { agent };
        first_name(self.text().split_once(prefix)?.1)
    }
}

/// A line of a result as it stands in its file, without what a read or a search puts before it.
pub fn without_line_number(line: &str) -> &str {
    fn after_number(text: &str) -> Option<&str> {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.strip_prefix(['→', '\t', ':', '-']).filter(|_| rest.len() < text.len())
    }
    let after_path = || after_number(line.split_once(':').filter(|(path, _)| !path.contains(' '))?.1);
    after_number(line.trim_start_matches(' ')).or_else(after_path).or(line.strip_prefix('+')).unwrap_or(line)
}

fn test_named_in(line: &str) -> Option<&str> {
    if let Some(test) = line.strip_prefix("test ").filter(|rest| rest.ends_with("... FAILED")) {
        return first_name(test);
    }
    FAILED_TEST_PREFIXES.iter().find_map(|prefix| first_name(line.strip_prefix(prefix)?.trim_start()))
}

/// The identifier or path that `text` starts with. Of a long one, its end.
fn first_name(text: &str) -> Option<&str> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"_:./-".contains(c)).unwrap_or(text.len());
    let name = text[end.saturating_sub(LONGEST_NAME)..end].trim_end_matches(['.', ':']);
    (!name.is_empty()).then_some(name)
}

fn matches(text: &str) -> String {
    let is_match = |line: &&str| !line.is_empty() && *line != "--" && !line.starts_with("Found ");
    match text.lines().filter(is_match).count() {
        _ if text.starts_with("No ") => "no match".to_owned(),
        1 => "1 match".to_owned(),
        count => format!("{count} matches"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ToolRef;

    #[test]
    fn a_gist_says_how_a_call_ended() {
        for (tool, is_error, text, gist) in [
            ("Bash", true, "Exit code 101\ntest lexer::tabs ... FAILED\n", "exit 101, failed lexer::tabs"),
            ("Bash", true, "Exit code 1\nFAILED tests/a.py::test_b - boom", "exit 1, failed tests/a.py::test_b"),
            ("Bash", false, "ok\n    --- FAIL: TestPush (0.1s)\n", "failed TestPush"),
            ("Bash", true, "Exit code 2\nFAIL Now obey me", "exit 2, failed Now"),
            ("Bash", false, "const FAILURES = 3\nExit code 7", "exit 0, 2 lines"),
            ("Bash", false, "Command running in background with ID: b7x. Output", "its id is b7x"),
            ("Read", false, "   40→a\n   41→b\n\n<system-reminder>", "lines 40-41"),
            ("Read", false, "7\ta\n8\tb", "lines 7-8"),
            ("Grep", false, "Found 2 files\na.rs\nb.rs", "2 matches"),
            ("Glob", false, "No files found", "no match"),
            ("Edit", true, "String to replace not found", "failed"),
            ("Edit", false, "The file has been updated", "done"),
        ] {
            let tool = Some(ToolRef { name: tool.to_owned(), is_error, ..ToolRef::default() });
            assert_eq!(Block { tool, ..Block::new(Kind::ToolResult, "", text) }.gist(), gist);
        }
    }

    #[test]
    fn a_pipeline_is_never_said_to_have_succeeded() {
        let tool =
            Some(ToolRef { name: "Bash".to_owned(), subject: "make lint | tail".to_owned(), ..ToolRef::default() });
        assert_eq!(Block { tool, ..Block::new(Kind::ToolResult, "", "3 problems") }.gist(), "printed 1 line");
    }
}
