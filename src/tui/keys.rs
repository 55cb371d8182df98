//! The one key table. Dispatch, the footer, the help screen and `docs/keys.md` all come from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::signs::SIGNS;
use crate::monitor::Sort;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Command {
    Move(Motion),
    Left,
    Right,
    Open,
    Back,
    NextTab,
    PreviousTab,
    Evict,
    Compact,
    PickStrategy,
    Undo,
    Mark,
    Pin,
    Restore,
    Autopilot,
    Memory,
    Handoff,
    Window,
    Install,
    Filter,
    Sort,
    SortBy(Sort),
    Reverse,
    Scale,
    Jump,
    JumpToWaiting,
    CopyResume,
    Copy,
    Pager,
    Find,
    NextMatch,
    PreviousMatch,
    AddFact,
    DeleteFact,
    Search,
    Spending,
    Drains,
    Advice,
    Help,
    Quit,
}

/// Where a key works: one for each screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Sessions,
    Session,
    Turn,
    Item,
    Strategies,
    Memory,
    Spending,
    Drains,
    Advice,
    Confirm,
    Search,
    Help,
}

pub struct Binding {
    /// Separated by spaces. The first is the one that the footer shows.
    pub keys: &'static str,
    pub command: Command,
    /// For the footer, which leaves out a key that has none.
    pub hint: &'static str,
    pub help: &'static str,
}

pub struct Section {
    pub title: &'static str,
    /// Empty for every screen.
    scopes: &'static [Scope],
    pub bindings: &'static [Binding],
}

const SIGNS_TITLE: &str = "Signs";

const fn key(keys: &'static str, command: Command, hint: &'static str, help: &'static str) -> Binding {
    Binding { keys, command, hint, help }
}

/// Where two sections bind one key on a screen, the earlier wins.
#[rustfmt::skip]
pub const TABLE: &[Section] = &[
    Section { title: "Shrinking a context", scopes: &[Scope::Sessions, Scope::Session, Scope::Turn, Scope::Item], bindings: &[
        key("e", Command::Evict, "evict", "Evict: move finished tool output to the store, from where the model can recall it. It takes what is marked, or else the selected row. It leaves what the work in hand is using, and a second e takes that too"),
        key("c", Command::Compact, "compact", "Compact: keep a line for each old turn, and the recent turns word for word"),
        key("u", Command::Undo, "undo", "Undo the last eviction or compaction"),
    ] },
    Section { title: "Session list", scopes: &[Scope::Sessions], bindings: &[
        key("Enter → l", Command::Open, "inspect", "Open the session"),
        key("f", Command::Filter, "", "Filter all history by project, branch, title, model or id"),
        key("s", Command::Sort, "", "Sort by activity, fullness, size, cost, cost per hour, turns left, state or project"),
        key("S", Command::Reverse, "", "Reverse the order"),
        key("b", Command::Scale, "", "Scale the bars to the largest context on the screen, or each to its window"),
    ] },
    Section { title: "Session", scopes: &[Scope::Session], bindings: &[
        key("Enter", Command::Open, "open", "Open the turn, finding or subagent"),
        key("← h", Command::Left, "", "Go to the previous request"),
        key("→ l", Command::Right, "", "Go to the next request"),
    ] },
    Section { title: "Turn", scopes: &[Scope::Turn], bindings: &[
        key("Enter", Command::Open, "open", "Open the item, or fold or unfold the group"),
        key("← h", Command::Left, "", "Fold, or go to the group above"),
        key("→ l", Command::Right, "", "Unfold, or open the item"),
        key("s", Command::Sort, "", "Sort by size or by age"),
    ] },
    Section { title: "Item", scopes: &[Scope::Item], bindings: &[
        key("/ f", Command::Find, "find", "Find text"),
        key("n", Command::NextMatch, "", "Go to the next match"),
        key("N", Command::PreviousMatch, "", "Go to the previous match"),
        key("y", Command::Copy, "copy", "Copy the content"),
        key("o", Command::Pager, "pager", "Open the content in $PAGER"),
    ] },
    Section { title: "Strategies", scopes: &[Scope::Strategies], bindings: &[
        key("Enter c", Command::Open, "compact", "Compact with the selected strategy"),
    ] },
    Section { title: "Memory", scopes: &[Scope::Memory], bindings: &[
        key("Enter", Command::Open, "open", "Edit the fact, or open the turn, item or session"),
        key("n", Command::AddFact, "new fact", "Add a fact"),
        key("d Delete", Command::DeleteFact, "delete", "Delete the fact"),
        key("u", Command::Undo, "undo", "Put the deleted fact back"),
    ] },
    Section { title: "More ways to change a context", scopes: &[Scope::Session, Scope::Turn, Scope::Item], bindings: &[
        key("Space", Command::Mark, "mark", "Mark or unmark the turn, finding, group or item"),
        key("p", Command::Pin, "pin", "Pin or unpin it, so that evicting and compacting leave it"),
        key("r", Command::Restore, "", "Put back what was evicted from it"),
    ] },
    Section { title: "", scopes: &[Scope::Sessions, Scope::Session, Scope::Turn, Scope::Item], bindings: &[
        key("C", Command::PickStrategy, "", "Preview each strategy, then compact"),
        key("t", Command::Jump, "", "Go to the session's tmux pane"),
        key("y", Command::CopyResume, "", "Copy the command that resumes the session"),
        key("a", Command::Autopilot, "", "Turn the session's autopilot on or off"),
        key("H", Command::Handoff, "", "Arm or disarm a hand-off to the project's next new session"),
        key("m", Command::Memory, "", "Show the session's memory"),
        key("w", Command::Window, "", "Set the session's context window"),
    ] },
    Section { title: "Advice", scopes: &[Scope::Advice], bindings: &[
        key("Enter", Command::Open, "act", "Show the change that the advice makes, or copy its command; turn a saver on or off"),
    ] },
    Section { title: "", scopes: &[Scope::Confirm], bindings: &[
        key("y", Command::Open, "make this change", "Make the change that is shown"),
    ] },
    Section { title: "Spending, drains and search", scopes: &[Scope::Spending, Scope::Drains, Scope::Search], bindings: &[
        key("Enter", Command::Open, "open", "Open what the row leads to"),
    ] },
    Section { title: "", scopes: &[Scope::Search], bindings: &[
        key("Ctrl-t", Command::Filter, "kind", "Search only what was said, only your prompts, only tool I/O, or all"),
    ] },
    Section { title: "Tabs", scopes: &[Scope::Session, Scope::Turn, Scope::Memory, Scope::Spending, Scope::Drains, Scope::Advice, Scope::Search], bindings: &[
        key("Tab → l", Command::NextTab, "next tab", "Go to the next tab"),
        key("Shift-Tab ← h", Command::PreviousTab, "", "Go to the previous tab"),
    ] },
    Section { title: "Everywhere", scopes: &[], bindings: &[
        key("↑ k", Command::Move(Motion::Up), "", "Go up"),
        key("↓ j", Command::Move(Motion::Down), "", "Go down"),
        key("PgUp Ctrl-u Ctrl-b", Command::Move(Motion::PageUp), "", "Go up a page"),
        key("PgDn Ctrl-d Ctrl-f", Command::Move(Motion::PageDown), "", "Go down a page"),
        key("Home g", Command::Move(Motion::First), "", "Go to the first row"),
        key("End G", Command::Move(Motion::Last), "", "Go to the last row"),
        key("Esc Backspace ← h", Command::Back, "back", "Go back, or clear the filter"),
        key("J", Command::JumpToWaiting, "jump", "Go to the tmux pane of the session that has waited longest for you"),
        key("A", Command::Advice, "advice", "Show what to change, the savers, and this week beside the last"),
        key("/", Command::Search, "search", "Search all that was said or evicted"),
        key("$", Command::Spending, "spending", "Show spending"),
        key("D", Command::Drains, "drains", "Show what the money went on"),
        key("I", Command::Install, "", "Install the plugin, which lets e, c and u change a running session"),
        key("?", Command::Help, "help", "Show these keys"),
        key("q Ctrl-c", Command::Quit, "quit", "Quit"),
    ] },
];

pub fn bindings(scope: Scope) -> impl Iterator<Item = &'static Binding> {
    let sections = TABLE.iter().filter(move |section| section.scopes.is_empty() || section.scopes.contains(&scope));
    sections.flat_map(|section| section.bindings)
}

pub fn command(scope: Scope, pressed: KeyEvent) -> Option<Command> {
    let is_pressed = |name| {
        parse(name).is_some_and(|key| {
            key.code == pressed.code && key.modifiers == pressed.modifiers.difference(KeyModifiers::SHIFT)
        })
    };
    bindings(scope).find(|binding| binding.keys.split(' ').any(is_pressed)).map(|binding| binding.command)
}

/// The key that the table calls `name`.
pub fn parse(name: &str) -> Option<KeyEvent> {
    let (modifiers, name) =
        name.strip_prefix("Ctrl-").map_or((KeyModifiers::NONE, name), |name| (KeyModifiers::CONTROL, name));
    let code = match name {
        "Enter" => KeyCode::Enter,
        "Esc" => KeyCode::Esc,
        "Space" => KeyCode::Char(' '),
        "Tab" => KeyCode::Tab,
        "Shift-Tab" => KeyCode::BackTab,
        "Backspace" => KeyCode::Backspace,
        "Delete" => KeyCode::Delete,
        "PgUp" => KeyCode::PageUp,
        "PgDn" => KeyCode::PageDown,
        "Home" => KeyCode::Home,
        "End" => KeyCode::End,
        "↑" => KeyCode::Up,
        "↓" => KeyCode::Down,
        "←" => KeyCode::Left,
        "→" => KeyCode::Right,
        character => KeyCode::Char(character.parse().ok()?),
    };
    Some(KeyEvent::new(code, modifiers))
}

/// Each title with its keys and what they do. The signs come after the first.
pub fn manual() -> Vec<(&'static str, Vec<(&'static str, &'static str)>)> {
    let mut manual: Vec<(&str, Vec<_>)> = Vec::new();
    for section in TABLE {
        let entries = section.bindings.iter().map(|binding| (binding.keys, binding.help));
        match manual.last_mut() {
            Some((_, above)) if section.title.is_empty() => above.extend(entries),
            _ => manual.push((section.title, entries.collect())),
        }
    }
    manual.insert(1, (SIGNS_TITLE, SIGNS.to_vec()));
    manual
}

/// The manual, as `docs/keys.md` holds it.
pub fn markdown() -> String {
    let mut page = String::new();
    for (title, entries) in manual() {
        let heading = if title == SIGNS_TITLE { "Sign | Means" } else { "Key | Does" };
        page += &format!("\n## {title}\n\n| {heading} |\n|---|---|\n");
        for (keys, help) in entries {
            page += &format!("| `{}` | {help} |\n", keys.replace(' ', "` `"));
        }
    }
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_binding_works_by_its_first_key_on_some_screen() {
        for section in TABLE {
            let scopes = if section.scopes.is_empty() { &[Scope::Help] } else { section.scopes };
            for binding in section.bindings {
                let keys: Vec<KeyEvent> = binding.keys.split(' ').map(|name| parse(name).expect(name)).collect();
                let works = scopes.iter().any(|scope| command(*scope, keys[0]) == Some(binding.command));
                assert!(works, "{:?} is hidden by an earlier binding", binding.keys);
            }
        }
    }
}
