//! Search by meaning: prompts, replies, summaries and facts, embedded by a local model.

mod download;
mod embed;
mod model;
mod rank;
mod weights;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::app::{App, real_path};
use crate::index::ingest::Progress;
use crate::store::search::{Index, Within};
use model::Model;

pub(super) use embed::keep_up;
pub(super) use rank::{fuse, nearest};

/// docs/search.md compares it with others.
pub const DEFAULT_MODEL: &str = "ibm-granite/granite-embedding-107m-multilingual";
const SETTING: &str = "embedding_model";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Status {
    pub on: bool,
    pub model: Option<PathBuf>,
    pub embedded: u64,
    /// Texts that are indexed, and not yet embedded.
    pub waiting: u64,
}

impl Status {
    /// One line.
    pub fn describe(&self) -> String {
        let Some(folder) = &self.model else { return "off; `throughline-top meaning on` starts it".to_owned() };
        let rest = match self.waiting {
            0 => String::new(),
            waiting => format!("; `throughline-top meaning on` embeds the other {waiting}"),
        };
        format!(
            "on, with {} embedded by {}{rest}",
            crate::format::count(self.embedded as usize, "text"),
            folder.display()
        )
    }
}

/// Fails if the model's files have gone.
pub fn status(app: &App) -> Result<Status> {
    let Some(folder) = model_folder(app)? else { return Ok(Status::default()) };
    let model = model::fingerprint(&folder).with_context(|| unusable(&folder))?;
    Index::with(&app.paths.data_dir, |index, _| {
        let waiting = index.unembedded(model, &Within::Everything)?.len() as u64;
        Ok(Status { on: true, model: Some(folder.clone()), embedded: index.count_vectors(model)?, waiting })
    })
}

/// `model` is a folder, or a name on Hugging Face, which is then downloaded. Without one, it is the model in use
/// or else the default. Nothing changes unless the model works.
pub fn switch_on(app: &App, model: Option<&str>, progress: impl FnMut(Progress) -> ControlFlow<()>) -> Result<()> {
    let folder = match (model, model_folder(app)?) {
        (None, Some(in_use)) if in_use.is_dir() => in_use,
        (Some(folder), _) if Path::new(folder).is_dir() => real_path(folder.as_ref())?,
        _ => {
            let name = model.unwrap_or(DEFAULT_MODEL);
            let folder = download::folder_for(&app.paths.data_dir, name)
                .with_context(|| format!("{name:?} is neither a folder nor a model's name, such as {DEFAULT_MODEL}"))?;
            download::download(name, &folder, progress)?;
            folder
        }
    };
    load(&folder)?.embed(DEFAULT_MODEL).with_context(|| unusable(&folder))?;
    app.store.set_setting("", SETTING, Some(folder))
}

/// Removes the embeddings. The model's files stay.
pub fn switch_off(app: &App) -> Result<()> {
    app.store.set_setting::<PathBuf>("", SETTING, None)?;
    Index::with(&app.paths.data_dir, |index, _| index.remove_vectors())
}

/// Embeds all that the index holds, however long that takes.
pub fn embed_all(app: &App, mut progress: impl FnMut(Progress) -> ControlFlow<()>) -> Result<()> {
    let Some(folder) = model_folder(app)? else { return Ok(()) };
    let model = load(&folder)?;
    Index::with(&app.paths.data_dir, |index, _| embed::embed(app, index, &model, &Within::Everything, &mut progress))
}

/// None while it is off.
fn model_folder(app: &App) -> Result<Option<PathBuf>> {
    app.store.setting("", SETTING)
}

fn load(folder: &Path) -> Result<Arc<Model>> {
    Model::shared(folder).with_context(|| unusable(folder))
}

fn unusable(folder: &Path) -> String {
    format!("cannot use the model in {}", folder.display())
}
