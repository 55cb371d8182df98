//! The records as the client writes them, borrowed from the line. Every field is optional.

use chrono::DateTime;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::lenient::{Count, Flag, List, Object, Text};
use crate::model::Millis;

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub subtype: Text<'a>,
    pub uuid: Text<'a>,
    pub parent_uuid: Text<'a>,
    pub logical_parent_uuid: Text<'a>,
    pub session_id: Text<'a>,
    pub timestamp: Text<'a>,
    pub cwd: Text<'a>,
    pub relocated_cwd: Text<'a>,
    pub git_branch: Text<'a>,
    pub version: Text<'a>,
    pub is_sidechain: Flag,
    pub is_meta: Flag,
    pub is_compact_summary: Flag,
    pub is_api_error_message: Flag,
    pub permission_mode: Text<'a>,
    pub requested_model: Text<'a>,
    pub message: Object<Message<'a>>,
    pub data: Object<Progress<'a>>,
    pub attachment: Option<&'a RawValue>,
    pub rendered: Option<&'a RawValue>,
    pub shape: Option<&'a RawValue>,
    pub compact_metadata: Object<CompactMetadata<'a>>,
    pub microcompact_metadata: Object<MicrocompactMetadata<'a>>,
    pub custom_title: Text<'a>,
    pub ai_title: Text<'a>,
    pub summary: Text<'a>,
    pub agent_name: Text<'a>,
    /// Of a `system` record.
    pub content: Option<&'a RawValue>,
}

impl Record<'_> {
    pub fn time(&self) -> Option<Millis> {
        let time = DateTime::parse_from_rfc3339(self.timestamp.get()?).ok()?;
        Some(time.timestamp_millis())
    }
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Progress<'a> {
    pub message: Object<Box<Record<'a>>>,
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Message<'a> {
    pub id: Text<'a>,
    pub model: Text<'a>,
    pub content: Option<&'a RawValue>,
    pub stop_reason: Text<'a>,
    pub usage: Object<Usage<'a>>,
    pub diagnostics: Object<Diagnostics<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Diagnostics<'a> {
    pub cache_miss_reason: Object<Typed<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Typed<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
}

/// Also the shape of one entry of `iterations`.
#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Usage<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub model: Text<'a>,
    pub input_tokens: Count,
    pub cache_creation_input_tokens: Count,
    pub cache_read_input_tokens: Count,
    pub output_tokens: Count,
    pub cache_creation: Object<CacheCreation>,
    pub server_tool_use: Object<ServerToolUse>,
    pub speed: Text<'a>,
    pub inference_geo: Text<'a>,
    /// Our own mark on the usage that a copy has zeroed.
    pub copied: Flag,
    pub iterations: List<Object<Usage<'a>>>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct CacheCreation {
    pub ephemeral_5m_input_tokens: Count,
    pub ephemeral_1h_input_tokens: Count,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct ServerToolUse {
    pub web_search_requests: Count,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct CompactMetadata<'a> {
    pub trigger: Text<'a>,
    pub pre_tokens: Count,
    pub preserved_segment: Object<PreservedSegment<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct PreservedSegment<'a> {
    pub head_uuid: Text<'a>,
    pub anchor_uuid: Text<'a>,
    pub tail_uuid: Text<'a>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct MicrocompactMetadata<'a> {
    pub compacted_tool_ids: List<Text<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ContentBlock<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub text: Text<'a>,
    pub thinking: Text<'a>,
    pub signature: Text<'a>,
    pub data: Text<'a>,
    pub id: Text<'a>,
    pub name: Text<'a>,
    pub input: Option<&'a RawValue>,
    pub tool_use_id: Text<'a>,
    pub tool_name: Text<'a>,
    pub content: Option<&'a RawValue>,
    pub is_error: Flag,
}

/// Reads a nested value that was left raw so that the shallow reader need not decode it.
pub fn decode<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Option<T> {
    serde_json::from_str(raw.get()).ok()
}
