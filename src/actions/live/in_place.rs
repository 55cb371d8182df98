//! Fitting a plan to what a running client can be given in place.

use std::collections::HashSet;

use anyhow::Result;

use super::request::{Request, Work};
use super::settle::{Change, expect};
use super::{Client, Rewrite, Ticket};
use crate::actions::{Outcome, record};
use crate::claude::extent::{Expected, Extent};
use crate::claude::held::Held;
use crate::claude::install::ClientVersion;
use crate::claude::outline::NewRow;
use crate::claude::rows::{Obstacle, Reuse, rows};
use crate::memory::Plan;
use crate::model::{ItemId, clock};
use crate::session::Session;
use crate::store::Route;

/// A plugin gets 4 MiB of a program's output, and the ticket needs room too.
const MOST_ROW_BYTES: usize = 3 << 20;

pub struct Fitted {
    plan: Plan,
    rows: Vec<NewRow>,
}

impl Fitted {
    /// None if the client cannot take the plan exactly as it is.
    pub fn exactly(client: &Client, plan: Plan, held: &Held) -> Option<Self> {
        Self::new(client, plan, held).ok()
    }

    /// Plans again until the plan leaves alone what the client can only keep whole. None if nothing is then left to do.
    pub fn around_obstacles(
        client: &Client,
        session: &mut Session,
        held: &Held,
        plan: impl Fn(&Session) -> Result<Option<Plan>>,
    ) -> Result<Option<Self>> {
        while let Some(plan) = plan(session)?.filter(|plan| !plan.is_empty()) {
            let handles = match Self::new(client, plan, held) {
                Ok(fitted) => return Ok(Some(fitted)),
                Err(Obstacle::Bound(handles)) => handles,
                Err(Obstacle::Unbuildable) => break,
            };
            let bound = items_in(session, &handles);
            if bound.is_subset(&session.bound) {
                break;
            }
            session.bound.extend(bound);
        }
        Ok(None)
    }

    fn new(client: &Client, plan: Plan, held: &Held) -> Result<Self, Obstacle> {
        let rows = rows(&plan.pieces, held, reuse(client))?;
        let fits = serde_json::to_vec(&rows).is_ok_and(|json| json.len() <= MOST_ROW_BYTES);
        if fits { Ok(Self { plan, rows }) } else { Err(Obstacle::Unbuildable) }
    }

    /// Stores what leaves, and notes what the transcript must come to hold.
    pub fn hand_over(
        self,
        client: &Client,
        session: &Session,
        held: &Held,
        request: Option<Request>,
    ) -> Result<Rewrite> {
        let automatic = request.as_ref().is_none_or(|request| request.automatic);
        let receipt = record(client.app, session, &self.plan, Route::Live, None, automatic)?;
        let mut extent = Extent::default();
        held.rows_to_send(&self.plan.pieces).into_iter().flatten().for_each(|piece| extent.add(&piece.block));
        let expected = Expected { receipt: receipt.id, time: clock::now(), offset: session.bytes_read(), extent };
        // Until a mend is whole, it is the tear that must be remembered.
        if request.as_ref().is_none_or(|request| request.work != Work::Mend) {
            expect(client.app, &session.context(), Some(expected))?;
        }
        let outcome = Some(Outcome::new(&self.plan, Route::Live, &session.id));
        let ticket = Ticket { request, context: session.context(), outcome, change: Change::InPlace(expected) };
        Ok(Rewrite::Rows { rows: self.rows, ticket: ticket.seal()? })
    }
}

pub fn reuse(client: &Client) -> Reuse {
    let version = ClientVersion::parse(&client.presence.version);
    if version.is_some_and(ClientVersion::resumes_kept_rows) { Reuse::Always } else { Reuse::IfUnbuildable }
}

fn items_in(session: &Session, handles: &HashSet<String>) -> HashSet<ItemId> {
    let items = session.conversation.next_context().into_iter().map(|part| part.item);
    let is_bound = |uuid: Option<&String>| uuid.is_some_and(|uuid| handles.contains(uuid));
    items.filter(|item| is_bound(item.row.as_ref().and_then(|row| row.uuid.as_ref()))).map(|item| item.id).collect()
}
