//! Prefix caching. Entries are written at the request's `cache_control` marks, and live until a
//! test expires them.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::content::{field, fingerprint};
use super::tokens;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write_5m: u64,
    pub cache_write_1h: u64,
    pub output: u64,
}

impl Usage {
    pub fn cache_write(&self) -> u64 {
        self.cache_write_5m + self.cache_write_1h
    }

    pub fn context(&self) -> u64 {
        self.input + self.cache_read + self.cache_write()
    }

    pub fn to_json(self) -> Value {
        json!({
            "input_tokens": self.input,
            "cache_read_input_tokens": self.cache_read,
            "cache_creation_input_tokens": self.cache_write(),
            "cache_creation": {
                "ephemeral_5m_input_tokens": self.cache_write_5m,
                "ephemeral_1h_input_tokens": self.cache_write_1h,
            },
            "output_tokens": self.output,
        })
    }
}

#[derive(Default)]
pub struct Cache {
    prefixes: HashSet<blake3::Hash>,
}

impl Cache {
    /// Reads the longest cached prefix and writes from there to the last mark. The rest is plain input.
    pub fn charge(&mut self, body: &Value) -> Usage {
        let mut prefix = blake3::Hasher::new();
        prefix.update(field(body, "model").as_bytes());
        let (mut total, mut read, mut hour_mark, mut last_mark) = (0, 0, 0, 0);
        for (_, block) in tokens::prompt(body) {
            total += tokens::count(&block);
            let key = prefix.update(fingerprint(&block).as_bytes()).finalize();
            if self.prefixes.contains(&key) {
                read = total;
            }
            if let Some(mark) = block.get("cache_control") {
                self.prefixes.insert(key);
                last_mark = total;
                if mark["ttl"] == "1h" {
                    hour_mark = total;
                }
            }
        }
        let cache_read = read.min(last_mark);
        let hour_end = hour_mark.max(cache_read);
        Usage {
            input: total - last_mark,
            cache_read,
            cache_write_5m: last_mark - hour_end,
            cache_write_1h: hour_end - cache_read,
            output: 0,
        }
    }
}
