//! What we do to one of the two clients, and what that entitles the comparison to expect.

use serde_json::Value;
use throughline_top::store::Store;

use super::script::{Change, Move};
use super::side::{Route, Side};
use crate::rig::content::{field, list};

pub struct Changes {
    route: Route,
    /// How many have changed the context.
    pub made: usize,
    /// No change stands, so nothing may be missing.
    pub is_whole: bool,
    /// The pinned items that the conversation still holds.
    pub pinned: Vec<String>,
    /// The results that the last eviction took.
    evicted: Vec<String>,
    queued: Option<Queued>,
}

/// How things stood when a change was queued for the main loop.
struct Queued {
    session: String,
    receipts: usize,
    ends_in_a_copy: bool,
}

impl Changes {
    pub fn new(route: Route) -> Self {
        Self { route, made: 0, is_whole: true, pinned: Vec::new(), evicted: Vec::new(), queued: None }
    }

    /// Call it after each of the user's moves, which may have let a change through, or taken a pinned item away.
    pub fn follow(&mut self, action: &Move, side: &Side) {
        if let Some(queued) = self.queued.take() {
            self.wait_for(&queued, side);
        }
        if matches!(action, Move::Rewind(_) | Move::Compact) {
            self.pinned.clear();
        }
    }

    pub fn make(&mut self, change: Change, side: &Side) {
        let pick = |ids: &[String], number: usize| ids.get(number % ids.len().max(1)).cloned();
        match change {
            Change::Evict { keep } => {
                let keep = keep.map(|keep| format!("--keep={keep}"));
                self.evicted = results(&self.apply(side, "evict", keep.as_deref()));
            }
            Change::EvictSubagent => {
                let agent = side.last_request_of_subagent().header("x-claude-code-agent-id").to_owned();
                side.world.act(&["evict", &side.client.session(), "--agent", &agent, "--keep=0"], "queued");
                self.made += 1;
            }
            Change::Compact => drop(self.apply(side, "compact", None)),
            Change::Pin(number) => {
                let session = side.client.session();
                let planned = side.world.run(&["evict", &session, "--keep=0", "--dry-run", "--json"]).json();
                if let Some(id) = pick(&results(&planned), number) {
                    side.world.run(&["pin", &session, &id]).ok();
                    self.pinned.push(id);
                }
            }
            Change::Restore(number) => {
                if let Some(id) = pick(&self.evicted, number) {
                    self.apply(side, "restore", Some(&id));
                }
            }
            Change::Undo => drop(self.apply(side, "undo", None)),
            Change::UndoAll => {
                let is_last = |outcome: Value| outcome["route"] == "none" && outcome["note"].is_null();
                assert!((0..100).any(|_| is_last(self.apply(side, "undo", None))), "undo never comes to an end");
                self.is_whole = true;
            }
        }
    }

    /// Returns the outcome, once the client has taken the change or queued it.
    pub fn apply(&mut self, side: &Side, command: &str, argument: Option<&str>) -> Value {
        let session = side.client.session();
        let arguments: Vec<&str> = [command, &session, "--json"].into_iter().chain(argument).collect();
        let outcome = side.world.run(&arguments).json();
        println!("  {command}: {}, {} items, {}", outcome["route"], list(&outcome["items"]).len(), outcome["note"]);
        if outcome["route"] == "none" {
            return outcome;
        }
        self.made += 1;
        self.is_whole &= matches!(command, "undo" | "restore");
        if outcome["route"] == "queued" {
            let ends_in_a_copy = self.route == Route::Switch || is_uncopied_branch(side);
            self.queued = Some(Queued { receipts: receipts(side).len(), session, ends_in_a_copy });
            return outcome;
        }
        assert_eq!(outcome["route"], "live", "{}", outcome["note"]);
        assert!(outcome["session"] != session || self.route == Route::InPlace, "the client was not switched to a copy");
        side.client.terminal.wait_until("the changed session", |_| outcome["session"] == side.client.session());
        outcome
    }

    /// By the default route, and in a branch, a change in mid-turn is followed by a switch once the turn has ended.
    fn wait_for(&self, queued: &Queued, side: &Side) {
        side.client.terminal.wait_until("the queued change", |_| {
            let (session, receipts) = (side.client.session(), receipts(side));
            let applied = receipts.get(queued.receipts).filter(|receipt| receipt["state"] == "applied");
            applied.is_some_and(|receipt| {
                if queued.ends_in_a_copy { session != queued.session } else { receipt["session"] == session }
            })
        });
        side.client.wait_until_idle();
    }
}

fn is_uncopied_branch(side: &Side) -> bool {
    let is_copy = Store::open(&side.world.data()).unwrap().lineage(&side.client.session()).unwrap().is_copy();
    !is_copy && side.client.transcript().contains(r#""forkedFrom":{"#)
}

fn receipts(side: &Side) -> Vec<Value> {
    list(&side.world.run(&["receipts", &side.client.session(), "--json"]).json()).to_vec()
}

fn results(outcome: &Value) -> Vec<String> {
    let results = list(&outcome["items"]).iter().filter(|item| item["kind"] == "tool_result");
    results.map(|item| field(item, "id").to_owned()).collect()
}
