//! The mock Messages API: a loopback server that tests steer and question.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

use super::cache::{Cache, Usage};
use super::content::fresh_id;
use super::request::{Headers, Kind, Request};
use super::script::{self, Step};
use super::wire::Answer;
use super::{rules, tokens};

/// The reply to the client's own compaction.
pub const LOSSY_SUMMARY: &str = "A lossy summary of the conversation.";

/// How to answer a [`Kind::Side`] request.
pub enum SideReply {
    Text(String),
    /// An HTTP status.
    Fail(u16),
    /// No answer, ever.
    Hang,
}

type SideHook = Box<dyn FnMut(&Request) -> SideReply + Send>;

#[derive(Default)]
struct State {
    requests: Vec<Arc<Request>>,
    queue: VecDeque<Step>,
    /// By the subagent's prompt.
    subagent_queues: HashMap<String, VecDeque<Step>>,
    cache: Cache,
    side_hook: Option<SideHook>,
    fixed_usage: Option<Value>,
    window: Option<u64>,
    /// Present while paused.
    withheld: Option<Vec<(Answer, tiny_http::Request)>>,
    /// Dropping these would answer them.
    hanging: Vec<tiny_http::Request>,
}

pub struct Api {
    server: Arc<tiny_http::Server>,
    state: Arc<Mutex<State>>,
}

impl Api {
    pub fn start() -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").expect("a port on loopback, which must be up");
        let api = Self { server: Arc::new(server), state: Arc::default() };
        let (server, state) = (api.server.clone(), api.state.clone());
        thread::spawn(move || server.incoming_requests().for_each(|http| serve(http, &state)));
        api
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Every request so far, oldest first. Token counts are not kept.
    pub fn requests(&self) -> Vec<Arc<Request>> {
        self.state().requests.clone()
    }

    pub fn requests_of(&self, kind: Kind) -> Vec<Arc<Request>> {
        self.requests().into_iter().filter(|request| request.kind == kind).collect()
    }

    /// The client quietly repairs and retries some refused requests, so a finished turn is no proof.
    #[track_caller]
    pub fn assert_no_refusal(&self) {
        let refused = self.requests().into_iter().find(|request| request.refusal.is_some());
        assert!(refused.is_none(), "the API refused a request: {refused:?}");
    }

    /// No summary of any kind: neither the client's nor ours.
    #[track_caller]
    pub fn assert_no_model_call(&self) {
        let calls = [self.requests_of(Kind::Compaction), self.requests_of(Kind::Side)].concat();
        assert!(calls.is_empty(), "a model was called outside the conversation: {calls:?}");
    }

    /// Each accepted conversation request takes the next step, whatever its messages hold.
    pub fn queue(&self, steps: impl IntoIterator<Item = Step>) {
        self.state().queue.extend(steps);
    }

    /// As [`Self::queue`], for the subagent whose prompt holds `name`.
    pub fn queue_for_subagent(&self, name: &str, steps: impl IntoIterator<Item = Step>) {
        self.state().subagent_queues.entry(name.to_owned()).or_default().extend(steps);
    }

    /// The hook runs under the mock's lock: it must not block or call the [`Api`].
    pub fn on_side_request(&self, hook: impl FnMut(&Request) -> SideReply + Send + 'static) {
        self.state().side_hook = Some(Box::new(hook));
    }

    /// Sends this JSON as `message.usage` in the conversation. [`Request::usage`] stays true.
    pub fn fix_usage(&self, usage: Option<Value>) {
        self.state().fixed_usage = usage;
    }

    /// Refuses prompts above this size, whatever the model.
    pub fn set_window(&self, tokens: u64) {
        self.state().window = Some(tokens);
    }

    pub fn expire_cache(&self) {
        self.state().cache = Cache::default();
    }

    /// Withholds the conversation's responses, which keeps a client in mid-turn.
    pub fn pause(&self) {
        self.state().withheld.get_or_insert_default();
    }

    pub fn resume(&self) {
        let withheld = self.state().withheld.take();
        withheld.into_iter().flatten().for_each(|(answer, http)| answer.send(http));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("the mock's thread panicked")
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(mut http: tiny_http::Request, state: &Mutex<State>) {
    let mut bytes = Vec::new();
    if http.as_reader().read_to_end(&mut bytes).is_err() {
        return;
    }
    let body = serde_json::from_slice(&bytes).unwrap_or(Value::Null);
    match http.url().split('?').next() {
        Some("/v1/messages") => state.lock().unwrap().receive(body, http),
        Some("/v1/messages/count_tokens") => {
            Answer::json(200, &json!({"input_tokens": tokens::composition(&body).total()})).send(http);
        }
        _ => Answer::error(404, "not found").send(http),
    }
}

impl State {
    fn receive(&mut self, body: Value, http: tiny_http::Request) {
        let headers = http.headers().iter();
        let headers: Headers =
            headers.map(|header| (header.field.to_string().to_lowercase(), header.value.to_string())).collect();
        let kind = Kind::of(&body, &headers);
        let mut request = Request {
            kind,
            received: Instant::now(),
            body,
            headers,
            refusal: None,
            usage: Usage::default(),
            response: Value::Null,
        };
        let answer = self.answer(&mut request);
        self.requests.push(Arc::new(request));
        match (answer, &mut self.withheld) {
            (Some(answer), Some(withheld)) if kind == Kind::Conversation => withheld.push((answer, http)),
            (Some(answer), _) => answer.send(http),
            (None, _) => self.hanging.push(http),
        }
    }

    fn answer(&mut self, request: &mut Request) -> Option<Answer> {
        let window = rules::window(request.model(), request.header("anthropic-beta"));
        request.refusal = rules::check(&request.body, self.window.unwrap_or(window)).err();
        if let Some(reason) = &request.refusal {
            return Some(Answer::error(400, reason));
        }
        let scripted = || script::next_step(&request.body);
        let step = match request.kind {
            Kind::Conversation => self.queue.pop_front().unwrap_or_else(scripted),
            Kind::Subagent => {
                let opening = request.body["messages"][0].to_string();
                let own = self.subagent_queues.iter_mut().find(|(name, _)| opening.contains(name.as_str()));
                own.and_then(|(_, queue)| queue.pop_front()).unwrap_or_else(scripted)
            }
            Kind::Compaction => Step::Say(format!("<summary>{LOSSY_SUMMARY}</summary>")),
            Kind::Title => Step::say(r#"{"title": "Scripted session"}"#),
            Kind::Side => match self.side_hook.as_mut().map(|hook| hook(request)) {
                None => Step::say("A side reply."),
                Some(SideReply::Text(text)) => Step::Say(text),
                Some(SideReply::Fail(status)) => {
                    return Some(Answer::error(status, "scripted failure"));
                }
                Some(SideReply::Hang) => return None,
            },
        };
        Some(self.respond(request, &step))
    }

    fn respond(&mut self, request: &mut Request, step: &Step) -> Answer {
        let content = step.content(&request.body);
        let output = content.iter().map(tokens::count).sum();
        request.usage = Usage { output, ..self.cache.charge(&request.body) };
        let fixed = self.fixed_usage.clone().filter(|_| request.kind == Kind::Conversation);
        request.response = json!({
            "id": fresh_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request.model(),
            "content": content,
            "stop_reason": if matches!(step, Step::Say(_)) { "end_turn" } else { "tool_use" },
            "stop_sequence": null,
            "usage": fixed.unwrap_or_else(|| request.usage.to_json()),
        });
        if request.body["stream"] == true {
            Answer::stream(&request.response)
        } else {
            Answer::json(200, &request.response)
        }
    }
}
