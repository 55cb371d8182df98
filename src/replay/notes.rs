//! The facts of a trace that only advice needs: what was put to use, and why the cache was rebuilt.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::needs::identifiers;
use crate::context::{Conversation, Rebuild, RebuildCause};
use crate::model::Kind;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Notes {
    /// By the model or by the user.
    pub skills_used: BTreeSet<String>,
    /// A later call named something that their output held.
    pub hooks_used: BTreeSet<String>,
    /// With their steps.
    pub avoidable_rebuilds: Vec<(usize, Disruption)>,
}

/// A reason for a cache rebuild that the user has a say in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Disruption {
    Pause,
    ModelSwitch,
    ToolChange,
}

impl Notes {
    pub fn of(conversation: &Conversation) -> Self {
        let mut notes = Self::default();
        let mut hook_words: HashMap<&str, &str> = HashMap::new();
        for block in conversation.items.iter().map(|item| &item.block) {
            notes.skills_used.extend(block.skill_invoked().map(str::to_owned));
            match block.kind {
                Kind::Hook => hook_words.extend(identifiers(block.text()).map(|word| (word, block.label.as_str()))),
                Kind::ToolInput if !hook_words.is_empty() => {
                    let hooks = identifiers(block.text()).filter_map(|word| hook_words.get(word));
                    notes.hooks_used.extend(hooks.map(|hook| (*hook).to_owned()));
                }
                _ => {}
            }
        }
        for rebuild in conversation.cache_rebuilds() {
            notes.avoidable_rebuilds.extend(disruption(conversation, &rebuild).map(|it| (rebuild.request, it)));
        }
        notes
    }
}

fn disruption(conversation: &Conversation, rebuild: &Rebuild) -> Option<Disruption> {
    let have_tools_changed = || {
        let reason = conversation.requests[rebuild.request].response.cache_miss_reason.as_deref();
        let (_, added) = conversation.change_at(rebuild.request);
        reason.is_some_and(|reason| reason.contains("tools"))
            || added.iter().any(|part| matches!(part.item.block.kind, Kind::BuiltinTool | Kind::McpTool))
    };
    match rebuild.cause {
        RebuildCause::Expired => Some(Disruption::Pause),
        RebuildCause::ModelSwitch => Some(Disruption::ModelSwitch),
        RebuildCause::Changed if have_tools_changed() => Some(Disruption::ToolChange),
        _ => None,
    }
}
