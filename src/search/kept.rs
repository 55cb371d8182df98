//! What the store keeps as documents: items whose transcript no longer has them, summaries and facts.

use std::sync::Arc;

use anyhow::Result;

use super::transcript::{document, is_searched};
use crate::app::App;
use crate::memory::Saved;
use crate::model::{Block, ItemId, Kind, Millis};
use crate::store::search::{Index, Origin, Position, Source};

/// Call it inside a transaction, after the session's transcripts have been read.
pub fn update(app: &App, index: &Index, source: &Source, forgotten: Millis) -> Result<()> {
    let id = index.save_source(source, Position::default())?;
    let notes = notes(app, source)?;
    let wanted: Vec<ItemId> = if source.origin == Origin::Items {
        let items = app.store.listed_items(&source.session)?;
        items.into_iter().filter(|item| is_searched(item.kind)).map(|item| item.id).collect()
    } else {
        notes.iter().map(|note| note.id).collect()
    };
    index.retain_documents(id, &wanted)?;
    let known = index.items_of_session(&source.session)?;
    for missing in wanted.into_iter().filter(|item| !known.contains(item)) {
        let item = match notes.iter().find(|note| note.id == missing) {
            Some(note) => Some(note.clone()),
            // `recall` names a damaged item; it must not keep the others out of the index.
            None => app.store.item(missing, None).ok().flatten().map(|stored| stored.saved),
        };
        index.add_documents(id, source, item.and_then(|item| document(&item, 0, forgotten)).as_slice())?;
    }
    Ok(())
}

/// The source's summaries or facts as items, so that they too have an id by which they are recalled.
pub fn notes(app: &App, source: &Source) -> Result<Vec<Saved>> {
    let notes = match source.origin {
        Origin::Transcript | Origin::Items => Vec::new(),
        Origin::Summaries => app.store.summary_texts(&source.session)?,
        Origin::Facts => {
            let facts = app.store.facts(&source.project)?.into_iter();
            let own = facts.filter(|fact| fact.session.as_deref().unwrap_or_default() == source.session);
            own.map(|fact| (fact.turn.unwrap_or_default(), fact.time, fact.text)).collect()
        }
    };
    let item = |(turn, time, text): (u32, Millis, String)| {
        let id = ItemId::of(&Block::new(Kind::Memory, "", format!("{}\n{text}", source.name)));
        Saved { id, block: Arc::new(Block::prose(Kind::Summary, &text)), turn, time, tokens: 0 }
    };
    Ok(notes.into_iter().map(item).collect())
}
