//! A random script, which depends on its seed alone.

use fastrand::Rng;

/// How many turns a compaction keeps as messages.
pub const RECENT_TURNS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    User(Move),
    Ours(Change),
    /// Our change comes while the move waits for a command.
    During(Move, Change),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Move {
    Ask,
    /// The calls of each response.
    Work(Vec<Vec<Call>>),
    PasteImage,
    MentionFile,
    MentionImage,
    Command,
    Shell,
    Skill,
    Plan,
    Tasks,
    Subagent {
        reports_in_mid_turn: bool,
    },
    Interject {
        with_image: bool,
    },
    Escape,
    /// Back to before the prompt of this step.
    Rewind(usize),
    ChangeFolder,
    Clear,
    Compact,
    Resume,
    Fork,
    Branch,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Call {
    Read,
    ReadUnderRules,
    ReadImage,
    Write,
    Run,
    Fail,
    ChangeFolder,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Change {
    Evict {
        keep: Option<u64>,
    },
    EvictSubagent,
    Compact,
    /// The number picks among the items that there are.
    Pin(usize),
    Restore(usize),
    Undo,
    UndoAll,
}

pub struct Script {
    random: Rng,
    steps: Vec<Step>,
    /// The turns that both clients still hold, each with its step if the user can go back to it.
    turns: Vec<Option<usize>>,
}

impl Script {
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), steps: Vec::new(), turns: Vec::new() }
    }

    /// It ends by undoing everything.
    pub fn of_length(mut self, length: usize) -> Vec<Step> {
        let first = self.work();
        self.add(Step::User(first));
        while self.steps.len() + 2 < length {
            let step = match self.random.u8(..100) {
                0..32 => Step::Ours(self.change()),
                32..40 => self.change_during_move(),
                _ => Step::User(self.user_move()),
            };
            self.add(step);
        }
        self.add(Step::Ours(Change::UndoAll));
        self.add(Step::User(Move::Ask));
        self.steps
    }

    fn add(&mut self, step: Step) {
        let number = self.steps.len();
        match &step {
            Step::User(Move::Ask | Move::Work(_) | Move::Skill | Move::Tasks) => self.turns.push(Some(number)),
            Step::User(Move::PasteImage | Move::MentionFile | Move::MentionImage | Move::Command | Move::Shell) => {
                self.turns.push(None);
            }
            Step::User(Move::Rewind(target)) => {
                let place = self.turns.iter().position(|turn| *turn == Some(*target));
                self.turns.truncate(place.unwrap_or_default());
            }
            Step::User(Move::Resume | Move::Fork | Move::Branch) => {}
            Step::User(_) | Step::During(..) => self.turns.clear(),
            Step::Ours(Change::Compact) => drop(self.turns.drain(..self.turns.len().saturating_sub(RECENT_TURNS - 1))),
            Step::Ours(_) => {}
        }
        // A new session has no transcript before its first prompt.
        let needs_prompt = matches!(step, Step::User(Move::Clear | Move::Fork));
        self.steps.push(step);
        if needs_prompt {
            self.add(Step::User(Move::Ask));
        }
    }

    fn change(&mut self) -> Change {
        match self.random.u8(..18) {
            0..4 => Change::Evict { keep: Some(0) },
            4 => Change::Evict { keep: Some(1_500) },
            5 => Change::Evict { keep: None },
            6..11 => Change::Compact,
            11..13 => Change::Pin(self.random.usize(..100)),
            13..15 => Change::Restore(self.random.usize(..100)),
            15..17 => Change::Undo,
            _ => Change::UndoAll,
        }
    }

    fn change_during_move(&mut self) -> Step {
        const CHANGES: [Change; 4] =
            [Change::Evict { keep: Some(0) }, Change::Compact, Change::Undo, Change::EvictSubagent];
        let change = CHANGES[self.random.usize(..CHANGES.len())];
        let action = if change == Change::EvictSubagent || self.random.bool() {
            Move::Subagent { reports_in_mid_turn: self.random.bool() }
        } else {
            Move::Interject { with_image: self.random.bool() }
        };
        Step::During(action, change)
    }

    fn user_move(&mut self) -> Move {
        // The client writes a rewind down only with the next prompt, so leaving before that takes it back.
        let last_move = self.steps.iter().rfind(|step| !matches!(step, Step::Ours(_)));
        let has_just_rewound = matches!(last_move, Some(Step::User(Move::Rewind(_))));
        let has_just_compacted = last_move == Some(&Step::User(Move::Compact));
        match self.random.u8(..36) {
            0..2 => Move::Ask,
            2 => Move::PasteImage,
            3 => Move::MentionFile,
            4 => Move::MentionImage,
            5 => Move::Command,
            6 => Move::Shell,
            7 => Move::Skill,
            8 => Move::Plan,
            9 => Move::Tasks,
            10..12 => Move::Subagent { reports_in_mid_turn: self.random.bool() },
            12..14 => Move::Interject { with_image: self.random.bool() },
            14 => Move::Escape,
            15..19 => self.rewind(),
            19 => Move::ChangeFolder,
            20 => Move::Clear,
            21 if !has_just_compacted && self.turns.len() > 1 => Move::Compact,
            22 if !has_just_rewound => Move::Resume,
            23 if !has_just_rewound => Move::Fork,
            24 if !has_just_rewound => Move::Branch,
            _ => self.work(),
        }
    }

    fn rewind(&mut self) -> Move {
        let targets = self.turns.iter().skip(1).rev().take(3).flatten().copied().collect::<Vec<_>>();
        self.random.choice(targets).map_or(Move::Ask, Move::Rewind)
    }

    fn work(&mut self) -> Move {
        use Call::*;
        const CALLS: [Call; 10] = [Read, Read, Read, ReadUnderRules, ReadImage, Write, Run, Run, Fail, ChangeFolder];
        let random = &mut self.random;
        let responses = random.usize(1..=3);
        let mut response = || (0..random.usize(1..=3)).map(|_| CALLS[random.usize(..CALLS.len())]).collect();
        Move::Work((0..responses).map(|_| response()).collect())
    }
}
