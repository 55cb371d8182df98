//! Fetching a model from Hugging Face. Nothing else in the product uses the network.

use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::model::FILES;
use crate::index::ingest::Progress;
use crate::store::create_private_dir;

const HUB: &str = "https://huggingface.co";
const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

/// Where the model `owner/name` is kept. None if that is no such name, so that it cannot leave the folder.
pub fn folder_for(data_dir: &Path, name: &str) -> Option<PathBuf> {
    let is_plain = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character))
    };
    let (owner, model) = name.split_once('/').filter(|(owner, model)| is_plain(owner) && is_plain(model))?;
    Some(data_dir.join("models").join(owner).join(model))
}

/// Fetches the files that `folder` lacks. Each appears whole or not at all.
pub fn download(name: &str, folder: &Path, mut progress: impl FnMut(Progress) -> ControlFlow<()>) -> Result<()> {
    let hub = std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty()).unwrap_or_else(|| HUB.to_owned());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let config = Agent::config_builder().tls_config(tls.build()).timeout_connect(PATIENCE).timeout_per_read(PATIENCE);
    let agent = config.build().new_agent();
    for file in FILES.iter().filter(|file| !folder.join(file).exists()) {
        let url = format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/'));
        fetch(&agent, &url, &folder.join(file), &mut progress).with_context(|| format!("cannot download {url}"))?;
    }
    Ok(())
}

fn fetch(agent: &Agent, url: &str, path: &Path, report: &mut impl FnMut(Progress) -> ControlFlow<()>) -> Result<()> {
    const STEP_BYTES: u64 = 1 << 20;
    let body = agent.get(url).call()?.into_body();
    let mut progress = Progress { done_bytes: 0, total_bytes: body.content_length().unwrap_or(0) };
    let folder = path.with_file_name("");
    create_private_dir(&folder)?;
    let (mut body, mut draft) = (body.into_reader(), tempfile::NamedTempFile::new_in(folder)?);
    while let copied @ 1.. = std::io::copy(&mut body.by_ref().take(STEP_BYTES), &mut draft)? {
        progress.done_bytes += copied;
        ensure!(report(progress).is_continue(), "it was stopped");
    }
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}
