//! From a document back to its content, wherever that is.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::kept;
use crate::app::App;
use crate::context::estimate::Estimator;
use crate::memory::Saved;
use crate::model::{Block, ItemId};
use crate::store::search::{Document, Index, Indexed, Origin};
use crate::transcript::{Body, Cursor, Thread, read_entries};

/// An item that the index knows, if one has been built. With `project`, only one of that project.
pub fn item(app: &App, id: ItemId, project: Option<&str>) -> Result<Option<Saved>> {
    if !Index::exists(&app.paths.data_dir) {
        return Ok(None);
    }
    let places = Index::with(&app.paths.data_dir, |index, _| index.places_of(id))?;
    let mut allowed = places.iter().filter(|place| project.is_none_or(|project| place.source.project == project));
    Ok(allowed.find_map(|place| load(app, place)))
}

/// None if it has gone since it was indexed, or cannot be read.
pub fn load(app: &App, Indexed { source, document, .. }: &Indexed) -> Option<Saved> {
    match source.origin {
        Origin::Transcript => {
            let block = Block { label: document.label.clone(), ..read_block(source.name.as_ref(), document).ok()?? };
            let tokens = Estimator::default().block(&block);
            Some(Saved { id: document.item, block: Arc::new(block), turn: document.turn, time: document.time, tokens })
        }
        Origin::Items => Some(app.store.item(document.item, None).ok()??.saved),
        Origin::Summaries | Origin::Facts => {
            kept::notes(app, source).ok()?.into_iter().find(|note| note.id == document.item)
        }
    }
}

/// An id is a hash of the content, so a file that has changed can never answer with other text.
fn read_block(path: &Path, document: &Document) -> io::Result<Option<Block>> {
    let is_wanted = |block: &Block| {
        let content = ItemId::of(block);
        content == document.item || content.at(document.time) == document.item
    };
    let mut found = None;
    read_entries(path, Thread::Subagent, &mut Cursor::at(path, document.offset)?, document.offset + 1, |entry| {
        if let Body::Message(message) = entry.body {
            found = message.blocks.into_iter().find(is_wanted);
        }
    })?;
    Ok(found)
}
