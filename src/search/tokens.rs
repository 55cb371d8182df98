//! Cutting text into tokens, the same way for documents and queries.
//!
//! A word runs over letters, digits and underscores. Every other visible character is a token by
//! itself, as is every character of a script that glues its words together. So a phrase of tokens
//! matches punctuation, Korean, Japanese and Chinese as typed, without the size of a trigram index.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value;

use crate::model::{Block, Kind};
use crate::store::search::Tokenised;

/// Longer words are data, not names, and are told apart by their beginning.
const LONGEST_WORD_BYTES: usize = 96;
/// Of a rule such as `-----`, this many characters count.
const LONGEST_REPEAT: usize = 3;

const STOP_WORDS: &str = "a about after again all also am an and any are as at be because been before being but by can \
    could did do does for from had has have he her his how i if in into is it its just me my no not of on or our s she \
    should so some t than that the their them then there these they thing this those to us was we were what when where \
    which while who why will with would you your";

pub fn is_stop_word(word: &str) -> bool {
    word.len() <= 7 && STOP_WORDS.split(' ').any(|stop| stop.eq_ignore_ascii_case(word))
}

/// Thai, Lao, Myanmar, Khmer, Korean, Japanese and Chinese.
pub fn is_unspaced(character: char) -> bool {
    matches!(u32::from(character), 0xE00..=0xEFF | 0x1000..=0x109F | 0x1100..=0x11FF | 0x1780..=0x17FF
        | 0x3005..=0x3007 | 0x3040..=0x9FFF | 0xAC00..=0xD7FF | 0xF900..=0xFAFF | 0xFF66..=0xFFDC | 0x20000..=0x3FFFF)
}

pub fn is_word(character: char) -> bool {
    character == '_' || (character.is_alphanumeric() && (character.is_ascii() || !is_unspaced(character)))
}

/// The tokens of `text`, as they stand in it.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    let mut repeats = (' ', 0);
    std::iter::from_fn(move || {
        loop {
            let first = rest.chars().next()?;
            let in_word = is_word(first);
            let end = if in_word { rest.find(|next| !is_word(next)).unwrap_or(rest.len()) } else { first.len_utf8() };
            let token;
            (token, rest) = rest.split_at(end);
            repeats = (first, if first == repeats.0 && !in_word { repeats.1 + 1 } else { 1 });
            if !first.is_whitespace() && !first.is_control() && repeats.1 <= LONGEST_REPEAT {
                return Some(token);
            }
        }
    })
}

/// Writes a token in lower case, and a space. ASCII punctuation becomes its full-width form, which FTS5
/// takes for a letter: it gets indexed, and it can never be syntax in a query.
pub fn push(out: &mut String, token: &str) {
    for character in token[..token.floor_char_boundary(LONGEST_WORD_BYTES)].chars() {
        match character {
            _ if character.is_ascii_alphanumeric() => out.push(character.to_ascii_lowercase()),
            '!'..='~' => out.extend(char::from_u32(u32::from(character) + 0xFEE0)),
            _ => out.extend(character.to_lowercase()),
        }
    }
    out.push(' ');
}

/// `parseHTTPHeader` and `parse_http_header` have three parts each.
pub fn parts(word: &str) -> impl Iterator<Item = &str> {
    word.split('_').flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let bytes = rest.as_bytes();
            let starts_part = |index: &usize| {
                bytes[*index].is_ascii_uppercase()
                    && (!bytes[index - 1].is_ascii_uppercase()
                        || bytes.get(index + 1).is_some_and(u8::is_ascii_lowercase))
            };
            let part;
            (part, rest) = rest.split_at((1..bytes.len()).find(starts_part).unwrap_or(bytes.len()));
            (!part.is_empty()).then_some(part)
        })
    })
}

/// An English word without its ending, so that `retry`, `retries` and `retrying` meet.
pub fn stem(word: &str) -> &str {
    fn cut<'a>(word: &'a str, endings: &[&str]) -> &'a str {
        endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3)).unwrap_or(word)
    }
    let singular = if word.ends_with("ss") { word } else { cut(word, &["s"]) };
    let stem = cut(singular, &["ing", "ed", "ion", "ly"]);
    match stem.as_bytes() {
        [_, _, .., before, last] if stem != singular && before == last && b"bgmnprt".contains(last) => {
            &stem[..stem.len() - 1]
        }
        _ => cut(stem, &["ie", "e", "i", "y"]),
    }
}

/// Stems are added only for prose, where they are worth their room.
pub fn tokenise(text: &str, prose: bool) -> Tokenised {
    let mut tokens = Tokenised { text: String::with_capacity(text.len() * 2), parts: String::new() };
    let mut identifiers = HashSet::new();
    for token in split(text) {
        push(&mut tokens.text, token);
        if !(3..=LONGEST_WORD_BYTES).contains(&token.len()) {
            continue;
        }
        if parts(token).next() != Some(token) {
            if identifiers.insert(token) {
                parts(token).for_each(|part| push(&mut tokens.parts, part));
            }
        } else if prose && stem(token) != token {
            push(&mut tokens.parts, stem(token));
        }
    }
    tokens
}

/// The words of `text` that carry meaning, as lower-case stems, in order.
pub fn vocabulary(text: &str) -> impl Iterator<Item = String> {
    let words = split(text).filter(|token| token.starts_with(char::is_alphanumeric) && !is_stop_word(token));
    words.map(|word| stem(&word.to_lowercase()).to_owned())
}

/// The text as a person would read it: a call's values without JSON's escapes, and no colour codes.
pub fn readable(block: &Block) -> Cow<'_, str> {
    let text = block.text();
    if block.kind == Kind::ToolInput
        && let Ok(input) = serde_json::from_str(text)
    {
        let mut values = String::new();
        push_values(&input, &mut values);
        return values.into();
    }
    if !text.contains('\x1b') {
        return text.into();
    }
    let is_parameter = |character: char| character.is_ascii_digit() || character == ';';
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let plain = pieces.map(|piece| piece.trim_start_matches(is_parameter).strip_prefix(['m', 'K']).unwrap_or(piece));
    first.into_iter().chain(plain).collect()
}

fn push_values(value: &Value, out: &mut String) {
    match value {
        Value::Array(values) => values.iter().for_each(|value| push_values(value, out)),
        Value::Object(fields) => fields.values().for_each(|value| push_values(value, out)),
        Value::String(text) => out.extend([text, "\n"]),
        Value::Number(number) => out.extend([&number.to_string(), "\n"]),
        Value::Bool(_) | Value::Null => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_and_unspaced_scripts_are_tokens_by_themselves() {
        let tokens: Vec<&str> = split("a_b::<T> 오류가 naïve -----").collect();
        assert_eq!(tokens, ["a_b", ":", ":", "<", "T", ">", "오", "류", "가", "naïve", "-", "-", "-"]);
    }

    #[test]
    fn identifiers_come_apart_at_capitals_and_underscores() {
        assert_eq!(parts("__parseHTTPHeader_v2").collect::<Vec<_>>(), ["parse", "HTTP", "Header", "v2"]);
    }

    #[test]
    fn forms_of_a_word_share_a_stem() {
        assert_eq!(["retry", "retries", "retried", "retrying"].map(stem), ["retr"; 4]);
        assert_eq!(
            ["stop", "stopped", "cache", "caching", "class"].map(stem),
            ["stop", "stop", "cach", "cach", "class"]
        );
    }

    #[test]
    fn escapes_do_not_stick_to_words() {
        assert_eq!(readable(&Block::new(Kind::ToolResult, "", "\x1b[1;31merror\x1b[0m")), "error");
        assert_eq!(readable(&Block::new(Kind::ToolInput, "", r#"{"command":"a\nb"}"#)), "a\nb\n");
    }
}
