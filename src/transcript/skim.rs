//! Finding, without parsing, the little of a line that a digest needs.
//!
//! Most bytes are tool results, replies and bookkeeping, which a substring search rules out far faster than a
//! parser. Quotes inside strings are escaped, so transcript text cannot imitate these keys. A line in any other
//! layout than the client's usual one is only slower, because it is parsed whole.

use std::sync::LazyLock;

use memchr::memmem::Finder;

/// The fields before a message are short.
const HEAD_BYTES: usize = 512;
const LONGEST_NAMING_RECORD: usize = 2_048;

pub enum Skim {
    Nothing,
    ToolResult,
    /// It must be parsed: as this shorter line if there is one, and if that fails, whole.
    Record(Option<Vec<u8>>),
}

macro_rules! find {
    ($key:literal in $bytes:expr) => {{
        static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new($key));
        FINDER.find($bytes).map(|start| start + $key.len())
    }};
}

pub fn skim(line: &[u8]) -> Skim {
    if line.starts_with(br#"{"type":"api-request"#) {
        return Skim::Nothing;
    }
    let message = find!(r#""message":{"# in &line[..line.len().min(HEAD_BYTES)]).map(|start| &line[start..]);
    let users_content = message.and_then(|message| message.strip_prefix(br#""role":"user","content":[{"#));
    if users_content
        .is_some_and(|block| block.starts_with(br#""tool_use_id""#) || block.starts_with(br#""type":"tool_result""#))
    {
        return Skim::ToolResult;
    }
    if let Some(short) = without_reply(line) {
        return Skim::Record(Some(short));
    }
    let names_the_session = || {
        let title = || find!("-title\"" in line).or(find!(r#""summary""# in line));
        line.len() < LONGEST_NAMING_RECORD && title().or(find!(r#""relocated""# in line)).is_some()
    };
    if find!(r#""usage""# in line).is_some() {
        Skim::Record(None)
    } else if find!(r#""tool_use_id""# in line).is_some() {
        Skim::ToolResult
    } else if find!(r#""user""# in line).is_some() {
        Skim::Record(without_images(line))
    } else if names_the_session()
        || find!(r#""compact_boundary""# in line).or_else(|| find!(r#""modelId""# in line)).is_some()
    {
        Skim::Record(None)
    } else {
        Skim::Nothing
    }
}

/// A response's line with its content emptied. None unless it holds a single message.
fn without_reply(line: &[u8]) -> Option<Vec<u8>> {
    const END: usize = r#"],"stop_reason":"#.len();
    let role = find!(r#""role":"assistant","# in &line[..line.len().min(HEAD_BYTES)])?;
    let (head, rest) = line.split_at(role + find!(r#""content":["# in &line[role..line.len().min(role + 80)])?);
    let (content, tail) = rest.split_at(find!(r#"],"stop_reason":"# in rest)? - END);
    find!(r#""role""# in content).is_none().then(|| [head, tail].concat())
}

/// A prompt's line with the data of its pasted images emptied. Base64 has no quotes.
fn without_images(mut line: &[u8]) -> Option<Vec<u8>> {
    let mut short = Vec::new();
    while let Some(start) = find!(r#""data":""# in line) {
        short.extend(&line[..start]);
        line = &line[start + memchr::memchr(b'"', &line[start..])?..];
    }
    (!short.is_empty()).then(|| [&short, line].concat())
}
