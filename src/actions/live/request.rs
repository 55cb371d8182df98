//! A request to a running client, as it lies in the mailbox, and the answers to it.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::actions::{Action, Outcome};
use crate::claude::mailbox::{Mailbox, Slot, owner_of};
use crate::model::{ContextId, Millis, clock};

/// A client that has not noticed a request in this time is stopped, or has lost the plugin.
const NOTICED_WITHIN: Millis = 5_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Change(Action),
    /// Bring back the turns that a rewrite lost when its client was killed.
    Mend,
    /// After changes in place, switch to a copy of the same conversation, whose screen and `/rewind` are whole.
    Tidy,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    /// The one client that may apply it.
    pub client: String,
    pub context: ContextId,
    pub work: Work,
    /// Nobody waits for its answer.
    pub automatic: bool,
    pub time: Millis,
    /// Why it cannot be applied in place before a request, once that has been tried.
    pub obstacle: Option<String>,
    /// The turn, by its start, after which the client would not take it. It is offered again after the next.
    pub declined_after: Option<Millis>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Answer {
    /// For what it waits.
    Waiting {
        note: String,
    },
    Applying,
    Done {
        outcome: Outcome,
    },
    Failed {
        cause: String,
    },
}

impl Request {
    pub fn new(client: &str, context: ContextId, work: Work, automatic: bool) -> Self {
        let time = clock::now();
        // The time comes first, so that the names of the files give their order.
        let id = format!("{time}-{}", Uuid::new_v4().simple());
        Self { id, client: client.to_owned(), context, work, automatic, time, obstacle: None, declined_after: None }
    }

    /// Oldest first.
    pub fn all_for(mailbox: &Mailbox, client: &str) -> Vec<Self> {
        let names = mailbox.names(Slot::Request).into_iter().filter(|name| owner_of(name) == client);
        names.filter_map(|name| mailbox.read(&name, Slot::Request)).collect()
    }

    pub fn post(&self, mailbox: &Mailbox) -> Result<()> {
        mailbox.write(&self.name(), Slot::Request, self)
    }

    /// Of all who try, one gets true.
    pub fn take(&self, mailbox: &Mailbox) -> bool {
        mailbox.take(&self.name(), Slot::Request)
    }

    pub fn answer(&self, mailbox: &Mailbox, answer: &Answer) -> Result<()> {
        if self.automatic { Ok(()) } else { mailbox.write(&self.id, Slot::Progress, answer) }
    }

    pub fn fail(&self, mailbox: &Mailbox, cause: impl std::fmt::Display) -> Result<()> {
        self.answer(mailbox, &Answer::Failed { cause: format!("the conversation was left as it is: {cause}") })
    }

    pub fn newest_answer(&self, mailbox: &Mailbox) -> Option<Answer> {
        mailbox.read(&self.id, Slot::Progress)
    }

    /// Its asker has given up on the client, or has been killed, so it must never be applied.
    pub fn has_lapsed(&self, mailbox: &Mailbox) -> bool {
        !self.automatic && clock::now() > self.time + NOTICED_WITHIN && self.newest_answer(mailbox).is_none()
    }

    fn name(&self) -> String {
        format!("{}.{}", self.client, self.id)
    }
}
