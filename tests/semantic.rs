//! Search by meaning, with a real model. `.ci/semantic` downloads one and runs these.

#[path = "support/sandbox.rs"]
mod sandbox;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use serde_json::{Value, json};
use tiny_http::{Response, Server};

use sandbox::{PROJECT, SESSION, Sandbox, script, write};

const PROMPTS: [&str; 4] = [
    "Failed uploads should be attempted again, with a growing pause",
    "Make the page header dark blue instead of green",
    "Customers cannot sign in since their passwords expired",
    "Write a recipe for lentil soup with onions",
];

fn model() -> String {
    std::env::var("THROUGHLINE_MODEL").expect("THROUGHLINE_MODEL names a model's folder; run .ci/semantic")
}

fn with_prompts() -> Sandbox {
    let (sandbox, mut script) = (Sandbox::new(), script(SESSION));
    for prompt in PROMPTS {
        sandbox.append(script.prompt(prompt).reply("Done."));
    }
    sandbox
}

fn snippets(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let hits = sandbox.json(&[&["search"], args].concat());
    hits.as_array().unwrap().iter().map(|hit| hit["snippet"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_question_finds_a_turn_with_which_it_shares_no_word_in_any_language() {
    let sandbox = with_prompts();
    assert!(snippets(&sandbox, &["that thing about retries"]).is_empty());
    assert_eq!(sandbox.json(&["meaning", "on", "--model", &model()])["embedded"], 4);
    for (question, turn) in [("that thing about retries", 0), ("ヘッダーの色を変える", 1), ("로그인이 안 되는 문제", 2)]
    {
        assert_eq!(snippets(&sandbox, &[question])[0], PROMPTS[turn], "{question}");
    }
    assert_eq!(snippets(&sandbox, &["lentil soup"]), [PROMPTS[3]], "what is found as typed gets no guesses");
    assert!(snippets(&sandbox, &["no_such_name"]).is_empty(), "nor does a name");

    assert_eq!(sandbox.json(&["meaning", "off"])["on"], false);
    assert!(sandbox.refusal(&["search", "--by", "meaning", "retries"]).contains("search by meaning is off"));
}

#[test]
fn embeddings_follow_new_text_scopes_and_forgetting() {
    let (sandbox, mut other) = (with_prompts(), script("cccc"));
    sandbox.run(&["meaning", "on", "--model", &model()]);
    other.project = "/work/docs-site".to_owned();
    let prompt = "My kitten scratches the sofa every night";
    sandbox.append(other.prompt(prompt).reply("Done."));
    let question = "that problem with a cat and furniture";
    assert_eq!(snippets(&sandbox, &[question, "--all"])[0], prompt);
    let own = snippets(&sandbox, &[question, "--project", PROJECT]);
    assert!(own.len() == 4 && !own.iter().any(|snippet| snippet == prompt), "{own:?}");

    assert_eq!(sandbox.json(&["meaning"])["embedded"], 5);
    sandbox.run(&["forget", "cccc", "--yes"]);
    assert_eq!(sandbox.json(&["meaning"])["embedded"], 4);
}

#[test]
fn a_model_is_downloaded_only_when_asked_and_text_search_outlives_it() {
    let (sandbox, hub) = (with_prompts(), Server::http("127.0.0.1:0").unwrap());
    let (endpoint, (sender, asked)) = (format!("http://{}/", hub.server_addr()), mpsc::channel());
    std::thread::spawn(move || {
        for request in hub.incoming_requests() {
            let url = request.url().to_owned();
            sender.send(()).unwrap();
            match url.strip_prefix("/test/model/resolve/main/") {
                Some(name) => request.respond(Response::from_file(File::open(Path::new(&model()).join(name)).unwrap())),
                None => request.respond(Response::empty(404)),
            }
            .unwrap();
        }
    });
    let run = |args: &[&str]| {
        let output = sandbox.command(args).arg("--json").env("HF_ENDPOINT", &endpoint).output().unwrap();
        let printed = serde_json::from_slice::<Value>(&output.stdout).unwrap_or_default();
        (printed, String::from_utf8(output.stderr).unwrap(), asked.try_iter().count())
    };
    assert_eq!(run(&["search", "that thing about retries"]), (json!([]), String::new(), 0));
    let (_, refusal, requests) = run(&["meaning", "on", "--model", "../../etc/model"]);
    assert!(refusal.contains("neither a folder nor a model's name") && requests == 0, "{refusal}");
    let (_, refusal, _) = run(&["meaning", "on", "--model", "test/missing"]);
    assert!(refusal.contains("cannot download") && refusal.contains("404"), "{refusal}");
    assert_eq!(run(&["meaning"]).0["on"], false);

    let (status, _, requests) = run(&["meaning", "on", "--model", "test/model"]);
    assert_eq!((&status["embedded"], requests), (&json!(4), 4));
    let folder = PathBuf::from(status["model"].as_str().unwrap());
    assert!(folder.starts_with(&sandbox.data));

    fs::write(folder.join("model.safetensors"), "damaged").unwrap();
    let (hits, warning, requests) = run(&["search", "what about the soup of the day"]);
    assert_eq!((&hits[0]["turn"], requests), (&json!(4), 0));
    assert!(warning.contains("cannot read model.safetensors") && warning.lines().count() == 1, "{warning}");
}

#[test]
fn a_folder_that_holds_no_usable_model_gets_one_sentence() {
    let sandbox = Sandbox::new();
    let refusal = || sandbox.refusal(&["meaning", "on", "--model", "."]);
    assert!(refusal().contains("cannot read config.json"));
    write(&sandbox.home().join("config.json"), r#"{"model_type": "gpt2"}"#);
    write(&sandbox.home().join("1_Pooling/config.json"), fs::read(model() + "/1_Pooling/config.json").unwrap());
    for name in ["tokenizer.json", "model.safetensors"] {
        write(&sandbox.home().join(name), "");
    }
    let message = refusal();
    assert!(message.contains("its type is \"gpt2\"") && message.lines().count() == 1, "{message}");
    assert_eq!(sandbox.json(&["meaning"])["on"], false);
}
