//! What a running client serves and can do, as its plugin last told us.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::mailbox::{Mailbox, Slot};
use crate::model::Millis;

/// Whether the plugin would be the one to answer a compaction. If it were not, the lossy summary would run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    /// It hears the events that an organisation's guard withholds together with compaction.
    Heard,
    Withheld,
    /// None of them has come since the plugin was loaded.
    #[default]
    Awaited,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Presence {
    pub client: String,
    pub session: String,
    pub version: String,
    /// A person is at its terminal. Otherwise it is headless, or an editor's.
    pub is_interactive: bool,
    pub proof: Proof,
    pub is_compaction_disabled: bool,
    /// The session has scheduled prompts, which a switch to a copy would cancel.
    pub has_schedules: bool,
    /// When its newest turn began, or zero.
    pub turn_started: Millis,
}

impl Presence {
    pub fn all(mailbox: &Mailbox) -> Vec<Self> {
        let running = mailbox.names(Slot::Presence).into_iter().filter(|client| mailbox.is_alive(client));
        running.filter_map(|client| mailbox.read(&client, Slot::Presence)).collect()
    }

    pub fn publish(&self, mailbox: &Mailbox) -> Result<()> {
        if mailbox.read::<Self>(&self.client, Slot::Presence).as_ref() == Some(self) {
            return Ok(());
        }
        mailbox.write(&self.client, Slot::Presence, self)
    }
}
