//! What the client injects beside the conversation, as blocks.

use serde_json::{Value, json};

use super::tools::mcp_server;
use super::wire::{Record, decode};
use crate::model::{Block, Content, Kind, one_line};

/// Attachments that matter only to the request that follows them.
const REMINDERS: [&str; 8] = [
    "task_reminder",
    "todo_reminder",
    "edited_text_file",
    "diagnostics",
    "total_tokens_reminder",
    "token_usage",
    "budget_usd",
    "opened_file_in_ide",
];

/// Clients from this version on record the text that they sent for an attachment.
const RENDERED_SINCE: [u32; 3] = [2, 1, 287];

pub(super) fn is_restated(attachment: &Value) -> bool {
    const RESTATED: [&str; 10] = [
        "instructions",
        "environment",
        "model",
        "date",
        "session_context",
        "skill_listing",
        "agent_listing_delta",
        "deferred_tools_delta",
        "mcp_instructions_delta",
        "remote_session_change",
    ];
    RESTATED.iter().any(|name| attachment["type"] == *name)
}

pub(super) fn blocks(record: &Record, attachment: &Value) -> Vec<Block> {
    let name = attachment["type"].as_str().unwrap_or_default();
    let media = media(name, attachment);
    let mut blocks = match record.rendered.and_then(decode::<Value>) {
        Some(rendered) => named_blocks(name, attachment, rendered_text(&rendered)),
        // Even a client that records its wording leaves it out where there is an image.
        None if records_all_it_sends(record.version.or_empty()) && name != "queued_command" && media.is_empty() => {
            Vec::new()
        }
        None => {
            let mut blocks = named_blocks(name, attachment, likely_text(name, attachment));
            if let Some(first) = blocks.first_mut() {
                first.content.unrecorded_tokens = wording_tokens(name, attachment);
            }
            blocks
        }
    };
    let kind = blocks.first().map_or(Kind::Notice, |first| first.kind);
    blocks.extend(media.iter().map(|part| media_block(kind, part)));
    blocks
}

/// The images and documents that are sent with an attachment, as the API's blocks.
fn media(name: &str, attachment: &Value) -> Vec<Value> {
    let (content, file) = (&attachment["content"], &attachment["content"]["file"]);
    let inline = |kind: &str, media_type: Value| {
        vec![json!({"type": kind, "source": {"type": "base64", "media_type": media_type, "data": file["base64"]}})]
    };
    match (name, content["type"].as_str()) {
        ("queued_command", _) => {
            let parts = attachment["prompt"].as_array().into_iter().flatten();
            parts.filter(|part| part["type"] == "image" || part["type"] == "document").cloned().collect()
        }
        ("file", Some("image")) if file["base64"].is_string() => inline("image", file["type"].clone()),
        ("file", Some("pdf")) if file["base64"].is_string() => inline("document", "application/pdf".into()),
        _ => Vec::new(),
    }
}

fn media_block(kind: Kind, part: &Value) -> Block {
    let label = format!("[{}]", part["type"].as_str().unwrap_or_default());
    let content = Content { exact: Some(part.to_string()), images: 1, ..Content::text(&label) };
    Block { kind, label, content, tool: None }
}

fn named_blocks(name: &str, attachment: &Value, text: String) -> Vec<Block> {
    if text.trim().is_empty() {
        return Vec::new();
    }
    let field = |key: &str| one_line(attachment[key].as_str().unwrap_or_default(), 200);
    let whole = |kind: Kind, label: String| vec![Block::new(kind, label, text.as_str())];
    match name {
        "instructions" => split(&text, Kind::ClaudeMd, "CLAUDE.md preamble", |line| {
            let mut paths = attachment["files"].as_array()?.iter().filter_map(|file| file["path"].as_str());
            let rest = line.strip_prefix("Contents of ")?;
            paths.find(|path| rest.starts_with(path)).map(|path| (Kind::ClaudeMd, path.to_owned()))
        }),
        "nested_memory" | "relevant_memories" => whole(Kind::ClaudeMd, field("path")),
        "skill_listing" => split(&text, Kind::Skill, "skill listing", |line| {
            let skill = line.strip_prefix("- ")?.split_whitespace().next()?.strip_suffix(':')?;
            Some((Kind::Skill, skill.to_owned()))
        }),
        "invoked_skills" => whole(Kind::Skill, "invoked skills".to_owned()),
        "deferred_tools_delta" => split(&text, Kind::Notice, "deferred tools", |line| {
            Some(match mcp_server(line.trim()) {
                Some(server) => (Kind::McpListing, format!("{server} (deferred tools)")),
                None => (Kind::Notice, "deferred tools".to_owned()),
            })
        }),
        "mcp_instructions_delta" => split(&text, Kind::McpListing, "MCP instructions", |line| {
            let server = line.strip_prefix("## ")?.trim();
            let named = attachment["addedNames"].as_array()?.iter().any(|name| name == server);
            // As it stands in the names of the server's tools.
            let server = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
            named.then(|| (Kind::McpListing, format!("{server} (instructions)")))
        }),
        // A background subagent's report stands nowhere else, so it is never spent.
        "queued_command" if attachment["commandMode"] == "task-notification" => {
            whole(Kind::Notice, "task notification".to_owned())
        }
        "queued_command" => whole(Kind::Interjection, one_line(&rendered_text(&attachment["prompt"]), 120)),
        _ if name.starts_with("hook_") && text.contains("<throughline-memory>") => {
            whole(Kind::Memory, "memory of earlier turns".to_owned())
        }
        _ if name.starts_with("hook_") => whole(Kind::Hook, field("hookName")),
        _ => {
            let kind = if REMINDERS.contains(&name) { Kind::Reminder } else { Kind::Notice };
            whole(kind, format!("{} {}", one_line(name, 60).replace('_', " "), field("filename")).trim_end().to_owned())
        }
    }
}

/// Whether this version of the client records its CLAUDE.md files and the text of its attachments.
pub fn records_all_it_sends(version: &str) -> bool {
    super::settings::is_at_least(version, RENDERED_SINCE)
}

fn rendered_text(rendered: &Value) -> String {
    match rendered {
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            parts.iter().map(rendered_text).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
        }
        Value::Object(part) => part.get("content").or(part.get("text")).map(rendered_text).unwrap_or_default(),
        _ => String::new(),
    }
}

/// Older clients record the data behind an attachment, not its wording. This is the data's text.
fn likely_text(name: &str, attachment: &Value) -> String {
    let field = |key: &str| rendered_text(&attachment[key]);
    let text = match name {
        "queued_command" if attachment["commandMode"] == "task-notification" => field("prompt"),
        "queued_command" => {
            let paths = attachment["inlinedImagePaths"].as_array().into_iter().flatten();
            let saved: String = paths.map(|path| format!("\nThe attached image is also saved at {path}.")).collect();
            format!("The user sent a new message while you were working:\n{}{saved}", field("prompt"))
        }
        "nested_memory" => format!("Contents of {}:\n\n{}", field("path"), field("content")),
        "skill_listing" | "hook_additional_context" => field("content"),
        "hook_success" if matches!(attachment["hookEvent"].as_str(), Some("SessionStart" | "UserPromptSubmit")) => {
            field("content")
        }
        "total_tokens_reminder" => field("text"),
        "deferred_tools_delta" | "agent_listing_delta" => field("addedLines"),
        "mcp_instructions_delta" => field("addedBlocks"),
        "edited_text_file" => format!("{} was modified:\n{}", field("filename"), field("snippet")),
        "file" if attachment["content"]["file"]["base64"].is_string() => {
            format!("Called the Read tool with the following input: {}", json!({"file_path": field("filename")}))
        }
        "file" => format!("{}:\n{}", field("filename"), rendered_text(&attachment["content"]["file"])),
        "diagnostics" => attachment["files"].to_string(),
        "task_reminder" | "todo_reminder" => format!("Open tasks: {}", attachment["content"]),
        "plan_mode" | "plan_mode_exit" | "plan_mode_reentry" | "auto_mode" | "auto_mode_exit" | "date_change" => {
            attachment.to_string()
        }
        _ => String::new(),
    };
    if text.is_empty() { text } else { format!("<system-reminder>\n{text}\n</system-reminder>") }
}

/// The usual size of the wording around an attachment's data. The next request's growth corrects it.
fn wording_tokens(name: &str, attachment: &Value) -> u32 {
    match name {
        "plan_mode" if attachment["reminderType"] == "full" => 1_200,
        "plan_mode" | "plan_mode_reentry" | "auto_mode" => 250,
        "task_reminder" | "todo_reminder" => 130,
        "edited_text_file" | "deferred_tools_delta" | "queued_command" | "plan_mode_exit" | "auto_mode_exit" => 60,
        _ => 10,
    }
}

/// Cuts `text` before each line that `heading` gives a new kind and label. The parts add up to the text.
fn split(text: &str, kind: Kind, label: &str, heading: impl Fn(&str) -> Option<(Kind, String)>) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for line in text.split_inclusive('\n') {
        match (heading(line), blocks.last_mut()) {
            (None, Some(last)) => last.content.text.push_str(line),
            (Some((_, label)), Some(last)) if last.label == label => last.content.text.push_str(line),
            (Some((kind, label)), _) => blocks.push(Block::new(kind, one_line(&label, 200), line)),
            (None, None) => blocks.push(Block::new(kind, label, line)),
        }
    }
    blocks
}
