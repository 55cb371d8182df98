//! What the mock model does, one [`Step`] to a response.
//!
//! Steps are queued on the API or written into the prompt, separated by ` ;; `:
//! `look ;; CALL Read {…} && CALL Bash {…} ;; SAY All good.` Calls joined by ` && ` are parallel.
//! A prompt's script finds its place by counting responses, so a turn that is rewritten while it
//! runs needs the queue. With no step left, the reply is `Done with <the prompt's first word>.`

use std::path::Path;

use serde_json::{Value, json};

use super::content::{dialogue, fresh_id, prompt_of, text_block};
use super::thinking;

#[derive(Clone, Debug)]
pub enum Step {
    /// Tool names and inputs, called in parallel after a thinking block.
    Calls(Vec<(String, Value)>),
    /// Calls after thinking with this text. Empty, it is hidden reasoning. It can only be queued.
    Thinking(String, Vec<(String, Value)>),
    /// Text, which ends the turn.
    Say(String),
}

impl Step {
    pub fn call(tool: &str, input: Value) -> Self {
        Self::Calls(vec![(tool.to_owned(), input)])
    }

    pub fn read(path: &Path) -> Self {
        Self::call("Read", json!({"file_path": path}))
    }

    pub fn bash(command: &str) -> Self {
        Self::call("Bash", json!({"command": command}))
    }

    pub fn say(text: &str) -> Self {
        Self::Say(text.to_owned())
    }

    /// Both steps' calls in one response.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Calls(first), Self::Calls(second)) => Self::Calls([first, second].concat()),
            steps => panic!("only tool calls can be parallel: {steps:?}"),
        }
    }

    pub fn thinking(self, text: &str) -> Self {
        let Self::Calls(calls) = self else { panic!("only tool calls follow thinking: {self:?}") };
        Self::Thinking(text.to_owned(), calls)
    }

    /// The content blocks of the response to `body`.
    pub fn content(&self, body: &Value) -> Vec<Value> {
        let (thought, calls) = match self {
            Self::Say(text) => return vec![text_block(text)],
            Self::Calls(calls) => (format!("This step needs {}.", calls[0].0), calls),
            Self::Thinking(text, calls) => (text.clone(), calls),
        };
        let thought = thinking::signed_block(body, &thought);
        let uses = calls
            .iter()
            .map(|(name, input)| json!({"type": "tool_use", "id": fresh_id("toolu"), "name": name, "input": input}));
        [thought].into_iter().chain(uses).collect()
    }

    fn parse(text: &str) -> Option<Self> {
        if let Some(reply) = text.strip_prefix("SAY ") {
            return Some(Self::say(reply));
        }
        let calls = text.strip_prefix("CALL ")?.split(" && CALL ").map(|call| {
            let (tool, input) = call.split_once(' ')?;
            Some((tool.to_owned(), serde_json::from_str(input).ok()?))
        });
        let calls = calls.collect::<Option<_>>();
        Some(calls.map_or_else(|| Self::Say(format!("Malformed step: {text}")), Self::Calls))
    }
}

/// A prompt that starts with `words` and scripts `steps`.
pub fn prompt(words: &str, steps: &[Step]) -> String {
    let spell = |step: &Step| match step {
        Step::Say(text) => format!(" ;; SAY {text}"),
        Step::Thinking(..) => panic!("a prompt cannot script thinking"),
        Step::Calls(calls) => {
            let calls: Vec<_> = calls.iter().map(|(tool, input)| format!("CALL {tool} {input}")).collect();
            format!(" ;; {}", calls.join(" && "))
        }
    };
    words.to_owned() + &steps.iter().map(spell).collect::<String>()
}

/// The step that the newest prompt scripts for this request.
pub fn next_step(body: &Value) -> Step {
    let dialogue = dialogue(body);
    let from_user = dialogue.iter().rev().filter(|utterance| utterance.from_user);
    let (done, prompt) = from_user
        .enumerate()
        .find(|(_, utterance)| utterance.of_type("tool_result").next().is_none())
        .and_then(|(done, utterance)| Some((done, prompt_of(utterance)?)))
        .unwrap_or_default();
    // Newer clients wrap a pasted prompt in tags, on lines of their own.
    let lines: Vec<_> = prompt.lines().filter(|line| !line.contains("pasted_content id=")).collect();
    let prompt = lines.join("\n");
    let step = prompt.split(" ;; ").filter_map(|part| Step::parse(part.trim())).nth(done);
    let subject = prompt.split_whitespace().next().unwrap_or("it");
    step.unwrap_or_else(|| Step::Say(format!("Done with {subject}.")))
}
