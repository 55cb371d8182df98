//! Blind edits. A real session is cut, the planner evicts, and the real model's next edits are looked at.
//! One is blind if most of the lines that it quotes were in the context, and are neither in what stayed
//! nor in what came since.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use memchr::memmem;
use rayon::prelude::*;
use throughline_top::context::{Conversation, Item};
use throughline_top::memory::{self, Plan, Selection};
use throughline_top::model::{Block, Kind, Lifetime};
use throughline_top::policy::WorkingSet;
use throughline_top::replay::quoted_lines;
use throughline_top::store::IndexedFile;
use throughline_top::transcript::{Body, Cursor, Entry, read_entries};

use crate::Scoring;

const FIRST_CUT: usize = 50;
const REQUESTS_BETWEEN_CUTS: usize = 25;
/// The requests after a cut whose edits are looked at.
pub const HORIZON: usize = 15;
/// The share freed is given for contexts with at least this many tokens of messages.
const LARGE_CONTEXT: u64 = 80_000;

#[derive(Clone, Copy)]
enum Policy {
    Newest(u64),
    /// With this bound.
    WorkingSet(u64),
}

const NEWEST: [u64; 6] = [0, 10_000, 20_000, 30_000, 50_000, 80_000];
const BOUNDS: [u64; 5] = [10_000, 15_000, WorkingSet::FITTED.bound, 30_000, 50_000];

#[derive(Clone, Default)]
struct Score {
    edits: usize,
    blind: usize,
    /// Of the messages, at each cut of a large context.
    shares_freed: Vec<f64>,
}

pub fn report(sessions: &[IndexedFile], scoring: &Scoring) -> Result<()> {
    let policies: Vec<Policy> = NEWEST.map(Policy::Newest).into_iter().chain(BOUNDS.map(Policy::WorkingSet)).collect();
    let score = |indexed: &IndexedFile| score_session(indexed, &policies, &scoring.of(&indexed.session));
    let sessions: Vec<Vec<Score>> = sessions.par_iter().map(score).collect::<Result<_>>()?;
    println!("| Kept | Blind edits | Messages freed |\n|---|--:|--:|");
    let mut total = Score::default();
    for (index, policy) in policies.iter().enumerate() {
        total = Score::default();
        for score in sessions.iter().map(|scores| &scores[index]) {
            total.edits += score.edits;
            total.blind += score.blind;
            total.shares_freed.extend(&score.shares_freed);
        }
        total.shares_freed.sort_by(f64::total_cmp);
        let median = total.shares_freed.get(total.shares_freed.len() / 2);
        let name = match policy {
            Policy::Newest(tokens) => format!("The newest {}K", tokens / 1_000),
            Policy::WorkingSet(bound) if *bound == WorkingSet::FITTED.bound => "**The working set**".to_owned(),
            Policy::WorkingSet(bound) => format!("The working set, bounded at {}K", bound / 1_000),
        };
        let blind = 100.0 * total.blind as f64 / total.edits.max(1) as f64;
        println!(
            "| {name} | {blind:.1}% | {} |",
            median.map_or("-".to_owned(), |share| format!("{:.1}%", share * 100.0))
        );
    }
    println!(
        "\n{} edits. The share freed is the median of {} cuts with 80K of messages or more.",
        total.edits,
        total.shares_freed.len()
    );
    println!("In every plan, each tool call was as the model wrote it, or absent.\n");
    Ok(())
}

fn score_session(indexed: &IndexedFile, policies: &[Policy], fitted: &WorkingSet) -> Result<Vec<Score>> {
    let mut entries: Vec<Entry> = Vec::new();
    read_entries(&indexed.file.path, indexed.file.thread(), &mut Cursor::default(), u64::MAX, |entry| {
        entries.push(entry)
    })?;
    let mut whole = Conversation::default();
    whole.extend(entries.iter().cloned());
    check_calls(&whole, &memory::evict(&whole, Selection::AllBut(0), &HashSet::new()))?;

    let (mut cut, mut rest) = (Conversation::default(), entries.into_iter().peekable());
    let mut scores = vec![Score::default(); policies.len()];
    for request in (FIRST_CUT..whole.requests.len()).step_by(REQUESTS_BETWEEN_CUTS) {
        let key = whole.requests[request].response.charge.key;
        cut.extend(std::iter::from_fn(|| rest.next_if(|entry| response_key(entry) != Some(key))));
        let edits = Edit::all(&cut, &whole.items[cut.items.len()..], request);
        let cache_is_cold = is_cold(&whole, request);
        for (policy, score) in policies.iter().zip(&mut scores) {
            let working_set;
            let selection = match *policy {
                Policy::Newest(tokens) => Selection::AllBut(tokens),
                Policy::WorkingSet(bound) => {
                    working_set = WorkingSet { bound, ..*fitted };
                    Selection::Unneeded { working_set: &working_set, cache_is_cold }
                }
            };
            let plan = memory::evict(&cut, selection, &HashSet::new());
            check_calls(&cut, &plan)?;
            score.add(&plan, &edits);
        }
    }
    Ok(scores)
}

impl Score {
    fn add(&mut self, plan: &Plan, edits: &[Edit]) {
        let stayed: HashSet<*const Block> = plan.pieces.iter().map(|piece| Arc::as_ptr(&piece.block)).collect();
        let is_lost = |holders: &&Vec<*const Block>| !holders.iter().any(|holder| stayed.contains(holder));
        let is_blind = |edit: &&Edit| edit.holders.iter().filter(is_lost).count() * 2 > edit.lines;
        self.edits += edits.len();
        self.blind += if plan.is_empty() { 0 } else { edits.iter().filter(is_blind).count() };
        let messages = plan.tokens_before - plan.unchanged_tokens;
        if messages >= LARGE_CONTEXT {
            self.shares_freed.push(plan.tokens_before.saturating_sub(plan.tokens_after) as f64 / messages as f64);
        }
    }
}

struct Edit {
    lines: usize,
    /// For each line that the context held and that has not come again since, the blocks that held it.
    holders: Vec<Vec<*const Block>>,
}

impl Edit {
    /// Those of the requests from `first` on that quote any line.
    fn all(cut: &Conversation, later: &[Item], first: usize) -> Vec<Self> {
        let parts = cut.next_context();
        let context: Vec<_> = parts
            .iter()
            .filter(|part| !part.cleared)
            .map(|part| (&part.item.block, readable(&part.item.block)))
            .collect();
        let holds = |text: &str, line: &str| memmem::find(text.as_bytes(), line.as_bytes()).is_some();
        let (mut since, mut edits) = (String::new(), Vec::new());
        for item in later.iter().take_while(|item| item.produced_by.is_none_or(|request| request < first + HORIZON)) {
            let call = item.block.call().unwrap_or_default();
            let lines: Vec<&str> = quoted_lines(&call).collect();
            if !lines.is_empty() {
                let holders_of = |line: &&str| -> Vec<*const Block> {
                    context.iter().filter(|(_, text)| holds(text, line)).map(|(block, _)| Arc::as_ptr(block)).collect()
                };
                let holders = lines.iter().filter(|line| !holds(&since, line)).map(holders_of);
                edits.push(Self { lines: lines.len(), holders: holders.filter(|blocks| !blocks.is_empty()).collect() });
            }
            since += &readable(&item.block);
        }
        edits
    }
}

/// A call's text without its JSON escapes.
fn readable(block: &Block) -> String {
    let Some(call) = block.call() else { return block.text().to_owned() };
    let edits = call.edits.into_iter().flat_map(|edit| [edit.old, edit.new]);
    call.arguments.into_iter().map(|(_, text)| text).chain(edits).collect::<Vec<_>>().join("\n")
}

fn check_calls(conversation: &Conversation, plan: &Plan) -> Result<()> {
    let written: HashSet<*const Block> = conversation.items.iter().map(|item| Arc::as_ptr(&item.block)).collect();
    for piece in plan.pieces.iter().filter(|piece| piece.block.kind == Kind::ToolInput) {
        ensure!(written.contains(&Arc::as_ptr(&piece.block)), "a plan altered the call {}", piece.block.label);
    }
    let flaw = plan.flaw(conversation);
    ensure!(flaw.is_none(), "the API would refuse a plan: {}", flaw.unwrap_or_default());
    Ok(())
}

fn response_key(entry: &Entry) -> Option<u64> {
    let Body::Message(message) = &entry.body else { return None };
    message.response.as_ref().map(|response| response.charge.key)
}

fn is_cold(conversation: &Conversation, request: usize) -> bool {
    let (before, after) = conversation.requests.split_at(request);
    let lifetime =
        before.iter().map(|request| &request.response.charge.usage).fold(Lifetime::default(), Lifetime::after);
    lifetime.has_lapsed(after[0].time() - before[request - 1].time())
}
