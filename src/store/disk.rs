//! The shapes in which items are kept. They belong to the store's format and not to the program, so the program's
//! own types can change freely. A new field here is optional, and is left out where it has no value.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::model::{Content, ToolRef};

/// An item's content, since format 1.
#[derive(Serialize, Deserialize)]
pub struct DiskContent<'a> {
    text: Cow<'a, str>,
    exact: Option<Cow<'a, str>>,
    images: u32,
    tool_references: u32,
    signature_bytes: u32,
    #[serde(default)]
    unrecorded_tokens: u32,
}

impl<'a> From<&'a Content> for DiskContent<'a> {
    fn from(content: &'a Content) -> Self {
        Self {
            text: content.text.as_str().into(),
            exact: content.exact.as_deref().map(Cow::from),
            images: content.images,
            tool_references: content.tool_references,
            signature_bytes: content.signature_bytes,
            unrecorded_tokens: content.unrecorded_tokens,
        }
    }
}

impl From<DiskContent<'_>> for Content {
    fn from(disk: DiskContent) -> Self {
        Self {
            text: disk.text.into_owned(),
            exact: disk.exact.map(Cow::into_owned),
            images: disk.images,
            tool_references: disk.tool_references,
            signature_bytes: disk.signature_bytes,
            unrecorded_tokens: disk.unrecorded_tokens,
        }
    }
}

/// The call that an item is part of, since format 1.
#[derive(Serialize, Deserialize)]
pub struct DiskCall<'a> {
    use_id: Cow<'a, str>,
    name: Cow<'a, str>,
    subject: Cow<'a, str>,
    is_error: bool,
}

impl<'a> From<&'a ToolRef> for DiskCall<'a> {
    fn from(tool: &'a ToolRef) -> Self {
        Self {
            use_id: tool.use_id.as_str().into(),
            name: tool.name.as_str().into(),
            subject: tool.subject.as_str().into(),
            is_error: tool.is_error,
        }
    }
}

impl From<DiskCall<'_>> for ToolRef {
    fn from(disk: DiskCall) -> Self {
        Self {
            use_id: disk.use_id.into_owned(),
            name: disk.name.into_owned(),
            subject: disk.subject.into_owned(),
            is_error: disk.is_error,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Display;
    use std::str::FromStr;

    use super::*;
    use crate::memory::{Author, Verb};
    use crate::model::Kind;
    use crate::store::{LinkKind, ReceiptState, Route};

    #[test]
    fn content_has_the_bytes_that_format_1_gave_it() {
        let content = Content { images: 1, ..Content::text("a") };
        assert_eq!(
            serde_json::to_string(&DiskContent::from(&content)).unwrap(),
            r#"{"text":"a","exact":null,"images":1,"tool_references":0,"signature_bytes":0,"unrecorded_tokens":0}"#
        );
    }

    fn assert_readable<T: FromStr + Display>(names: &str) {
        for name in names.split_whitespace() {
            assert_eq!(name.parse::<T>().ok().map(|variant| variant.to_string()).as_deref(), Some(name));
        }
    }

    #[test]
    fn no_name_that_a_released_format_holds_is_renamed() {
        assert_readable::<Kind>(
            "prompt command interjection reply summary memory thinking tool_input tool_result claude_md skill
             mcp_listing reminder hook notice system_prompt builtin_tool mcp_tool overhead unattributed",
        );
        assert_readable::<Verb>("evict compact undo restore");
        assert_readable::<Route>("live queued copy none");
        assert_readable::<ReceiptState>("pending applied failed undone");
        assert_readable::<LinkKind>("copy handoff");
        assert_readable::<Author>("user summary model");
    }
}
