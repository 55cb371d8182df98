//! What must be true of our request, given the untouched twin's.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use super::sent::{Atom, Sent, comparable, content_of};
use super::side::{Side, rule_of};
use crate::rig::content::list;

/// How the lines of a reminder begin. The client decides by the conversation when to send one, and it is spent once read.
const REMINDERS: [&str; 7] = [
    "The task tools haven't been used recently",
    "Here are the existing tasks",
    "The following deferred tools are ",
    "The following tools were loaded earlier",
    "Note: the file ",
    "# Environment update",
    FOLDER,
];
/// Each of these replaces the one before it.
const FOLDER: &str = "- Primary working directory: ";

static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)(?:^|[ (])([0-9a-f]{12})\b").unwrap());
static TURN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)(?:recall turn |^## Turn |^)(\d+)[.,\]]").unwrap());

/// `is_whole` if no change stands, so that nothing may be missing.
pub fn faults(twin: &Sent, ours: &Sent, side: &Side, is_whole: bool) -> BTreeSet<String> {
    let (wanted, found) = (counts(twin, side), counts(ours, side));
    let count = |counts: &HashMap<&Atom, usize>, atom: &Atom| counts.get(atom).copied().unwrap_or(0);
    let mut faults = BTreeSet::new();
    // A change in place can keep the start hook's output only as text. The client then does not know it again when
    // the user resumes, and adds what the hook says.
    let excused =
        |atom: &Atom| if ours.has_rebuilt_start && atom.content().contains("The start hook") { side.loads } else { 0 };
    for atom in found.keys().filter(|atom| count(&found, atom) > count(&wanted, atom) + excused(atom)) {
        faults.insert(format!("sent {} times, not {}: {atom:?}", count(&found, atom), count(&wanted, atom)));
    }

    // What the client itself tells more than once, such as its rules, need be there only once.
    let is_missing = |atom: &Atom| match atom {
        Atom::Told(_) => count(&found, atom) == 0,
        _ => count(&found, atom) < count(&wanted, atom),
    };
    let missing: Vec<&Atom> = wanted.keys().copied().filter(|atom| is_missing(atom)).collect();
    let recalled = if missing.is_empty() || is_whole { String::new() } else { recall_all(&ours.notes, side) };
    for atom in missing.into_iter().filter(|atom| !recalled.contains(atom.content())) {
        faults.insert(format!("{}: {atom:?}", if is_whole { "not put back" } else { "lost" }));
    }

    // A switch takes the model's shell back to the project's folder, as any resume does, and the client says so.
    let home = comparable(&side.folder.to_string_lossy(), side.world);
    if ![working_folder(twin), Some(&home)].contains(&working_folder(ours)) {
        faults.insert(format!("told of the folder {:?}, not {:?}", working_folder(ours), working_folder(twin)));
    }
    let rule = Atom::Told(rule_of(&side.folder));
    if twin.atoms.contains(&rule) && !ours.atoms.contains(&rule) {
        faults.insert(format!("lost: {rule:?}"));
    }
    let lost_tools = twin.tools.iter().filter(|tool| !ours.tools.contains(tool));
    faults.extend(lost_tools.map(|tool| format!("no longer offered: {tool}")));
    faults.extend(out_of_order(twin, ours).map(|atom| format!("out of order: {atom:?}")));
    faults
}

fn counts<'a>(sent: &'a Sent, side: &Side) -> HashMap<&'a Atom, usize> {
    let mut counts = HashMap::new();
    let is_exempt = |atom: &Atom| is_reminder(atom) || (side.has_moved && is_about_project_rules(atom));
    for atom in sent.atoms.iter().filter(|atom| !is_exempt(atom)) {
        *counts.entry(atom).or_default() += 1;
    }
    counts
}

/// After `/cd`, the client puts the new project's rules in the place of the old one's whenever it next loads a session.
fn is_about_project_rules(atom: &Atom) -> bool {
    const SIGNS: [&str; 6] = [
        "The rule of the project ",
        "/project/CLAUDE.md",
        "/other/CLAUDE.md",
        "Instruction files were re-read",
        "Codebase and user instructions",
        "The session's working directory has changed",
    ];
    matches!(atom, Atom::Told(line) if SIGNS.iter().any(|sign| line.contains(sign)))
}

fn is_reminder(atom: &Atom) -> bool {
    let Atom::Told(line) = atom else { return false };
    REMINDERS.iter().any(|start| line.starts_with(start)) || (line.starts_with('#') && line.contains("[pending]"))
}

fn working_folder(sent: &Sent) -> Option<&str> {
    sent.atoms.iter().rev().find_map(|atom| atom.content().strip_prefix(FOLDER)?.split(" (was ").next())
}

/// The first prompt, reply or call that stands before one which it should follow.
fn out_of_order<'a>(twin: &Sent, ours: &'a Sent) -> Option<&'a Atom> {
    let is_dialogue = |atom: &&Atom| match atom {
        Atom::Told(line) => line.starts_with("Step-"),
        Atom::Said(_) | Atom::Call { .. } => true,
        Atom::Result { .. } | Atom::Image(_) => false,
    };
    let mut rest = twin.atoms.iter();
    ours.atoms.iter().filter(is_dialogue).find(|atom| !rest.any(|later| later == *atom))
}

pub fn lost_pins(ours: &Sent, side: &Side, pinned: &[String]) -> Vec<String> {
    let lost = pinned.iter().filter(|id| {
        let content = side.recall(id);
        let holds =
            |atom: &Atom| matches!(atom, Atom::Result { .. } | Atom::Image(_)) && content.contains(atom.content());
        // A hand-off is text, so it can only name an image.
        let is_in_note = |note: &String| {
            comparable(note, side.world).contains(content.trim()) || (content.contains("base64") && note.contains(*id))
        };
        !ours.atoms.iter().any(holds) && !ours.notes.iter().any(is_in_note)
    });
    lost.map(|id| format!("pinned, and not sent: {id}")).collect()
}

/// All that the ids and turn numbers in our notes lead to.
fn recall_all(notes: &[String], side: &Side) -> String {
    let named = |pattern: &Regex, text: &str| -> BTreeSet<String> {
        pattern.captures_iter(text).map(|found| found[1].to_owned()).collect()
    };
    let (notes, mut recalled) = (notes.join("\n"), String::new());
    let turns = named(&TURN, &notes);
    if !turns.is_empty() {
        let all = side.world.run(&["recall", &side.client.session(), "--turn=1-9999", "--json"]).json();
        let pointed_to = list(&all).iter().filter(|turn| turns.contains(&turn["turn"].to_string()));
        recalled.extend(pointed_to.flat_map(|turn| list(&turn["items"])).map(|item| content_of(item, side.world)));
    }
    let (mut waiting, mut seen) = (named(&ID, &notes), BTreeSet::new());
    while let Some(id) = waiting.pop_first() {
        if seen.insert(id.clone()) {
            let content = side.recall(&id);
            waiting.extend(named(&ID, &content));
            recalled += &content;
        }
    }
    recalled
}
