//! Seeded properties of the planners, on random sessions and random sequences of actions.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use throughline_top::actions::{self, Action, recall};
use throughline_top::memory::Strategy as Compaction;
use throughline_top::model::Kind;
use throughline_top::store::Route;
use throughline_top::transcript::synthetic::Script;

use crate::conversation::{Sent, append_now, resume};
use crate::sandbox::{SESSION, Sandbox, script};

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn these tests into a longer fuzzing run.
pub fn seeded(cases: u32) -> ProptestConfig {
    let config =
        ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() };
    proptest::test_runner::contextualize_config(config)
}

#[derive(Debug, Clone)]
enum Step {
    Calls(u64, Vec<(&'static str, String)>),
    Interject,
    Rule,
    Reminder,
}

fn turns() -> impl Strategy<Value = Vec<Vec<Step>>> {
    let tool = prop::sample::select(vec!["Read", "Bash", "Write", "mcp__db__query", "AskUserQuestion", "TodoWrite"]);
    let text = ("(?s).{0,12}", 0..80_usize).prop_map(|(text, times)| text.repeat(times));
    let calls = (0..300_u64, prop::collection::vec((tool, text), 1..4))
        .prop_map(|(thinking, calls)| Step::Calls(thinking, calls));
    let step = prop_oneof![5 => calls, 1 => Just(Step::Interject), 1 => Just(Step::Rule), 1 => Just(Step::Reminder)];
    prop::collection::vec(prop::collection::vec(step, 0..4), 0..5)
}

fn action() -> impl Strategy<Value = Action> {
    let compactions = prop::sample::select(vec![Compaction::Layered, Compaction::Window]).prop_map(Action::Compact);
    prop_oneof![(0..500_u64).prop_map(|keep| Action::Evict { keep: Some(keep) }), compactions, Just(Action::Undo)]
}

/// What has been put into a session so far.
#[derive(Default)]
struct Written {
    words: Vec<String>,
    rules: Vec<String>,
    results: Vec<String>,
}

impl Written {
    fn play(&mut self, script: &mut Script, turns: &[Vec<Step>]) {
        for steps in turns {
            script.prompt(&self.word("prompt"));
            for step in steps {
                match step {
                    Step::Calls(thinking, calls) => {
                        self.results.extend(calls.iter().map(|(_, text)| text.clone()));
                        let call = |(tool, text): &(&'static str, String)| {
                            (*tool, json!({"content": text}), Value::from(text.as_str()))
                        };
                        script.calls(*thinking, &calls.iter().map(call).collect::<Vec<_>>())
                    }
                    Step::Interject => script.interject(&self.word("aside")),
                    Step::Rule => {
                        self.rules.push(format!("<rule {}>", self.rules.len()));
                        script.claude_md("sub/CLAUDE.md", self.rules.last().unwrap())
                    }
                    Step::Reminder => script.attach(json!({"type": "todo_reminder"}), "Mind the list"),
                };
            }
            script.reply(&self.word("reply"));
        }
    }

    fn word(&mut self, kind: &str) -> String {
        self.words.push(format!("<{kind} {}>", self.words.len()));
        self.words.last().unwrap().clone()
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_plan_is_a_valid_conversation_and_nothing_is_lost(rounds in prop::collection::vec((turns(), action()), 1..6)) {
        let (sandbox, mut written) = (Sandbox::new(), Written::default());
        sandbox.configure("[memory]\nturns = 2\n");
        let (app, mut script) = (sandbox.app(), script(SESSION));
        written.play(&mut script, &[vec![]]);
        let mut latest = None;
        let undo_all = std::iter::repeat_n((Vec::new(), Action::Undo), rounds.len());
        for (turns, action) in rounds.into_iter().chain(undo_all) {
            written.play(&mut script, &turns);
            append_now(&sandbox, &mut script);
            let outcome = actions::run(&app, &sandbox.session(&script.session), &action).unwrap();
            if outcome.route == Route::None {
                latest = latest.filter(|_| turns.is_empty());
                continue;
            }
            let sent = Sent::of(&sandbox, &outcome.session);
            prop_assert!(written.rules.iter().all(|rule| sent.text().contains(rule)), "instructions always stay");
            for call in sent.of_type("tool_use") {
                let is_written = |text: &String| call["input"] == json!({"content": text});
                prop_assert!(written.results.iter().any(is_written), "a call is real or absent: {call}");
            }
            for item in outcome.items.iter().filter(|item| item.kind == Kind::ToolResult && matches!(action, Action::Evict { .. })) {
                let recalled = recall::item(&app, item.id, None, None).unwrap();
                prop_assert!(written.results.iter().any(|result| result == recalled.block.text()));
            }
            script = resume(&sandbox, &outcome.session);
            latest = Some(sent);
        }
        if let Some(sent) = latest {
            let text = sent.text();
            let places: Vec<_> = written.words.iter().map(|word| (text.matches(word).count() > 0, text.rfind(word))).collect();
            prop_assert!(places.is_sorted() && places.iter().all(|(found, _)| *found), "all words are back, in order: {text}");
            let results: Vec<&str> = sent.of_type("tool_result").iter().map(|block| block["content"].as_str().unwrap()).collect();
            prop_assert_eq!(results, written.results);
        }
    }
}
