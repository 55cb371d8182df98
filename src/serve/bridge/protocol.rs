//! What the plugin and `bridge` say to each other. The other half is `assets/plugin/hooks/protocol.ts`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::actions::live::{Running, Via};
use crate::claude::outline::Outline;
use crate::claude::presence::Presence;
use crate::model::{ItemId, Millis, Usage};

pub const PROTOCOL: u64 = 2;

#[derive(Debug, Deserialize)]
pub struct Envelope {
    pub session: String,
    /// The folder that the client works in, which the model's own `cd` does not change.
    pub cwd: String,
    /// Only the calls about memory can do without it.
    pub presence: Option<Presence>,
    /// The subagent that the call is about, by the stem of its transcript.
    pub agent: Option<String>,
    #[serde(flatten)]
    pub call: Call,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
pub enum Call {
    Start,
    /// The client has begun or resumed a session.
    Greet {
        #[serde(rename = "hasToolSearch")]
        has_tool_search: bool,
    },
    /// There is time for what the savers learn from history.
    Learn,
    /// The plugin has renewed the cache, or has failed to.
    Renewed {
        usage: Option<ModelUsage>,
        time: Millis,
    },
    Tool {
        name: String,
        input: Value,
    },
    /// A call of any other tool, whose input looks as if it held one of our markers.
    Vet {
        name: String,
        input: Value,
    },
    Handoff {
        cleared: Option<String>,
        #[serde(rename = "lastRow")]
        last_row: Option<String>,
    },
    /// Without figures, it comes in mid-turn.
    Check {
        figures: Option<Measures>,
    },
    Job {
        finished: Option<Finished>,
    },
    /// The user has typed one of our commands.
    Command {
        name: Command,
    },
    Agenda {
        running: Running,
    },
    Rewrite {
        via: Via,
        rows: Option<Vec<Outline>>,
    },
    /// The client is about to compact by itself.
    Compaction {
        trigger: String,
        rows: Vec<Outline>,
    },
    Settle {
        ticket: String,
        failure: Option<String>,
        #[serde(default, rename = "isOvertaken")]
        is_overtaken: bool,
    },
    /// The client never showed its conversation.
    #[serde(rename = "abandon")]
    GiveUp {
        via: Via,
        since: Millis,
    },
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Evict,
    Slim,
    Unevict,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Measures {
    pub model: Option<String>,
    pub window: u64,
    pub threshold: Option<u64>,
    pub threshold_source: Option<String>,
    pub compacts_itself: Option<bool>,
    pub cache_expires_at: Option<Millis>,
    pub rate_limits: Vec<RateLimit>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RateLimit {
    pub kind: String,
    pub percent_used: f64,
    pub resets_at: Option<String>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    /// The autopilot is on, and wants to be asked before requests too.
    pub is_watched: bool,
    /// When to check again, if no turn ends before.
    pub check_at: Option<Millis>,
    pub summarise: bool,
    /// The cache is about to lapse, and is worth renewing.
    pub renew: bool,
    /// The cache lifetime to ask for. None leaves it to the client.
    pub lifetime: Option<String>,
    pub notice: Option<String>,
    /// The savers' picture of the user's habits may be out of date.
    pub learn: bool,
}

/// A summary call that the model answered.
#[derive(Debug, Deserialize)]
pub struct Finished {
    pub id: ItemId,
    pub text: String,
    pub model: Option<String>,
    pub usage: ModelUsage,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ModelUsage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_input_tokens: u64,
    pub cache_creation_input_tokens: u64,
}

impl ModelUsage {
    /// The client does not say which lifetime a write had.
    pub fn to_usage(&self, lasts_1h: bool) -> Usage {
        let written = self.cache_creation_input_tokens;
        Usage {
            input: self.input_tokens,
            write_5m: if lasts_1h { 0 } else { written },
            write_1h: if lasts_1h { written } else { 0 },
            read: self.cache_read_input_tokens,
            output: self.output_tokens,
        }
    }
}
