//! The permission mode that a session is in, for its copy.
//!
//! The client goes on recording `plan` after a plan is approved. It takes that for true when it loads a conversation
//! from which the approval has left, and would put the user back in plan mode.

use serde_json::Value;

use super::fields::Fields;
use super::wire::{Record, decode};

const RECORD: &str = "permission-mode";
const FIELD: &str = "permissionMode";
const PLAN: &str = "plan";

#[derive(Default)]
pub(super) struct Mode {
    recorded: Option<String>,
    /// The mode that was left for, where the conversation shows that plan mode has ended.
    after_plan: Option<String>,
}

impl Mode {
    /// Call it with every record, in order.
    pub fn follow(&mut self, record: &Record) {
        let mode = record.permission_mode.owned();
        match record.kind.or_empty() {
            // Only a record that differs from the one before it is news.
            RECORD if mode != self.recorded => (self.recorded, self.after_plan) = (mode, None),
            "user" if mode.is_some() => self.after_plan = mode.filter(|mode| mode != PLAN),
            "attachment"
                if self.after_plan.is_none() && self.recorded.as_deref() == Some(PLAN) && ends_plan(record) =>
            {
                self.after_plan = Some("default".to_owned());
            }
            _ => {}
        }
    }

    pub fn correct(&self, record: &mut Fields) {
        let says = |key: &str, value: &str| record.get::<String>(key).is_some_and(|found| found == value);
        if let Some(mode) = self.after_plan.as_ref().filter(|_| says("type", RECORD) && says(FIELD, PLAN)) {
            record.set(FIELD, mode);
        }
    }
}

fn ends_plan(record: &Record) -> bool {
    record.attachment.and_then(decode::<Value>).is_some_and(|attachment| attachment["type"] == "plan_mode_exit")
}
