//! Giving documents their embeddings.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

use super::model::{self, MOST_BYTES, Model};
use crate::app::App;
use crate::index::ingest::Progress;
use crate::search::content;
use crate::store::search::{Index, Indexed, Within};

/// A search waits no longer than this for new text to be embedded. The next goes on with the rest.
const SEARCH_WAIT: Duration = Duration::from_secs(2);
/// For each thread, between two commits.
const BATCH_TEXTS: usize = 4;

type Report<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

/// Embeds the newest text, if search by meaning is on. Returns a model that cannot be used, with the cause.
pub fn keep_up(app: &App, index: &Index, within: &Within, report: Report) -> Result<Option<(PathBuf, String)>> {
    let Some(folder) = super::model_folder(app)? else { return Ok(None) };
    let model = match model::fingerprint(&folder) {
        Ok(fingerprint) if index.unembedded(fingerprint, within)?.is_empty() => return Ok(None),
        _ => Model::shared(&folder),
    };
    let started = Instant::now();
    let mut in_time =
        |progress| if started.elapsed() < SEARCH_WAIT { report(progress) } else { ControlFlow::Break(()) };
    match model {
        Ok(model) => embed(app, index, &model, within, &mut in_time).map(|()| None),
        Err(error) => Ok(Some((folder, format!("{error:#}")))),
    }
}

/// Newest first, until `report` stops it.
pub fn embed(app: &App, index: &Index, model: &Model, within: &Within, report: Report) -> Result<()> {
    let waiting = index.unembedded(model.fingerprint, within)?;
    let bytes = |documents: &[Indexed]| documents.iter().map(|found| found.document.bytes.min(MOST_BYTES as u64)).sum();
    let mut progress = Progress { done_bytes: 0, total_bytes: bytes(&waiting) };
    // In the shared pool, this would hold up the monitor's reading.
    let threads = rayon::ThreadPoolBuilder::new().build()?;
    for batch in waiting.chunks(BATCH_TEXTS * threads.current_num_threads()) {
        let items: Vec<_> = batch.iter().map(|found| content::load(app, found)).collect();
        // Text that cannot be read gets an empty embedding, so that it is not tried for ever.
        let vectors =
            items.par_iter().map(|item| item.as_ref().map_or(Ok(Vec::new()), |item| model.embed(item.block.text())));
        let vectors: Vec<Vec<i8>> = threads.install(|| vectors.collect::<Result<_>>())?;
        let save = |(found, vector): (&Indexed, &Vec<i8>)| index.save_vector(found, model.fingerprint, vector);
        index.atomically(|| batch.iter().zip(&vectors).try_for_each(save))?;
        progress.done_bytes += bytes(batch);
        if report(progress).is_break() {
            break;
        }
    }
    Ok(())
}
