//! Checking the rows that a client holds against the conversation that we read from its transcript.
//!
//! The client shows a plugin only prompts, replies, calls and results. Its other rows *ride* on the one before:
//! they stay if that is kept whole, and go if it is rebuilt or left out. Those before the first ride on the first.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};

use super::outline::{Outline, Speaker};
use crate::context::Conversation;
use crate::model::Kind;
use crate::transcript::{FILLER_REPLY, Piece, Role};

#[derive(Debug, Default)]
pub struct Held {
    /// By handle.
    hosts: HashMap<String, Host>,
    /// The host of each rider.
    carriers: HashMap<String, String>,
    /// What the transcript has and the client has itself dropped, such as a call that a crash left open.
    dropped: HashSet<String>,
}

#[derive(Debug, Default)]
pub struct Host {
    pub pieces: Vec<Piece>,
    pub riders: Vec<Vec<Piece>>,
    /// The client's own remarks that follow it, such as API errors. They are not part of any plan.
    pub remarks: Vec<String>,
}

impl Held {
    /// Fails, with the difference, unless both hold the same words, calls and results.
    pub fn check(conversation: &Conversation, outlines: &[Outline]) -> Result<Self> {
        let pieces = pieces(conversation);
        let by_handle: HashMap<&str, &Outline> = outlines.iter().map(|row| (row.handle.as_str(), row)).collect();
        ensure!(by_handle.len() == outlines.len(), "its rows have no handles of their own");
        let answered: HashSet<&str> = ids(&pieces, Kind::ToolResult).collect();
        let mut held = Self::default();
        let mut host = outlines.first().map(|first| first.handle.as_str());
        for run in Piece::rows(&pieces) {
            let Some(handle) = handle_of(run) else { bail!("the transcript has a row without an id") };
            if let Some(outline) = by_handle.get(handle) {
                let is_same =
                    ids(run, Kind::ToolInput).eq(&outline.calls) && ids(run, Kind::ToolResult).eq(&outline.results);
                ensure!(is_same, "it has other tool calls in the row {handle}");
                held.hosts.entry(handle.to_owned()).or_default().pieces = run.to_vec();
                host = Some(handle);
            } else if is_rider(run) {
                if let Some(host) = host {
                    held.hosts.entry(host.to_owned()).or_default().riders.push(run.to_vec());
                    held.carriers.insert(handle.to_owned(), host.to_owned());
                }
            } else {
                ensure!(says_nothing(run, &answered), "it lacks \"{}\"", run[0].block.label);
                held.dropped.insert(handle.to_owned());
            }
        }
        held.hosts.retain(|_, host| !host.pieces.is_empty());
        held.add_remarks(outlines)?;
        Ok(held)
    }

    fn add_remarks(&mut self, outlines: &[Outline]) -> Result<()> {
        let mut host = None;
        for outline in outlines {
            if self.hosts.contains_key(&outline.handle) {
                host = Some(&outline.handle);
                continue;
            }
            let is_remark = outline.role == Speaker::Assistant && outline.calls.is_empty();
            match host.and_then(|host| self.hosts.get_mut(host)).filter(|_| is_remark) {
                Some(host) => host.remarks.push(outline.handle.clone()),
                None => bail!("it has a message that the transcript lacks"),
            }
        }
        Ok(())
    }

    /// Whether the last row is a reply that the client has yet to write down.
    pub fn lags(&self, conversation: &Conversation, outlines: &[Outline]) -> bool {
        let is_written = |last: &Outline| self.hosts.contains_key(&last.handle) || conversation.has_row(&last.handle);
        outlines.last().is_some_and(|last| !is_written(last) && last.opening != FILLER_REPLY)
    }

    /// The rows of `pieces` that the client has not itself dropped.
    pub fn rows_to_send<'a>(&self, pieces: &'a [Piece]) -> Vec<&'a [Piece]> {
        Piece::rows(pieces).filter(|run| handle_of(run).is_none_or(|handle| !self.dropped.contains(handle))).collect()
    }

    pub fn host(&self, handle: &str) -> Option<&Host> {
        self.hosts.get(handle)
    }

    /// The rows that must all stay whole if the row `handle` is to: its host, what rides on that, and the calls of
    /// the same response.
    pub fn bound_to(&self, handle: &str) -> HashSet<&str> {
        let Some(host) = self.host(self.carrier_of(handle).unwrap_or(handle)) else { return HashSet::new() };
        let response = response_of(&host.pieces);
        let siblings = self.hosts.values().filter(|other| response.is_some() && response_of(&other.pieces) == response);
        let hosts = siblings.chain([host]);
        hosts.flat_map(|host| host.riders.iter().chain([&host.pieces])).filter_map(|run| handle_of(run)).collect()
    }

    pub fn carrier_of(&self, rider: &str) -> Option<&str> {
        self.carriers.get(rider).map(String::as_str)
    }
}

/// Where the client's conversation ends, if the user has rewound it or taken a prompt back.
pub fn rewound_to(conversation: &Conversation, outlines: &[Outline]) -> Option<String> {
    let pieces = pieces(conversation);
    let (runs, last): (Vec<&[Piece]>, _) = (Piece::rows(&pieces).collect(), outlines.last()?);
    let end = runs.iter().position(|run| handle_of(run) == Some(&last.handle))?;
    let opens_turn = |run: &[Piece]| !is_rider(run) && run.iter().any(|piece| piece.block.kind.opens_turn());
    runs[end..].windows(2).find(|pair| opens_turn(pair[1])).and_then(|pair| handle_of(pair[0])).map(str::to_owned)
}

/// The conversation as it stands.
pub fn pieces(conversation: &Conversation) -> Vec<Piece> {
    conversation.next_context().iter().filter(|part| part.item.row.is_some()).map(|part| part.item.piece()).collect()
}

pub fn handle_of(run: &[Piece]) -> Option<&str> {
    run.first()?.row.as_ref()?.uuid.as_deref()
}

pub fn response_of(run: &[Piece]) -> Option<&str> {
    run.first()?.row.as_ref()?.response_id.as_deref()
}

pub fn ids(pieces: &[Piece], kind: Kind) -> impl Iterator<Item = &str> {
    pieces.iter().filter(move |piece| piece.block.kind == kind).filter_map(|piece| piece.block.tool_use_id())
}

fn is_rider(run: &[Piece]) -> bool {
    let is_injected = |piece: &Piece| {
        let kind = piece.block.kind;
        !(kind.opens_turn() || kind.is_assistants() || kind.is_tool_io())
    };
    run[0].row.as_ref().is_some_and(|row| row.role == Role::Attachment) || run.iter().all(is_injected)
}

fn says_nothing(run: &[Piece], answered: &HashSet<&str>) -> bool {
    run.iter().all(|piece| match piece.block.kind {
        Kind::Thinking => true,
        Kind::ToolInput => piece.block.tool_use_id().is_none_or(|id| !answered.contains(id)),
        Kind::ToolResult => false,
        _ => piece.block.text().trim().is_empty(),
    })
}
