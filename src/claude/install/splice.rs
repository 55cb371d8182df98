//! Adding and removing one member of a JSON text, with comments, so that no other byte changes.
//!
//! A member goes in first place, where it needs no comma after another's last line, and its removal
//! gives back the text as it was.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions, parse_to_ast};
use serde_json::Value;

pub struct Document {
    pub text: String,
}

impl Document {
    /// Null if there is nothing at `path`, which is made of keys.
    pub fn get(&self, path: &[&str]) -> Result<Value> {
        Ok(descend(self.root()?, path).map_or(Value::Null, Value::from))
    }

    pub fn has(&self, path: &[&str]) -> Result<bool> {
        Ok(descend(self.root()?, path).is_some())
    }

    /// Adds to the object at `path` under `key`, or without a key to the list there.
    pub fn insert(&mut self, path: &[&str], key: Option<&str>, value: &Value) -> Result<()> {
        let (start, is_empty, label) = match (descend(self.root()?, path), key) {
            (Some(Node::Object(object)), Some(key)) => {
                (object.start(), object.properties.is_empty(), format!("{}: ", Value::from(key)))
            }
            (Some(Node::Array(list)), None) => (list.start(), list.elements.is_empty(), String::new()),
            (_, Some(_)) => bail!("\"{}\" is not an object", path.join(".")),
            (_, None) => bail!("\"{}\" is not a list", path.join(".")),
        };
        let after = &self.text[start + 1..];
        let space = &after[..after.len() - after.trim_start().len()];
        let layout = match space.rfind('\n') {
            Some(end) => {
                let line_break = if space[..end].ends_with('\r') { "\r\n" } else { "\n" };
                format!("{line_break}{}{}", &space[end + 1..], if is_empty { "  " } else { "" })
            }
            None => String::new(),
        };
        let member = format!("{layout}{label}{value}{}", if is_empty { "" } else { "," });
        self.text.insert_str(start + 1, &member);
        Ok(())
    }

    /// Removes the members of the object or list at `path` that `is_unwanted` picks by key and value.
    pub fn remove(&mut self, path: &[&str], is_unwanted: impl Fn(&str, &Value) -> bool) -> Result<()> {
        loop {
            let Some(container) = descend(self.root()?, path) else { return Ok(()) };
            let (opening, members) = (container.start(), members(container));
            let Some(index) = members.iter().position(|(key, value, _)| is_unwanted(key, value)) else { return Ok(()) };
            let range = members[index].2.clone();
            let before = index.checked_sub(1).map(|before| members[before].2.end);
            let start = self.start_of_space(before.unwrap_or(opening), range.start);
            let comma = self.comma_after(range.end).or_else(|| self.comma_after(before?));
            let mut cuts = [start..range.end, comma.unwrap_or_default()];
            cuts.sort_by_key(|cut| std::cmp::Reverse(cut.start));
            cuts.into_iter().for_each(|cut| self.text.replace_range(cut, ""));
        }
    }

    /// Where the white space before a member starts, unless it may end a comment that stands since `previous`.
    fn start_of_space(&self, previous: usize, member: usize) -> usize {
        let between = &self.text[previous..member];
        if between.contains("//") { member } else { previous + between.trim_end().len() }
    }

    fn comma_after(&self, position: usize) -> Option<Range<usize>> {
        let mut scanner = Scanner::new(&self.text[position..], &ScannerOptions::default());
        loop {
            match scanner.scan().ok()?? {
                Token::CommentLine(_) | Token::CommentBlock(_) => {}
                Token::Comma => return Some(position + scanner.token_start()..position + scanner.token_end()),
                _ => return None,
            }
        }
    }

    fn root(&self) -> Result<Node<'_>> {
        let options = ParseOptions {
            allow_comments: true,
            allow_trailing_commas: true,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let parsed = parse_to_ast(&self.text, &CollectOptions::default(), &options)?;
        parsed.value.filter(|root| root.as_object().is_some()).context("it holds no JSON object")
    }
}

/// Of two equal keys the last counts, as in the client.
fn descend<'a>(root: Node<'a>, path: &[&str]) -> Option<Node<'a>> {
    path.iter().try_fold(root, |node, key| match node {
        Node::Object(object) => {
            object.properties.into_iter().rfind(|member| member.name.as_str() == *key).map(|member| member.value)
        }
        _ => None,
    })
}

fn members(node: Node) -> Vec<(String, Value, Range<usize>)> {
    let member = |key: String, value: Node, start: usize| {
        let range = start..value.end();
        (key, Value::from(value), range)
    };
    match node {
        Node::Object(object) => object
            .properties
            .into_iter()
            .map(|entry| (entry.start(), entry))
            .map(|(start, entry)| member(entry.name.into_string(), entry.value, start))
            .collect(),
        Node::Array(list) => list
            .elements
            .into_iter()
            .map(|value| (value.start(), value))
            .map(|(start, value)| member(String::new(), value, start))
            .collect(),
        _ => Vec::new(),
    }
}
