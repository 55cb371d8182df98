//! The content of user and assistant records, as blocks.

use serde_json::Value;
use serde_json::value::RawValue;

use super::carried::split_carried;
use super::lenient::{List, Text};
use super::wire::{ContentBlock, Record, decode};
use crate::model::{Block, Content, Kind, ToolRef, one_line};

/// Input fields that say what a call is about, most telling first.
const SUBJECT_FIELDS: [&str; 10] =
    ["file_path", "notebook_path", "command", "pattern", "url", "query", "skill", "description", "path", "subject"];

enum Part<'a> {
    Text(Text<'a>),
    Other(Box<ContentBlock<'a>>, &'a RawValue),
}

/// Content is a string or a list of typed blocks, in a message and in a tool result alike.
fn parts(content: Option<&RawValue>) -> Vec<Part<'_>> {
    let Some(content) = content else { return Vec::new() };
    if content.get().starts_with('"') {
        return decode(content).map(Part::Text).into_iter().collect();
    }
    let list: List<&RawValue> = decode(content).unwrap_or_default();
    let typed = list.0.into_iter().filter_map(|raw| Some((decode::<ContentBlock>(raw)?, raw)));
    typed
        .map(
            |(block, raw)| {
                if block.kind.is("text") { Part::Text(block.text) } else { Part::Other(Box::new(block), raw) }
            },
        )
        .collect()
}

fn content_of<'a>(record: &Record<'a>) -> Option<&'a RawValue> {
    record.message.get()?.content
}

pub(super) fn user_blocks(record: &Record) -> Vec<Block> {
    // Most bytes are in rows of results alone, which need no block's own JSON, and so one pass less.
    if let Some(content) = content_of(record).filter(|content| content.get().starts_with("[{\"tool_use_id\""))
        && let Some(List(results)) = decode::<List<ContentBlock>>(content)
        && results.iter().all(|block| block.kind.is("tool_result"))
    {
        return results.iter().map(tool_result).collect();
    }
    let parts = parts(content_of(record));
    let is_result = |part: &Part| matches!(part, Part::Other(block, _) if block.kind.is("tool_result"));
    let users_kind = if parts.iter().any(is_result) { Kind::Interjection } else { Kind::Prompt };
    let mut blocks = Vec::new();
    for part in &parts {
        match part {
            Part::Text(text) => {
                let (carried, rest) = split_carried(text.or_empty());
                blocks.extend(carried);
                blocks.extend((!rest.is_empty()).then(|| user_text(record, rest, users_kind)));
            }
            Part::Other(block, _) if is_result(part) => blocks.push(tool_result(block)),
            Part::Other(block, raw) => {
                blocks.push(opaque(if record.is_meta.0 { Kind::Notice } else { users_kind }, block, raw))
            }
        }
    }
    blocks
}

pub(super) fn assistant_blocks(record: &Record) -> Vec<Block> {
    let block = |part: &Part| match part {
        Part::Text(text) => Block::prose(Kind::Reply, text.or_empty()),
        Part::Other(block, raw) => match block.kind.or_empty() {
            "tool_use" => tool_input(block),
            "thinking" | "redacted_thinking" => thinking(block, raw),
            _ => opaque(Kind::Reply, block, raw),
        },
    };
    parts(content_of(record)).iter().map(block).collect()
}

fn user_text(record: &Record, text: &str, users_kind: Kind) -> Block {
    let start = text.trim_start();
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| start.starts_with(prefix));
    if record.is_compact_summary.0 {
        Block::new(Kind::Summary, "the client's summary", text)
    } else if let Some(skill) = start.strip_prefix("Base directory for this skill: ").filter(|_| record.is_meta.0) {
        let folder = skill.lines().next().unwrap_or_default();
        Block::new(Kind::Skill, folder.rsplit(['/', '\\']).next().unwrap_or(folder), text)
    } else if starts_with(&["<throughline-memory>"]) || (record.is_meta.0 && start.contains("<throughline-memory>")) {
        Block::new(Kind::Memory, "memory of earlier turns", text)
    } else if record.is_meta.0 || starts_with(&NOT_TYPED) {
        Block::prose(Kind::Notice, text)
    } else if starts_with(&["<command-name>", "<command-message>"]) {
        let command = format!("{} {}", tagged(text, "command-name"), tagged(text, "command-args"));
        Block::new(Kind::Command, one_line(&command, 120), text)
    } else if starts_with(&["<teammate-message"]) {
        let words =
            start.split_once('>').map_or("", |(_, rest)| rest.split("</teammate-message>").next().unwrap_or(rest));
        Block::new(users_kind, one_line(words, 120), text)
    } else if starts_with(&["<bash-input>"]) {
        Block::new(Kind::Command, one_line(&format!("! {}", tagged(text, "bash-input")), 120), text)
    } else {
        Block::prose(users_kind, text)
    }
}

/// What the client writes in the user's name.
const NOT_TYPED: [&str; 7] = [
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<ide_",
    "[Request interrupted by user",
    "Caveat: The messages below",
];

fn tagged<'a>(text: &'a str, tag: &str) -> &'a str {
    let inner = text.split_once(&format!("<{tag}>")).and_then(|(_, rest)| rest.split_once(&format!("</{tag}>")));
    inner.map_or("", |(inner, _)| inner)
}

/// The same JSON however it was spaced or escaped in the file.
fn compact(raw: &RawValue) -> String {
    decode::<Value>(raw).map_or_else(|| raw.get().to_owned(), |value| value.to_string())
}

fn is_media(block: &ContentBlock) -> bool {
    block.kind.is("image") || block.kind.is("document")
}

fn opaque(kind: Kind, block: &ContentBlock, raw: &RawValue) -> Block {
    let label = format!("[{}]", one_line(block.kind.or_empty(), 40));
    let exact = compact(raw);
    let text = if is_media(block) { label.clone() } else { exact.clone() };
    let content = Content { exact: Some(exact), images: is_media(block).into(), ..Content::text(text) };
    Block { kind, label, content, tool: None }
}

fn thinking(block: &ContentBlock, raw: &RawValue) -> Block {
    let text = block.thinking.or_empty();
    let signature = block.signature.get().or(block.data.get()).unwrap_or_default();
    let content = Content {
        exact: text.is_empty().then(|| compact(raw)),
        signature_bytes: signature.len().try_into().unwrap_or(u32::MAX),
        ..Content::text(text)
    };
    let label = if text.is_empty() { "hidden thinking".to_owned() } else { one_line(text, 120) };
    Block { kind: Kind::Thinking, label, content, tool: None }
}

fn tool_input(block: &ContentBlock) -> Block {
    let input: Option<Value> = block.input.and_then(decode);
    let subject = input.as_ref().and_then(|input| SUBJECT_FIELDS.iter().find_map(|field| input[field].as_str()));
    let command = input.as_ref().and_then(|input| input["command"].as_str()).filter(|it| subject == Some(it));
    let subject = command.map(super::shell::without_preamble).or(subject);
    let tool = ToolRef {
        use_id: block.id.or_empty().to_owned(),
        name: one_line(block.name.or_empty(), 200),
        subject: one_line(subject.unwrap_or_default(), 200),
        is_error: false,
    };
    let text = input.map_or_else(|| block.input.map_or("{}", RawValue::get).to_owned(), |input| input.to_string());
    Block { kind: Kind::ToolInput, label: tool.label(), content: Content::text(text), tool: Some(tool) }
}

fn tool_result(block: &ContentBlock) -> Block {
    let mut content = Content::default();
    let mut only_text = true;
    for (index, part) in parts(block.content).iter().enumerate() {
        if index > 0 {
            content.text.push('\n');
        }
        match part {
            Part::Text(text) => content.text.push_str(text.or_empty()),
            Part::Other(inner, raw) => {
                only_text = false;
                content.images += u32::from(is_media(inner));
                content.tool_references += u32::from(inner.kind.is("tool_reference"));
                match inner.tool_name.get() {
                    Some(name) => content.text.push_str(name),
                    None => content.text.push_str(opaque(Kind::ToolResult, inner, raw).text()),
                }
            }
        }
    }
    content.exact = block.content.filter(|_| !only_text).map(compact);
    let tool =
        ToolRef { use_id: block.tool_use_id.or_empty().to_owned(), is_error: block.is_error.0, ..ToolRef::default() };
    Block { kind: Kind::ToolResult, label: "result".to_owned(), content, tool: Some(tool) }
}
