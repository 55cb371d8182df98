//! Every turn of a line of work: those that a session inherited, then its own.

use anyhow::Result;

use crate::app::App;
use crate::memory::{Fact, Layers, PastTurn, Saved, Strategy};
use crate::model::ContextId;
use crate::session::Session;

#[derive(Debug, Clone, Default)]
pub struct History {
    /// Oldest first, rewound ones included. Inherited turns have no items until they are loaded.
    pub turns: Vec<PastTurn>,
}

impl History {
    pub fn of(app: &App, session: &Session) -> Result<Self> {
        let mut turns = app.store.turns(&session.context())?;
        turns.retain(|turn| turn.number <= session.conversation.turns_before);
        turns.extend(PastTurn::all(&session.conversation));
        Self::remembered(app, &session.id, turns)
    }

    /// What the store holds of a session whose transcript is gone.
    pub fn stored(app: &App, session: &str) -> Result<Self> {
        Self::remembered(app, session, app.store.turns(&ContextId::main(session))?)
    }

    /// What `forget` removed may still be in a transcript, and must not come back from there.
    fn remembered(app: &App, session: &str, mut turns: Vec<PastTurn>) -> Result<Self> {
        let forgotten = app.store.forgotten()?;
        let before = app
            .store
            .lineage(session)?
            .session_and_originals()
            .iter()
            .filter_map(|id| forgotten.get(id))
            .max()
            .copied();
        turns.retain(|turn| before.is_none_or(|before| turn.time >= before));
        let lines = app.store.summaries(&turns.iter().map(|turn| turn.key).collect::<Vec<_>>(), false)?;
        for turn in &mut turns {
            turn.summary = lines.get(&turn.key).cloned().flatten();
        }
        Ok(Self { turns })
    }

    /// The turns that `wanted` picks, with their items.
    pub fn load(&mut self, app: &App, wanted: impl Fn(&PastTurn) -> bool) -> Result<Vec<PastTurn>> {
        let load = |turn: &mut PastTurn| {
            if turn.items.is_empty() {
                turn.items = app.store.items(&turn.item_ids)?;
            }
            Ok(turn.clone())
        };
        self.turns.iter_mut().filter(|turn| wanted(turn)).map(load).collect()
    }

    /// The turns on the active branch that `strategy` does not keep verbatim.
    pub fn old(&self, strategy: Strategy, app: &App) -> Vec<&PastTurn> {
        let mut active: Vec<&PastTurn> = self.turns.iter().filter(|turn| !turn.rewound).collect();
        active.truncate(active.len() - strategy.recent_turns(active.len(), app.config.memory.turns));
        active
    }

    /// `project` is the one in which the work goes on, whose facts are given.
    pub fn layers(
        &mut self,
        app: &App,
        session: &Session,
        project: &str,
        strategy: Strategy,
        summary: Option<(u32, String)>,
    ) -> Result<Layers> {
        let last_old = self.old(strategy, app).last().map_or(0, |turn| turn.number);
        let recent = self.load(app, |turn| turn.number > last_old && !turn.rewound)?.len();
        let active: Vec<PastTurn> = self.turns.iter().filter(|turn| !turn.rewound).cloned().collect();
        let facts =
            Fact::within(app.store.facts(project)?, app.config.memory.fact_tokens, &session.conversation.estimator);
        let (pinned, opening) = (self.pinned(app)?, self.opening(app, session)?);
        Ok(Layers { pinned, opening, ..Layers::new(strategy, &active, recent, summary, facts) })
    }

    /// The first turn on the active branch since the last hand-off.
    fn opening(&mut self, app: &App, session: &Session) -> Result<Option<PastTurn>> {
        let lineage = app.store.lineage_of(&session.context())?;
        let inherited = lineage.links.get(lineage.conversation_links().len()).map_or(0, |link| link.turns_before);
        let first = self.turns.iter().find(|turn| turn.number > inherited && !turn.rewound).map(|turn| turn.number);
        Ok(self.load(app, |turn| Some(turn.number) == first)?.pop())
    }

    /// The pinned items of the turns on the active branch.
    fn pinned(&mut self, app: &App) -> Result<Vec<Saved>> {
        let pins = app.store.pins()?;
        let turns = self.load(app, |turn| !turn.rewound && turn.item_ids.iter().any(|id| pins.contains(id)))?;
        Ok(turns.into_iter().flat_map(|turn| turn.items).filter(|item| pins.contains(&item.id)).collect())
    }
}
