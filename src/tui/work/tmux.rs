//! Going to the tmux pane in which a client runs.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::model::process::ancestors;
use crate::transcript::RunningClient;

struct Pane<'a> {
    /// Such as `%3`.
    id: &'a str,
    /// Of the program that it was started with.
    pid: u32,
    /// As a client notes it: `session:@window.%pane`.
    place: &'a str,
}

pub fn jump_to(client: &RunningClient) -> Result<()> {
    ensure!(std::env::var_os("TMUX").is_some(), "jumping to a session works only when this runs inside tmux");
    let listing = tmux(&["list-panes", "-a", "-F", "#{pane_id} #{pane_pid} #{session_name}:#{window_id}.#{pane_id}"])?;
    let panes: Vec<Pane> = listing.lines().filter_map(parse_pane).collect();
    let pane = find_pane(&panes, &ancestors(client.pid), client.tmux_pane.as_deref());
    let pane = pane.context("this session runs in no pane of this tmux server")?;
    tmux(&["select-window", "-t", pane, ";", "select-pane", "-t", pane])?;
    // This takes the user to another tmux session, and fails only if nobody is attached.
    if let Err(error) = tmux(&["switch-client", "-t", pane]) {
        tracing::debug!(%error, "no tmux client to switch");
    }
    Ok(())
}

/// Pane ids repeat from one server to the next, so the client's own note counts only where its process cannot
/// be seen, as in a container.
fn find_pane<'a>(panes: &[Pane<'a>], ancestors: &[u32], noted: Option<&str>) -> Option<&'a str> {
    let pane = match ancestors {
        [] => panes.iter().find(|pane| Some(pane.place) == noted),
        _ => panes.iter().find(|pane| ancestors.contains(&pane.pid)),
    };
    pane.map(|pane| pane.id)
}

fn parse_pane(line: &str) -> Option<Pane<'_>> {
    let mut fields = line.splitn(3, ' ');
    Some(Pane { id: fields.next()?, pid: fields.next()?.parse().ok()?, place: fields.next()? })
}

fn tmux(arguments: &[&str]) -> Result<String> {
    let output = Command::new("tmux").args(arguments).output().context("cannot run tmux")?;
    ensure!(output.status.success(), "tmux said: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pane_is_found_by_its_process_and_else_by_the_clients_note() {
        let panes: Vec<Pane> =
            ["%0 10 my work:@0.%0", "%4 20 my work:@1.%4"].into_iter().filter_map(parse_pane).collect();
        assert_eq!(find_pane(&panes, &[21, 20, 1], Some("my work:@0.%0")), Some("%4"));
        assert_eq!(find_pane(&panes, &[31, 30, 1], Some("my work:@0.%0")), None, "it runs under another server");
        assert_eq!(find_pane(&panes, &[], Some("my work:@0.%0")), Some("%0"));
    }
}
