//! Reading a safetensors file in parts. Nine tenths of a multilingual model are its vocabulary, of which a text
//! needs a hundred rows, and libraries load either all of a file or map it, which takes `unsafe`.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use candle_core::{DType, Device, Tensor};
use serde::Deserialize;
use serde_json::Value;

pub struct Weights {
    file: Mutex<File>,
    /// Where the header ends.
    start: u64,
    entries: HashMap<String, Entry>,
}

#[derive(Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        const LONGEST_HEADER: u64 = 16 << 20;
        let (mut file, mut length) = (File::open(path)?, [0; 8]);
        file.read_exact(&mut length).context("it is cut short")?;
        let length = u64::from_le_bytes(length);
        ensure!(length <= LONGEST_HEADER, "it is not a safetensors file");
        let mut header: serde_json::Map<String, Value> =
            serde_json::from_reader(std::io::BufReader::new(file.by_ref().take(length)))?;
        header.remove("__metadata__");
        let entries: HashMap<String, Entry> = serde_json::from_value(header.into())?;
        let (start, size) = (8 + length, file.metadata()?.len());
        let is_inside = |Entry { data_offsets: (from, to), .. }: &Entry| from <= to && to.saturating_add(start) <= size;
        ensure!(entries.values().all(is_inside), "it is cut short");
        Ok(Self { file: Mutex::new(file), start, entries })
    }

    pub fn all_but(&self, left_out: &str) -> Result<HashMap<String, Tensor>> {
        let read = |(name, entry): (&String, &Entry)| {
            let (from, to) = entry.data_offsets;
            Ok((name.clone(), entry.tensor(&self.read(from, to - from)?, &entry.shape)?))
        };
        self.entries.iter().filter(|(name, _)| *name != left_out).map(read).collect()
    }

    /// These rows of the matrix `name`, in this order.
    pub fn rows(&self, name: &str, rows: &[u32]) -> Result<Tensor> {
        let entry = self.entries.get(name).filter(|entry| entry.shape.len() == 2);
        let entry = entry.with_context(|| format!("it has no matrix {name}"))?;
        let ((from, to), height) = (entry.data_offsets, entry.shape[0] as u64);
        let read = |row: u64| {
            ensure!(row < height, "its tokenizer belongs to another model");
            let row_bytes = (to - from) / height;
            self.read(from + row * row_bytes, row_bytes)
        };
        let bytes = rows.iter().map(|row| read(u64::from(*row))).collect::<Result<Vec<_>>>()?;
        entry.tensor(&bytes.concat(), &[rows.len(), entry.shape[1]])
    }

    fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; usize::try_from(length)?];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.start + offset))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Entry {
    fn tensor(&self, bytes: &[u8], shape: &[usize]) -> Result<Tensor> {
        let dtype: DType = self.dtype.to_lowercase().parse()?;
        let size = shape.iter().try_fold(dtype.size_in_bytes(), |size, extent| size.checked_mul(*extent));
        ensure!(size == Some(bytes.len()), "a tensor does not have the size that its header gives");
        Ok(Tensor::from_raw_buffer(bytes, dtype, shape, &Device::Cpu)?.to_dtype(DType::F32)?)
    }
}
