//! Token estimates, used only to split one exact step among several items and to predict the next.
//!
//! A model's name is only a first guess at its tokenizer: gateways rename models, and some real sessions
//! count with a newer tokenizer than their model's. So every candidate is tried on each exact step, and
//! the one that has lately missed least is used.

mod features;
mod rates;

pub use features::{Features, PAIRS, Rates, TEXT_FEATURES};

use super::ModelName;
use crate::model::{Block, Kind};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tokenizer {
    BeforeOpus47,
    #[default]
    Current,
    /// None that was fitted, so only length counts.
    Unknown,
}

impl Tokenizer {
    const ALL: [Self; 3] = [Self::BeforeOpus47, Self::Current, Self::Unknown];

    pub fn of(model: &str) -> Self {
        match ModelName::parse(model) {
            Some(name) if name.version < (4, 7) => Self::BeforeOpus47,
            _ => Self::Current,
        }
    }
}

const IMAGE_TOKENS: f64 = 800.0;
/// A deferred tool's schema, where the transcript has only its name.
const SCHEMA_TOKENS: f64 = 900.0;
const UNKNOWN_BYTES_PER_TOKEN: f64 = 4.0;
/// Hardly any real text is denser.
const FEWEST_BYTES_PER_TOKEN: f64 = 1.8;

/// A block's size before the session's calibration.
#[derive(Debug, Clone, Copy, Default)]
pub struct Guess {
    /// Its text, by tokenizer.
    text: [f64; 3],
    bytes: usize,
    /// What the transcript does not show: hidden thinking, images, the wording of a reminder.
    pub(super) unseen: f64,
    /// A document may have any number of pages, and a thought any length.
    pub(super) unbounded: bool,
}

/// How one tokenizer has done on this session, with older steps counting for less.
#[derive(Debug, Clone, Copy)]
struct Trial {
    predicted: f64,
    measured: f64,
    missed: f64,
}

impl Trial {
    fn scale(&self, tokenizer: Tokenizer) -> f64 {
        // How many tokens of evidence it takes to move halfway from the general rates.
        let prior = if tokenizer == Tokenizer::Unknown { 200.0 } else { 10_000.0 };
        (self.measured + prior) / (self.predicted + prior)
    }
}

/// An estimator for one session: a tokenizer's general rates, scaled by what the session has shown.
#[derive(Debug, Clone, Copy)]
pub struct Estimator {
    /// The one that has fitted the session best.
    pub tokenizer: Tokenizer,
    rates: &'static [Rates; 2],
    trials: [Trial; 3],
}

impl Default for Estimator {
    fn default() -> Self {
        Self::new(Tokenizer::default())
    }
}

impl Estimator {
    pub fn new(likely: Tokenizer) -> Self {
        Self::with_rates(likely, &rates::FITTED)
    }

    /// With other rates than the built-in ones, in the order of [`Tokenizer`], to score them.
    pub fn with_rates(likely: Tokenizer, rates: &'static [Rates; 2]) -> Self {
        const HEAD_START: f64 = 300.0;
        let trial = |tokenizer| Trial {
            predicted: 0.0,
            measured: 0.0,
            missed: if tokenizer == likely { 0.0 } else { HEAD_START },
        };
        Self { tokenizer: likely, rates, trials: Tokenizer::ALL.map(trial) }
    }

    pub fn block(&self, block: &Block) -> u64 {
        self.tokens(&self.guess(block))
    }

    pub fn prose(&self, text: &str) -> u64 {
        self.block(&Block::new(Kind::Reply, "", text))
    }

    pub fn guess(&self, block: &Block) -> Guess {
        let (content, features) = (&block.content, Features::of(block));
        let [older, current] = self.rates.each_ref().map(|rates| rates.text_tokens(&features));
        let bytes = content.text.len() + if block.kind == Kind::ToolInput { block.tool_name().len() } else { 0 };
        let mut guess = Guess {
            text: [older, current, bytes as f64 / UNKNOWN_BYTES_PER_TOKEN],
            bytes,
            unseen: f64::from(content.images) * IMAGE_TOKENS + f64::from(content.unrecorded_tokens),
            unbounded: block.holds_document(),
        };
        match block.kind {
            Kind::Thinking => {
                // Its text may be absent, or only a summary.
                let rates = self.rates.get(self.tokenizer as usize).unwrap_or(&self.rates[1]);
                guess.unseen = (rates.thinking_tokens(content.signature_bytes) - self.seen(&guess)).max(1.0);
                guess.unbounded = true;
            }
            Kind::BuiltinTool | Kind::McpTool if bytes == 0 => guess.unseen = SCHEMA_TOKENS,
            _ => {}
        }
        guess
    }

    pub fn tokens(&self, guess: &Guess) -> u64 {
        (self.seen(guess) + guess.unseen).ceil() as u64
    }

    /// The tokens of the text that the transcript shows.
    pub(super) fn seen(&self, guess: &Guess) -> f64 {
        guess.text[self.tokenizer as usize] * self.trials[self.tokenizer as usize].scale(self.tokenizer)
    }

    /// The most that these blocks can plausibly come to. A step beyond it holds something else as well.
    pub(super) fn ceiling(&self, guesses: &[Guess]) -> f64 {
        const SLACK: f64 = 50.0;
        let most = |guess: &Guess| {
            let seen = (self.seen(guess) * 1.5).max(guess.bytes as f64 / FEWEST_BYTES_PER_TOKEN);
            if guess.unbounded { f64::INFINITY } else { seen + guess.unseen * 4.0 }
        };
        guesses.iter().map(most).sum::<f64>() + SLACK
    }

    /// Takes in one exact step: these blocks came to `measured` tokens.
    pub fn calibrate(&mut self, guesses: &[Guess], measured: u64) {
        /// Evidence loses most of its weight over this many tokens.
        const MEMORY: f64 = 30_000.0;
        /// Smaller steps are mostly framing.
        const SMALLEST_STEP: f64 = 100.0;
        let unseen: f64 = guesses.iter().map(|guess| guess.unseen).sum();
        let measured = measured as f64 - unseen;
        if measured < SMALLEST_STEP.max(unseen * 10.0) || measured > self.ceiling(guesses) {
            return;
        }
        let kept = (-measured / MEMORY).exp();
        for (trial, tokenizer) in self.trials.iter_mut().zip(Tokenizer::ALL) {
            let predicted: f64 = guesses.iter().map(|guess| guess.text[tokenizer as usize]).sum();
            let missed = (predicted * trial.scale(tokenizer) - measured).abs();
            *trial = Trial {
                predicted: trial.predicted * kept + predicted,
                measured: trial.measured * kept + measured,
                missed: trial.missed * kept + missed,
            };
        }
        // Length alone must be clearly better, or luck would pick it.
        let missed = |tokenizer: &Tokenizer| {
            self.trials[*tokenizer as usize].missed * if *tokenizer == Tokenizer::Unknown { 1.5 } else { 1.0 }
        };
        let best = Tokenizer::ALL.into_iter().min_by(|first, second| missed(first).total_cmp(&missed(second)));
        self.tokenizer = best.unwrap_or(self.tokenizer);
    }
}
