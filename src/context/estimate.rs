//! Token estimates, used only to split one exact step among several items and to predict the next.

use super::ModelName;
use crate::transcript::{Block, Kind};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tokenizer {
    BeforeOpus47,
    #[default]
    Current,
}

impl Tokenizer {
    pub fn of(model: &str) -> Self {
        match ModelName::parse(model) {
            Some(name) if name.version < (4, 7) => Self::BeforeOpus47,
            _ => Self::Current,
        }
    }
}

const IMAGE_TOKENS: f64 = 800.0;
const TOOL_REFERENCE_TOKENS: f64 = 1000.0;
const SIGNATURE_BYTES_PER_TOKEN: f64 = 3.7;

/// An estimator for one session: a tokenizer's general rates, scaled by what the session has shown.
#[derive(Debug, Clone, Copy, Default)]
pub struct Estimator {
    pub tokenizer: Tokenizer,
    predicted: f64,
    measured: f64,
}

impl Estimator {
    pub fn new(tokenizer: Tokenizer) -> Self {
        Self { tokenizer, ..Self::default() }
    }

    pub fn block(&self, block: &Block) -> u64 {
        (self.uncalibrated(block) * self.scale()).ceil() as u64
    }

    pub fn prose(&self, text: &str) -> u64 {
        self.block(&Block::new(Kind::Reply, "", text))
    }

    /// Takes in one exact step: blocks estimated at `predicted` tokens came to `measured`.
    pub(super) fn calibrate(&mut self, predicted: u64, measured: u64) {
        self.predicted += predicted as f64 / self.scale();
        self.measured += measured as f64;
    }

    fn scale(&self) -> f64 {
        const PRIOR_TOKENS: f64 = 1000.0;
        (self.measured + PRIOR_TOKENS) / (self.predicted + PRIOR_TOKENS)
    }

    fn uncalibrated(&self, block: &Block) -> f64 {
        let (bytes_per_token, framing) = match (self.tokenizer, block.kind.is_tool_io()) {
            (Tokenizer::Current, true) => (2.2, 15.0),
            (Tokenizer::Current, false) => (2.5, 2.0),
            (Tokenizer::BeforeOpus47, true) => (3.0, 15.0),
            (Tokenizer::BeforeOpus47, false) => (3.5, 2.0),
        };
        let content = &block.content;
        let hidden =
            if content.text.is_empty() { f64::from(content.signature_bytes) / SIGNATURE_BYTES_PER_TOKEN } else { 0.0 };
        content.text.len() as f64 / bytes_per_token
            + framing
            + hidden
            + f64::from(content.images) * IMAGE_TOKENS
            + f64::from(content.tool_references) * TOOL_REFERENCE_TOKENS
    }
}
