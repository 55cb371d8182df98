//! Which project a session belongs to.
//!
//! A record's `cwd` follows the model's own `cd`, so it is only a hint. The client files a transcript under the
//! folder that it was started in or moved to, though by a name that cannot be turned back into a path.

use std::fs;
use std::path::Path;

/// The client cuts a longer name here, and adds a hash.
const LONGEST_SLUG: usize = 200;
const SEPARATORS: [char; 2] = ['/', '\\'];

/// A folder, seen as a part of its repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    /// The folder itself, or for one in a git worktree, the same place in the main checkout.
    pub project: String,
    /// The name of the worktree's folder.
    pub worktree: Option<String>,
}

impl Checkout {
    pub fn of(folder: &str) -> Self {
        Self::made_by_the_client(folder)
            .or_else(|| Self::made_by_git(Path::new(folder)))
            .unwrap_or_else(|| Self { project: folder.to_owned(), worktree: None })
    }

    /// Known by the path alone, because the client removes its worktrees when their work is done.
    fn made_by_the_client(folder: &str) -> Option<Self> {
        let (repository, inside) =
            folder.split_once("/.claude/worktrees/").or_else(|| folder.split_once(r"\.claude\worktrees\"))?;
        let (name, rest) = inside.split_at(inside.find(SEPARATORS).unwrap_or(inside.len()));
        let within = Self::of(&format!("{repository}{rest}"));
        Some(Self { project: within.project, worktree: Some(name.to_owned()) })
    }

    /// A worktree's `.git` is a file that says `gitdir: <repository>/.git/worktrees/<name>`.
    fn made_by_git(folder: &Path) -> Option<Self> {
        const LARGEST_POINTER: u64 = 8 << 10;
        if !folder.is_absolute() || !folder.is_dir() {
            return None;
        }
        let (top, git) = folder.ancestors().find_map(|above| Some((above, above.join(".git").metadata().ok()?)))?;
        if !git.is_file() || git.len() > LARGEST_POINTER {
            return None;
        }
        let pointer = fs::read_to_string(top.join(".git")).ok()?;
        let own_data = top.join(pointer.strip_prefix("gitdir:")?.trim());
        let shared_data = own_data.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
        let shared_data = dunce::canonicalize(shared_data).ok()?;
        let is_inside_checkout = shared_data.ends_with(".git") || shared_data.ends_with(".bare");
        let mut project = if is_inside_checkout { shared_data.parent()?.to_owned() } else { shared_data };
        project.extend(folder.strip_prefix(top).ok()?);
        Some(Self { project: project.to_str()?.to_owned(), worktree: Some(top.file_name()?.to_str()?.to_owned()) })
    }
}

/// `cwd`, or the folder above it, whose transcripts the client files under `slug`.
pub(super) fn folder_named<'a>(slug: &str, cwd: &'a str) -> Option<&'a str> {
    let mut expected = slug.bytes().take(LONGEST_SLUG).peekable();
    for (at, character) in cwd.char_indices() {
        if expected.peek().is_none() {
            // Of a name that was cut, nothing tells where the folder ends.
            return (slug.len() <= LONGEST_SLUG && SEPARATORS.contains(&character)).then(|| &cwd[..at]);
        }
        let written = if character.is_ascii_alphanumeric() { character as u8 } else { b'-' };
        if !(0..character.len_utf16()).all(|_| expected.next() == Some(written)) {
            return None;
        }
    }
    expected.peek().is_none().then_some(cwd)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_of_the_transcripts_folder_picks_the_project_from_a_cwd() {
        for (slug, cwd, folder) in [
            ("-srv-app", "/srv/app", Some("/srv/app")),
            ("-srv-app", "/srv/app/web/src", Some("/srv/app")),
            ("-srv-app", "/srv/app-2", None),
            ("-srv-app", "/srv", None),
            ("-srv----x", "/srv/😀/x/y", Some("/srv/😀/x")),
            ("C--work-app", r"C:\work\app\web", Some(r"C:\work\app")),
        ] {
            assert_eq!(folder_named(slug, cwd), folder, "{cwd}");
        }
    }

    #[test]
    fn the_clients_worktrees_belong_to_their_repository() {
        for (folder, project, worktree) in [
            ("/srv/app/.claude/worktrees/fox", "/srv/app", Some("fox")),
            ("/srv/app/.claude/worktrees/fox/web", "/srv/app/web", Some("fox")),
            ("/srv/app/.claude/worktrees/fox/.claude/worktrees/agent-1", "/srv/app", Some("fox")),
            (r"C:\app\.claude\worktrees\fox", r"C:\app", Some("fox")),
            ("/srv/worktrees/app", "/srv/worktrees/app", None),
        ] {
            let checkout = Checkout::of(folder);
            assert_eq!((checkout.project.as_str(), checkout.worktree.as_deref()), (project, worktree));
        }
    }
}
