//! What a block's size is predicted from: how often each class of byte follows each other class.
//!
//! Tokens tend to begin where the class changes, so these counts stand in for a tokenizer at the cost of
//! one pass over the text.

use crate::model::{Block, Kind};

const CLASSES: usize = 10;
pub const PAIRS: usize = CLASSES * CLASSES;
/// The pairs, then the framing of a result, of a call and of any other block.
pub const TEXT_FEATURES: usize = PAIRS + 3;

const LINE_BREAK: u8 = 7;
const CLASS_OF: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b'a' | b'e' | b'i' | b'o' | b'u' => 1,
            b't' | b'n' | b's' | b'r' | b'l' | b'h' | b'd' | b'c' => 2,
            b'a'..=b'z' => 3,
            b'A'..=b'Z' => 4,
            b'0'..=b'9' => 5,
            b' ' => 6,
            b'\n' | b'\r' | b'\t' => LINE_BREAK,
            b'_' | b'-' | b'.' | b'/' => 8,
            0x80.. => 9,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

pub struct Features(pub [u32; TEXT_FEATURES]);

impl Features {
    pub fn of(block: &Block) -> Self {
        // Indexed by a byte, so that the loop needs no bounds check.
        let mut pairs = [0_u32; 256];
        let name = if block.kind == Kind::ToolInput { block.tool_name() } else { "" };
        let mut previous = LINE_BREAK;
        for text in [name, block.text()] {
            for byte in text.bytes() {
                let class = CLASS_OF[usize::from(byte)];
                pairs[usize::from(previous * CLASSES as u8 + class)] += 1;
                previous = class;
            }
        }
        let mut counts = [0; TEXT_FEATURES];
        counts[..PAIRS].copy_from_slice(&pairs[..PAIRS]);
        match block.kind {
            Kind::ToolResult => counts[PAIRS] = 1,
            Kind::ToolInput => counts[PAIRS + 1] = 1,
            _ if block.text().is_empty() => {}
            _ => counts[PAIRS + 2] = 1,
        }
        Self(counts)
    }
}

/// One tokenizer generation's cost of each feature, in thousandths of a token.
#[derive(Debug, Clone, PartialEq)]
pub struct Rates {
    pub text: [u32; TEXT_FEATURES],
    /// For each byte of a thinking block's signature, beyond the length of an empty one.
    pub signature: u32,
    pub empty_signature_bytes: u32,
}

impl Rates {
    pub fn text_tokens(&self, features: &Features) -> f64 {
        let costs = self.text.iter().zip(features.0).map(|(rate, count)| u64::from(*rate) * u64::from(count));
        costs.sum::<u64>() as f64 / 1000.0
    }

    pub fn thinking_tokens(&self, signature_bytes: u32) -> f64 {
        f64::from(signature_bytes.saturating_sub(self.empty_signature_bytes)) * f64::from(self.signature) / 1000.0
    }
}
