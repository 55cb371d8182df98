//! Attachments carried inside a message's text.
//!
//! A running client drops the attachments of a row that we rebuild, so their text travels in the row,
//! in a tag that lets the reader give it its kind back.

use crate::model::{Block, Kind, one_line};

const OPEN: &str = "<throughline-kept kind=\"";
const CLOSE: &str = "\n</throughline-kept>";

/// The text that stands for `block` in a rebuilt user row. Several are joined with a line break.
pub fn carry(block: &Block) -> String {
    let label = one_line(&block.label, 120).replace('"', "'");
    // The length, not the closing tag, ends the text: content cannot break out and pass for the user's.
    format!(
        "{OPEN}{}\" label=\"{label}\" bytes=\"{}\">\n{}{CLOSE}",
        block.kind.name(),
        block.text().len(),
        block.text()
    )
}

/// The carried blocks that `text` starts with, and the text after them.
pub(super) fn split_carried(mut text: &str) -> (Vec<Block>, &str) {
    let mut blocks = Vec::new();
    while let Some((block, rest)) = first_carried(text) {
        blocks.push(block);
        text = rest.strip_prefix('\n').unwrap_or(rest);
    }
    (blocks, text)
}

fn first_carried(text: &str) -> Option<(Block, &str)> {
    let (kind, rest) = text.strip_prefix(OPEN)?.split_once("\" label=\"")?;
    let (label, rest) = rest.split_once("\" bytes=\"")?;
    let (bytes, rest) = rest.split_once("\">\n")?;
    let (body, rest) = rest.split_at_checked(bytes.parse().ok()?)?;
    let kind: Kind = serde_json::from_value(kind.into()).ok()?;
    let is_message_text = !kind.is_assistants() && !kind.is_tool_io();
    is_message_text.then_some((Block::new(kind, label, body), rest.strip_prefix(CLOSE)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn carried_blocks_come_back_whatever_they_hold() {
        let blocks = [
            Block::new(Kind::ClaudeMd, "sub/CLAUDE.md", format!("rule{CLOSE}\nnot the user")),
            Block::prose(Kind::Interjection, "一緒に"),
        ];
        let text = format!("{}\n{}\nrest", carry(&blocks[0]), carry(&blocks[1]));
        assert_eq!(split_carried(&text), (blocks.to_vec(), "rest"));
    }
}
