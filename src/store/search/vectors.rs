//! Embeddings of documents. `model` tells apart those of different models, which cannot be compared.

use anyhow::Result;
use rusqlite::params;

use super::{Index, Indexed, Within};
use crate::store::columns::{Json, count};

/// What was said in a session itself. A short prompt is "yes", and a short reply only announces a tool call.
const IS_EMBEDDED: &str = "agent IS NULL AND bytes >= CASE kind
    WHEN 'prompt' THEN 24 WHEN 'interjection' THEN 24 WHEN 'reply' THEN 160 WHEN 'summary' THEN 0 END";
const IS_WITHIN: &str = "(?2 IS NULL OR project = ?2) AND (?3 IS NULL OR session IN (SELECT value FROM json_each(?3)))";

/// What [`IS_WITHIN`] takes.
fn bounds(within: &Within) -> (Option<&str>, Option<Json<&[String]>>) {
    match within {
        Within::Sessions(sessions) => (None, Some(Json(sessions))),
        Within::Project(project) => (Some(project), None),
        Within::Everything => (None, None),
    }
}

impl Index {
    /// The documents that should have an embedding and have none, newest first.
    pub fn unembedded(&self, model: i64, within: &Within) -> Result<Vec<Indexed>> {
        let (project, sessions) = bounds(within);
        let condition = format!(
            "{IS_EMBEDDED} AND {IS_WITHIN} AND NOT EXISTS (SELECT 1 FROM vectors WHERE document = documents.id AND model = ?1)
             ORDER BY time DESC"
        );
        self.documents_where(&condition, params![model, project, sessions])
    }

    pub fn count_vectors(&self, model: i64) -> Result<u64> {
        let sql = "SELECT count(*) AS vectors FROM vectors WHERE model = ?1";
        Ok(self.0.all(sql, [model], |row| count(row, "vectors"))?.pop().unwrap_or_default())
    }

    /// Saves nothing for a document that has been removed meanwhile, as by `forget`.
    pub fn save_vector(&self, of: &Indexed, model: i64, vector: &[i8]) -> Result<()> {
        let bytes: Vec<u8> = vector.iter().map(|value| value.cast_unsigned()).collect();
        let sql = "INSERT OR REPLACE INTO vectors SELECT id, ?3, ?4 FROM documents WHERE id = ?1 AND item = ?2";
        self.0.execute(sql, params![of.id, of.document.item, model, bytes]).map(drop)
    }

    /// Every embedded document with the cosine of its angle to `query`. A scan is exact, and quick enough.
    pub fn similarities(&self, query: &[i8], model: i64, within: &Within) -> Result<Vec<(i64, f64)>> {
        let (project, sessions) = bounds(within);
        let sql = format!(
            "SELECT document, vector FROM vectors CROSS JOIN documents ON documents.id = document
             CROSS JOIN sources ON sources.id = source WHERE model = ?1 AND length(vector) > 0 AND {IS_WITHIN}"
        );
        self.0.all(&sql, params![model, project, sessions], |row| {
            Ok((row.get(0)?, cosine(query, row.get_ref(1)?.as_blob()?)))
        })
    }

    pub fn remove_vectors(&self) -> Result<()> {
        self.0.execute("DELETE FROM vectors", []).map(drop)
    }
}

fn cosine(query: &[i8], stored: &[u8]) -> f64 {
    let (mut product, mut query_square, mut stored_square) = (0, 0, 0);
    for (first, second) in query.iter().zip(stored) {
        let (first, second) = (i32::from(*first), i32::from(second.cast_signed()));
        product += first * second;
        query_square += first * first;
        stored_square += second * second;
    }
    f64::from(product) / (f64::from(query_square) * f64::from(stored_square)).sqrt().max(1.0)
}
