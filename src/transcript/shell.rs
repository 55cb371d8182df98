//! What a shell command runs, whatever comments, variables or `cd` come first.

use crate::model::one_line;

/// Steps that only prepare for another.
const SETTING_UP: &[&str] = &[
    "cd", "pushd", "export", "unset", "local", "source", ".", "set", "sleep", "echo", "printf", "true", "for", "while",
    "until", "if", "[", "[[", "test", "done", "fi",
];
/// Words that run the rest of their step.
const WRAPPERS: &[&str] = &["sudo", "env", "time", "timeout", "nice", "nohup", "exec", "do", "then", "else", "{", "!"];
const WITH_SUBCOMMANDS: &[&str] = &[
    "git", "gh", "cargo", "go", "npm", "npx", "pnpm", "yarn", "bun", "uv", "pip", "docker", "kubectl", "make", "mix",
    "dotnet",
];
/// Options that come before a subcommand and take the next word.
const OPTIONS_WITH_VALUE: &[&str] = &["-C", "-c", "--prefix", "--filter", "--directory", "-R", "--repo", "-n"];
/// The work begins early, and a script can be megabytes long.
const LONGEST_PREAMBLE: usize = 4_096;

/// One simple command.
struct Step<'a> {
    /// From its program on, to the end of the whole command.
    rest: &'a str,
    /// The program and its arguments.
    words: Vec<&'a str>,
}

/// `command` from the program that does its work. A loop or a condition stays whole.
pub(super) fn without_preamble(command: &str) -> &str {
    let is_preamble = |step: &Step| ["cd", "pushd", "export", "unset", "source", ".", "set"].contains(&step.program());
    steps(command).into_iter().find(|step| !is_preamble(step)).map_or(command, |step| step.rest)
}

/// The program that does a command's work, with its subcommand where it has them: `cargo test`.
pub fn program_of(command: &str) -> Option<String> {
    let steps: Vec<Step> = steps(command).into_iter().filter_map(Step::unwrapped).collect();
    let step = steps.iter().find(|step| !SETTING_UP.contains(&step.program())).or(steps.first())?;
    Some(one_line(&format!("{} {}", step.program(), step.subcommand().unwrap_or_default()), 40))
}

/// Whether a program, as [`program_of`] names it, is run for the sake of all that it prints.
pub fn is_run_to_be_read(program: &str) -> bool {
    const READERS: &[&str] = &[
        "cat", "sed", "head", "tail", "nl", "awk", "grep", "rg", "jq", "diff", "git diff", "git show", "gh pr",
        "gh api", "echo",
    ];
    READERS.contains(&program)
}

impl Step<'_> {
    fn program(&self) -> &str {
        let path = self.words[0].trim_matches(['"', '\'']);
        path.rsplit(['/', '\\']).next().unwrap_or(path)
    }

    fn subcommand(&self) -> Option<&str> {
        if !WITH_SUBCOMMANDS.contains(&self.program()) {
            return None;
        }
        let is_argument = |pair: &&[&str]| !pair[1].starts_with(['-', '+']) && !OPTIONS_WITH_VALUE.contains(&pair[0]);
        let word = self.words.windows(2).find(is_argument)?[1];
        (word.starts_with(char::is_alphabetic) && !word.contains(['/', '=', '…'])).then_some(word)
    }

    /// Without `sudo`, `timeout 60` and their like. None if that is all there is.
    fn unwrapped(mut self) -> Option<Self> {
        let is_wrapping = |word: &&str| {
            WRAPPERS.contains(word) || is_assignment(word) || word.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        };
        let start = self.words.iter().position(|word| !is_wrapping(word))?;
        self.words.drain(..start);
        Some(self)
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}

/// The steps that name a program, without the variables set for it.
fn steps(command: &str) -> Vec<Step<'_>> {
    let start = &command[..command.floor_char_boundary(LONGEST_PREAMBLE)];
    let mut steps: Vec<Step> = Vec::new();
    let (mut at, mut is_in_step) = (0, false);
    while let Some(character) = start[at..].chars().next() {
        let rest = &start[at..];
        at += match character {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '\\' if rest.starts_with("\\\n") => 2,
            '\n' | ';' | '&' | '|' | '(' | ')' => {
                is_in_step = false;
                1
            }
            _ if character.is_whitespace() => character.len_utf8(),
            _ => {
                let word = first_word(rest);
                match steps.last_mut() {
                    Some(step) if is_in_step => step.words.push(word),
                    _ if is_assignment(word) => {}
                    _ => {
                        steps.push(Step { rest: &command[at..], words: vec![word] });
                        is_in_step = true;
                    }
                }
                word.len()
            }
        };
    }
    steps
}

/// Quotes and `$(…)` hold a word together, and so does the `&` of `2>&1`.
fn first_word(text: &str) -> &str {
    let mut closers = Vec::new();
    let mut previous = ' ';
    for (at, character) in text.char_indices() {
        match (character, closers.last()) {
            _ if previous == '\\' => {}
            (_, Some(closer)) if character == *closer => _ = closers.pop(),
            (_, Some('\'')) => {}
            ('(', _) if previous == '$' || previous == '=' => closers.push(')'),
            (_, Some('"')) => {}
            ('(', Some(')')) => closers.push(')'),
            ('"' | '\'' | '`', _) => closers.push(character),
            ('&', None) if previous == '>' => {}
            (_, None) if character.is_whitespace() || ";&|()".contains(character) => return &text[..at],
            _ => {}
        }
        previous = if previous == '\\' { ' ' } else { character };
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_named_by_the_program_that_does_the_work() {
        for (command, name) in [
            ("cargo test --all 2>&1 | tail", "cargo test"),
            ("cd api && RUST_LOG=debug timeout 60 /usr/bin/pytest -x", "pytest"),
            ("git -C lib status", "git status"),
            ("# Let's see; it's slow\ncargo build", "cargo build"),
            ("ROOT=$(git rev-parse --show-toplevel)\nNOTE=\"a; b\" make -C \"$ROOT\" lint", "make lint"),
            ("cd \"my (old) app\" 2>&1 && \\\n  npm run build", "npm run"),
            ("for f in *.rs; do wc -l $f; done", "wc"),
            ("(cd web; pnpm test)", "pnpm test"),
            ("echo done", "echo"),
        ] {
            assert_eq!(program_of(command).as_deref(), Some(name), "{command}");
            assert_eq!(program_of(without_preamble(command)).as_deref(), Some(name), "{command}");
        }
        assert_eq!(program_of(" ; "), None);
    }

    #[test]
    fn only_the_preamble_is_left_out() {
        assert_eq!(without_preamble("# Why\ncd api && A=1 pytest -x | tail"), "pytest -x | tail");
        assert_eq!(without_preamble("sudo rm -rf build"), "sudo rm -rf build");
        assert_eq!(without_preamble("cd api"), "cd api");
    }
}
