use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::claude::held::rewound_to;
use crate::claude::outline::Outline;
use crate::context::Conversation;
use crate::model::Content;
use crate::transcript::synthetic::Script;
use crate::transcript::{Cursor, Role, Thread, read_entries};

fn script() -> Script {
    Script::new("session", "/work", "claude-opus-4-7", 1_000_000)
}

fn image() -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}})
}

/// A conversation, and what a client that holds all of it shows.
struct Scene {
    conversation: Conversation,
    pieces: Vec<Piece>,
    outlines: Vec<Outline>,
}

impl Scene {
    fn new(script: &mut Script) -> Self {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, script.take()).unwrap();
        let mut conversation = Conversation::default();
        read_entries(file.path(), Thread::Main, &mut Cursor::default(), u64::MAX, |entry| conversation.push(entry))
            .unwrap();
        let context = conversation.next_context().into_iter().filter(|part| part.item.row.is_some());
        let pieces: Vec<Piece> = context.map(|part| part.item.piece()).collect();
        let outline = |run: &[Piece]| {
            let role = match run[0].row.as_ref()?.role {
                Role::User => Speaker::User,
                Role::Assistant => Speaker::Assistant,
                Role::Attachment => return None,
            };
            let [calls, results] =
                [Kind::ToolInput, Kind::ToolResult].map(|kind| ids(run, kind).map(Into::into).collect());
            Some(Outline { handle: handle_of(run)?.to_owned(), role, calls, results, ..Outline::default() })
        };
        let outlines = Piece::rows(&pieces).filter_map(outline).collect();
        Self { conversation, pieces, outlines }
    }

    fn place(&self, text: &str) -> usize {
        self.pieces.iter().position(|piece| piece.block.text().contains(text)).unwrap()
    }

    fn handle(&self, text: &str) -> String {
        handle_of(&self.pieces[self.place(text)..]).unwrap().to_owned()
    }

    fn replace(&mut self, text: &str, content: Content) {
        let place = self.place(text);
        let piece = &mut self.pieces[place];
        piece.block = Arc::new(Block { content, ..(*piece.block).clone() });
        piece.changed = true;
    }

    fn rows(&self, reuse: Reuse) -> Result<Vec<NewRow>, Obstacle> {
        rows(&self.pieces, &Held::check(&self.conversation, &self.outlines).unwrap(), reuse)
    }

    /// `kept`, or the text of a built row.
    fn shape(&self, reuse: Reuse) -> Vec<String> {
        let describe = |row: NewRow| match row {
            NewRow::Kept(_) => "kept".to_owned(),
            NewRow::Built(row) => {
                let calls = row.tool_uses.iter().map(|call| call.tool.as_str());
                calls.chain(row.tool_results.iter().map(|result| result.text.as_str())).chain([&*row.text]).collect()
            }
        };
        self.rows(reuse).unwrap().into_iter().map(describe).collect()
    }

    fn bound(&self) -> HashSet<String> {
        match self.rows(Reuse::Always) {
            Err(Obstacle::Bound(handles)) => handles,
            other => panic!("nothing is bound: {other:?}"),
        }
    }
}

fn one_call(script: &mut Script) -> &mut Script {
    script.prompt("look").call("Read", json!({"file_path": "a"}), "bulk")
}

#[test]
fn only_what_changes_is_built_unless_the_client_resumes_badly_after_kept_rows() {
    let mut scene = Scene::new(one_call(&mut script()).reply("seen"));
    scene.replace("bulk", Content::text("stub"));
    assert_eq!(scene.shape(Reuse::Always), ["kept", "kept", "stub", "kept"]);
    assert_eq!(scene.shape(Reuse::IfUnbuildable), ["kept", "Read", "stub", "seen"]);
}

#[test]
fn what_rode_on_a_rebuilt_row_is_carried_in_it_once() {
    let mut scene = Scene::new(one_call(&mut script()).interject("also this").reply("seen"));
    scene.replace("bulk", Content::text("stub"));
    let shape = scene.shape(Reuse::Always);
    assert!(shape[2].starts_with("stub<throughline-kept") && shape.concat().matches("\nalso this\n").count() == 1);
}

#[test]
fn what_comes_before_the_first_prompt_rides_on_it() {
    let mut script = script();
    script.attach(json!({"type": "hook_success", "hookName": "SessionStart"}), "started");
    let scene = Scene::new(one_call(&mut script).reply("seen"));
    assert_eq!(scene.shape(Reuse::Always), ["kept"; 4]);
}

#[test]
fn a_response_whose_calls_are_partly_rebuilt_is_rebuilt_whole() {
    let calls =
        [("Read", json!({"file_path": "a"}), "first".into()), ("Grep", json!({"pattern": "b"}), "second".into())];
    let mut scene = Scene::new(script().prompt("look").calls(0, &calls).reply("seen"));
    scene.replace("pattern", Content::text("{}"));
    assert_eq!(scene.shape(Reuse::Always), ["kept", "ReadGrep", "kept", "kept", "kept"]);
}

#[test]
fn an_image_typed_in_mid_turn_binds_the_result_that_it_rides_on() {
    let typed = json!({"type": "queued_command", "commandMode": "prompt", "prompt": [{"type": "text", "text": "see"}, image()]});
    let mut scene = Scene::new(one_call(&mut script()).attach(typed, "see").reply("seen"));
    assert_eq!(scene.shape(Reuse::IfUnbuildable)[2], "kept");
    let result = scene.handle("bulk");
    scene.replace("bulk", Content::text("stub"));
    assert!(scene.bound().contains(&result));
}

#[test]
fn a_server_tool_binds_the_calls_of_its_response() {
    let mut script = script();
    script.prompt("look");
    let advisor = json!({"type": "server_tool_use", "id": "srvtoolu_1", "name": "advisor", "input": {}});
    let write = json!({"type": "tool_use", "id": "toolu_1", "name": "Write", "input": {"content": "bulk"}});
    for block in [advisor, write] {
        script
            .record(json!({"type": "assistant", "message": {"id": "msg_1", "role": "assistant", "content": [block]}}));
    }
    let result = json!([{"type": "tool_result", "tool_use_id": "toolu_1", "content": "written"}]);
    let mut scene = Scene::new(script.record(json!({"type": "user", "message": {"content": result}})).reply("seen"));
    assert_eq!(scene.shape(Reuse::IfUnbuildable), ["kept", "kept", "kept", "written", "seen"]);
    let call = scene.handle("bulk");
    scene.replace("bulk", Content::text("{}"));
    assert!(scene.bound().contains(&call));
}

#[test]
fn hook_output_cannot_leave_the_prompt_that_it_rides_on() {
    let hook = json!({"type": "hook_success", "hookName": "UserPromptSubmit"});
    let mut scene = Scene::new(script().prompt("look").attach(hook, "noise").reply("seen"));
    let noise = scene.handle("noise");
    scene.replace("noise", Content::text("stub"));
    assert_eq!(scene.bound(), HashSet::from([noise]));
}

#[test]
fn an_image_cannot_be_put_back() {
    let mut scene = Scene::new(one_call(&mut script()).reply("seen"));
    scene.replace("bulk", Content { images: 1, exact: Some(json!([image()]).to_string()), ..Content::text("[image]") });
    assert_eq!(scene.rows(Reuse::Always), Err(Obstacle::Unbuildable));
}

#[test]
fn a_client_that_holds_other_messages_is_refused_with_the_difference() {
    let scene = Scene::new(one_call(&mut script()).reply("seen"));
    let refusal = |change: &dyn Fn(&mut Vec<Outline>)| {
        let mut outlines = scene.outlines.clone();
        change(&mut outlines);
        Held::check(&scene.conversation, &outlines).unwrap_err().to_string()
    };
    assert!(refusal(&|outlines| drop(outlines.remove(0))).contains("it lacks \"look\""));
    assert!(refusal(&|outlines| outlines[1].calls.clear()).contains("other tool calls"));
    assert!(refusal(&|outlines| outlines[1].handle = outlines[0].handle.clone()).contains("no handles"));
    let unknown = Outline { handle: "new".to_owned(), ..Outline::default() };
    assert!(refusal(&|outlines| outlines.push(unknown.clone())).contains("the transcript lacks"));
}

#[test]
fn the_clients_own_remarks_stay_and_may_be_a_reply_that_is_not_yet_written() {
    let mut scene = Scene::new(one_call(&mut script()).reply("seen"));
    scene.outlines.push(Outline { handle: "error".to_owned(), role: Speaker::Assistant, ..Outline::default() });
    assert!(Held::check(&scene.conversation, &scene.outlines).unwrap().lags(&scene.conversation, &scene.outlines));
    assert_eq!(scene.rows(Reuse::Always).unwrap().last(), Some(&NewRow::Kept("error".to_owned())));
}

#[test]
fn a_rewind_shows_as_a_client_that_ends_before_a_prompt() {
    let scene = Scene::new(one_call(&mut script()).reply("seen").prompt("regretted").reply("done"));
    assert_eq!(rewound_to(&scene.conversation, &scene.outlines), None);
    assert_eq!(rewound_to(&scene.conversation, &scene.outlines[..4]), Some(scene.handle("seen")));
}
