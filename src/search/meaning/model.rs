//! A sentence-transformers model of the BERT or XLM-RoBERTa family, run on the CPU.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Error, Result, bail, ensure};
use candle_core::{DType, Device, IndexOp, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokenizers::{Tokenizer, TruncationParams};

use super::weights::Weights;

const CONFIG: &str = "config.json";
const POOLING: &str = "1_Pooling/config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";
pub const FILES: [&str; 4] = [CONFIG, POOLING, TOKENIZER, WEIGHTS];
const VOCABULARY: &str = "embeddings.word_embeddings.weight";
const POSITIONS: &str = "embeddings.position_embeddings.weight";

/// A message says what it is about at its start, and time grows with every token.
const MOST_TOKENS: usize = 128;
/// More text than that many tokens cover.
pub const MOST_BYTES: usize = 1_024;

pub struct Model {
    pub fingerprint: i64,
    tokenizer: Tokenizer,
    network: Network,
    pooling: Pooling,
}

#[derive(Deserialize)]
struct Pooling {
    pooling_mode_cls_token: bool,
    pooling_mode_mean_tokens: bool,
}

/// Tells models apart without reading all of their weights.
pub fn fingerprint(folder: &Path) -> Result<i64> {
    const TAIL_BYTES: u64 = 1 << 16;
    let mut hasher = blake3::Hasher::new();
    for name in FILES {
        let mut add = || {
            let mut file = File::open(folder.join(name))?;
            let length = file.metadata()?.len();
            file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
            hasher.update(&length.to_le_bytes()).update_reader(file.take(TAIL_BYTES)).map(drop)
        };
        add().with_context(|| format!("cannot read {name}"))?;
    }
    let mut bytes = [0; 8];
    hasher.finalize_xof().fill(&mut bytes);
    Ok(i64::from_le_bytes(bytes))
}

impl Model {
    /// Loading is slow, so a process keeps the last model that it used.
    pub fn shared(folder: &Path) -> Result<Arc<Self>> {
        static LAST: Mutex<Option<Arc<Model>>> = Mutex::new(None);
        let fingerprint = fingerprint(folder)?;
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        match &*last {
            Some(model) if model.fingerprint == fingerprint => Ok(model.clone()),
            _ => Ok(last.insert(Arc::new(Self::load(folder, fingerprint)?)).clone()),
        }
    }

    fn load(folder: &Path, fingerprint: i64) -> Result<Self> {
        let pooling: Pooling = read_json(folder, POOLING)?;
        ensure!(
            pooling.pooling_mode_cls_token != pooling.pooling_mode_mean_tokens,
            "it pools by neither the first token nor the mean"
        );
        let (tokenizer, network) = rayon::join(|| tokenizer(folder), || Network::load(folder));
        let tokenizer = tokenizer.map_err(Error::msg).with_context(|| format!("cannot read {TOKENIZER}"));
        Ok(Self { fingerprint, network: network?, tokenizer: tokenizer?, pooling })
    }

    /// Only its direction counts, so it is scaled to fill a signed byte for each dimension.
    pub fn embed(&self, text: &str) -> Result<Vec<i8>> {
        let tokens = self.tokenizer.encode(&text[..text.floor_char_boundary(MOST_BYTES)], true).map_err(Error::msg)?;
        let states = self.network.states(tokens.get_ids())?;
        let pooled = if self.pooling.pooling_mode_cls_token { states.i(0)? } else { states.mean(0)? };
        let values: Vec<f32> = pooled.to_vec1()?;
        let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        Ok(values.iter().map(|value| (value / largest * f32::from(i8::MAX)).round() as i8).collect())
    }
}

fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(folder.join(name))?)?);
    read().with_context(|| format!("cannot read {name}"))
}

fn tokenizer(folder: &Path) -> tokenizers::Result<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(folder.join(TOKENIZER))?;
    let truncation = TruncationParams { max_length: MOST_TOKENS, ..TruncationParams::default() };
    tokenizer.with_padding(None).with_truncation(Some(truncation))?;
    Ok(tokenizer)
}

struct Network {
    config: Config,
    /// All weights but the vocabulary, which stays in the file.
    layers: HashMap<String, Tensor>,
    file: Weights,
}

impl Network {
    fn load(folder: &Path) -> Result<Self> {
        let kind = read_json::<serde_json::Value>(folder, CONFIG)?["model_type"].take();
        let is_roberta = match kind.as_str() {
            Some("bert") => false,
            Some("xlm-roberta") => true,
            _ => bail!("its type is {kind}, and only \"bert\" and \"xlm-roberta\" can be run"),
        };
        let mut config: Config = read_json(folder, CONFIG)?;
        ensure!(config.num_attention_heads > 0, "{CONFIG} gives it no attention heads");
        let read = Weights::open(&folder.join(WEIGHTS)).and_then(|file| Ok((file.all_but(VOCABULARY)?, file)));
        let (mut layers, file) = read.with_context(|| format!("cannot read {WEIGHTS}"))?;
        // XLM-RoBERTa is BERT with positions that count from after the padding token.
        if let Some(positions) = layers.get_mut(POSITIONS).filter(|_| is_roberta) {
            *positions = positions.i(config.pad_token_id + 1..)?;
            config.max_position_embeddings = positions.dim(0)?;
        }
        Ok(Self { config, layers, file })
    }

    /// One state for each token. The model is given a vocabulary of just these tokens; tensors are shared, so
    /// putting it together copies nothing.
    fn states(&self, tokens: &[u32]) -> Result<Tensor> {
        let mut weights = self.layers.clone();
        weights.insert(VOCABULARY.to_owned(), self.file.rows(VOCABULARY, tokens)?);
        let config = Config { vocab_size: tokens.len(), ..self.config.clone() };
        let model = BertModel::load(VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu), &config)?;
        let ids = Tensor::arange(0, tokens.len() as u32, &Device::Cpu)?.unsqueeze(0)?;
        Ok(model.forward(&ids, &ids.zeros_like()?, None)?.i(0)?)
    }
}
