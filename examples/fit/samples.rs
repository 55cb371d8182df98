//! Text whose exact size is known: what was added between two requests, and what a response wrote.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use throughline_top::context::estimate::Tokenizer;
use throughline_top::context::{Conversation, Feed, Part};
use throughline_top::model::{Block, Kind};
use throughline_top::transcript::{Cursor, discover, read_entries};

#[derive(Default)]
pub struct Corpus {
    pub threads: Vec<Thread>,
    pub requests: usize,
    pub mismatches: usize,
    /// For each main session that grew, the share of its growth that has no name.
    pub unattributed: Vec<f64>,
}

/// One transcript's steps under one tokenizer's name.
pub struct Thread {
    /// The same for a session and its subagents.
    pub session: usize,
    pub named: Tokenizer,
    pub steps: Vec<Step>,
    /// Responses with hidden thinking.
    pub thoughts: Vec<Step>,
}

pub struct Step {
    pub blocks: Vec<Arc<Block>>,
    pub tokens: f64,
    pub is_output: bool,
}

impl Corpus {
    pub fn read(root: &Path) -> Result<Self> {
        let mut files: Vec<_> = discover(&[root.to_owned()]).files.into_iter().map(|found| found.file).collect();
        files.sort_by(|first, second| first.path.cmp(&second.path));
        let sessions: BTreeSet<_> = files.iter().map(|file| &file.session).collect();
        let (mut corpus, mut seen) = (Self::default(), HashSet::new());
        for file in &files {
            let mut conversation = Conversation::default();
            let mut feed = Feed::new(&mut conversation);
            read_entries(&file.path, file.thread(), &mut Cursor::default(), u64::MAX, |entry| feed.push(entry))?;
            feed.finish();
            corpus.audit(&conversation, file.agent.is_none());
            for named in [Tokenizer::BeforeOpus47, Tokenizer::Current] {
                let session = sessions.range::<&Option<String>, _>(..&file.session).count();
                let mut thread = Thread { session, named, steps: Vec::new(), thoughts: Vec::new() };
                for (index, request) in conversation.requests.iter().enumerate().skip(1) {
                    // A fork repeats its original's responses, which would let them into two folds.
                    if Tokenizer::of(&request.response.model) == named && seen.insert(request.response.charge.key) {
                        thread.add(&conversation, index);
                    }
                }
                corpus.threads.push(thread);
            }
        }
        Ok(corpus)
    }

    fn audit(&mut self, conversation: &Conversation, is_main: bool) {
        let (mut growth, mut unnamed) = (0, 0);
        for (index, request) in conversation.requests.iter().enumerate() {
            let items: u64 = conversation.context_of(request).iter().map(|part| part.tokens.count()).sum();
            self.requests += 1;
            self.mismatches += usize::from([items, request.composition.total()] != [request.context(); 2]);
            if let Some(previous) = index.checked_sub(1).map(|previous| &conversation.requests[previous]) {
                let step = request.context().saturating_sub(previous.context());
                let newest =
                    conversation.change_at(index).1.pop().filter(|part| part.item.block.kind == Kind::Unattributed);
                growth += step;
                unnamed += newest.map_or(0, |part| part.tokens.count().min(step));
            }
        }
        self.unattributed.extend((is_main && growth > 0).then(|| unnamed as f64 / growth as f64));
    }
}

impl Thread {
    /// Takes the step to request `index`, if the context only grew and the transcript shows all of it.
    fn add(&mut self, conversation: &Conversation, index: usize) {
        let (previous, request) = (&conversation.requests[index - 1], &conversation.requests[index]);
        let (charge, (dropped, added)) = (previous.response.charge, conversation.change_at(index));
        if dropped > 0 || !charge.output_final || previous.response.model != request.response.model {
            return;
        }
        let blocks =
            added.iter().map(|Part { item, .. }| item.block.clone()).filter(|block| block.kind != Kind::Unattributed);
        let (output, input): (Vec<_>, Vec<_>) = blocks.partition(|block| block.kind.is_assistants());
        let thinking = || output.iter().filter(|block| block.kind == Kind::Thinking);
        let list = match thinking().count() {
            0 => Some(&mut self.steps),
            1 if thinking().all(|block| block.text().is_empty()) => Some(&mut self.thoughts),
            _ => None,
        };
        list.into_iter().for_each(|list| {
            list.push(Step { blocks: output.clone(), tokens: charge.usage.output as f64, is_output: true })
        });
        let is_shown = |block: &Arc<Block>| block.content.exact.is_none() && block.content.unrecorded_tokens == 0;
        let tokens = request.context() as f64 - (previous.context() + charge.usage.output) as f64;
        if tokens > 0.0 && !input.is_empty() && input.iter().all(is_shown) {
            self.steps.push(Step { blocks: input, tokens, is_output: false });
        }
    }
}
