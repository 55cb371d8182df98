//! A plan as the rows that a running client takes: handles of those that stay whole, and new ones.

use std::collections::HashSet;

use super::held::{Held, Host, handle_of, ids, response_of};
use super::outline::{Message, NewRow, Speaker, ToolResult, ToolUse};
use crate::model::{Block, Kind};
use crate::transcript::Piece;

/// Why the client would not end up with exactly the planned conversation.
#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// These rows, by handle, can only stay as they are. A plan that leaves them alone may work.
    Bound(HashSet<String>),
    /// The plan brings back what a plugin cannot build, such as an image.
    Unbuildable,
}

/// When a row that the plan leaves as it is may stay the client's own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Always,
    /// Responses and results are built anew where they can be, for a client that resumes badly after kept ones.
    IfUnbuildable,
}

pub fn rows(pieces: &[Piece], held: &Held, reuse: Reuse) -> Result<Vec<NewRow>, Obstacle> {
    let runs = held.rows_to_send(pieces);
    let intact: HashSet<&str> =
        runs.iter().filter(|run| Piece::is_intact(run)).filter_map(|run| handle_of(run)).collect();
    let kept = kept(&runs, held, &intact, reuse);
    let mut builder = Builder { answered: ids(pieces, Kind::ToolResult).collect(), ..Builder::default() };
    let mut bound = HashSet::new();
    for run in runs {
        let handle = handle_of(run).unwrap_or_default();
        let rides = held.carrier_of(handle).is_some_and(|host| kept.contains(host));
        if kept.contains(handle) {
            builder.keep(handle, run);
            let riders = held.host(handle).into_iter().flat_map(|host| &host.riders);
            let unwanted = riders.filter(|rider| !is_wanted(rider, &intact) && !rider[0].block.is_command_caveat());
            bound.extend(unwanted.filter_map(|rider| handle_of(rider)));
        } else if !rides && !is_restated(run) && run.iter().try_for_each(|piece| builder.build(&piece.block)).is_none()
        {
            if !intact.contains(handle) {
                return Err(Obstacle::Unbuildable);
            }
            bound.extend(held.bound_to(handle).into_iter().chain([handle]));
        }
        let remarks = held.host(handle).into_iter().flat_map(|host| &host.remarks);
        builder.rows.extend(remarks.cloned().map(NewRow::Kept));
    }
    if bound.is_empty() { Ok(builder.rows) } else { Err(Obstacle::Bound(bound.into_iter().map(Into::into).collect())) }
}

/// The handles of the rows that stay whole.
fn kept<'a>(runs: &[&'a [Piece]], held: &Held, intact: &HashSet<&str>, reuse: Reuse) -> HashSet<&'a str> {
    let is_unbuildable = |run: &[Piece]| run.iter().any(|piece| !can_build(&piece.block));
    let unbuildable = runs.iter().filter(|run| is_unbuildable(run)).filter_map(|run| handle_of(run));
    let needed: HashSet<&str> = unbuildable.flat_map(|handle| held.bound_to(handle)).collect();
    let can_stay = |run: &[Piece], handle: &str, host: &Host| {
        // A rebuilt prompt would no longer count as typed.
        let must_stay = needed.contains(handle) || run.iter().any(|piece| piece.block.kind.opens_turn());
        let is_exchange = run.iter().any(|piece| piece.block.kind.is_assistants() || piece.block.kind.is_tool_io());
        let may_stay = reuse == Reuse::Always || !is_exchange;
        intact.contains(handle) && (must_stay || (may_stay && host.riders.iter().all(|rider| is_wanted(rider, intact))))
    };
    let stays = |run: &[Piece]| {
        let handle = handle_of(run).unwrap_or_default();
        held.host(handle).is_some_and(|host| can_stay(run, handle, host))
    };
    let (staying, rebuilt): (Vec<&[Piece]>, Vec<&[Piece]>) = runs.iter().partition(|run| stays(run));
    // The client cannot pair calls and results in a response of which only some calls are its own.
    let with_calls = rebuilt.into_iter().filter(|run| ids(run, Kind::ToolInput).next().is_some());
    let broken: HashSet<&str> = with_calls.filter_map(response_of).collect();
    let whole = staying.into_iter().filter(|run| response_of(run).is_none_or(|id| !broken.contains(id)));
    whole.filter_map(handle_of).collect()
}

fn is_wanted(rider: &[Piece], intact: &HashSet<&str>) -> bool {
    is_restated(rider) || handle_of(rider).is_some_and(|handle| intact.contains(handle))
}

fn is_restated(run: &[Piece]) -> bool {
    run[0].row.as_ref().is_some_and(|row| row.restated)
}

pub fn can_build(block: &Block) -> bool {
    block.content.exact.is_none() && block.content.images == 0
}

#[derive(Default)]
struct Builder<'a> {
    rows: Vec<NewRow>,
    /// The calls that have a result somewhere in the plan.
    answered: HashSet<&'a str>,
    /// The calls whose results are still to come.
    open: HashSet<&'a str>,
    /// The built row that the response in hand goes on in.
    response: Option<usize>,
    /// Text in the user's role that must not come between a call and its result.
    deferred: Vec<&'a Block>,
}

impl<'a> Builder<'a> {
    fn keep(&mut self, handle: &str, run: &'a [Piece]) {
        self.rows.push(NewRow::Kept(handle.to_owned()));
        if self.open.is_empty() {
            self.response = None;
        }
        run.iter().for_each(|piece| self.track(&piece.block));
        self.close_if_answered();
    }

    fn build(&mut self, block: &'a Block) -> Option<()> {
        can_build(block).then_some(())?;
        self.track(block);
        match (block.kind, &block.tool) {
            (Kind::ToolInput, Some(tool)) => {
                let input = serde_json::from_str(block.text()).ok()?;
                let call = ToolUse { tool_use_id: tool.use_id.clone(), tool: tool.name.clone(), input };
                self.response_row()?.tool_uses.push(call);
            }
            (Kind::ToolResult, Some(tool)) => {
                let (tool_use_id, text) = (tool.use_id.clone(), block.text().to_owned());
                let tool_results = vec![ToolResult { tool_use_id, text, is_error: tool.is_error }];
                self.rows.push(NewRow::Built(Message { tool_results, ..Message::default() }));
                self.close_if_answered();
            }
            _ if block.text().trim().is_empty() => {}
            (Kind::Reply, _) => {
                if self.open.is_empty() {
                    self.response = None;
                }
                append(&mut self.response_row()?.text, "\n\n", block.text());
            }
            _ => {
                self.deferred.push(block);
                self.close_if_answered();
            }
        }
        Some(())
    }

    fn track(&mut self, block: &'a Block) {
        match block.tool_use_id() {
            Some(id) if block.kind == Kind::ToolResult => drop(self.open.remove(id)),
            Some(id) if self.answered.contains(id) => drop(self.open.insert(id)),
            _ => {}
        }
    }

    fn response_row(&mut self) -> Option<&mut Message> {
        let index = *self.response.get_or_insert_with(|| {
            self.rows.push(NewRow::Built(Message { role: Speaker::Assistant, ..Message::default() }));
            self.rows.len() - 1
        });
        match self.rows.get_mut(index)? {
            NewRow::Built(message) => Some(message),
            NewRow::Kept(_) => None,
        }
    }

    fn close_if_answered(&mut self) {
        if !self.open.is_empty() {
            return;
        }
        self.response = None;
        for block in std::mem::take(&mut self.deferred) {
            let text = block.row_text();
            // Only carried text reads back as its own kind when it shares a row.
            let is_carried = text != block.text();
            match self.rows.last_mut() {
                Some(NewRow::Built(row)) if is_carried && !row.tool_results.is_empty() => {
                    append(&mut row.text, "\n", &text)
                }
                _ => self.rows.push(NewRow::Built(Message { text, ..Message::default() })),
            }
        }
    }
}

fn append(text: &mut String, separator: &str, more: &str) {
    if !text.is_empty() {
        text.push_str(separator);
    }
    text.push_str(more);
}

#[cfg(test)]
mod tests;
