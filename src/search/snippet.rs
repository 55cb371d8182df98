//! The line of a text that shows best why it matched.

use std::ops::Range;

use super::tokens::{is_unspaced, is_word};
use crate::format;
use crate::model::one_line;

const CHARACTERS: usize = 160;
/// Shown before the first match. Short, so that a narrow pane still shows the match.
const LEAD_CHARACTERS: usize = 20;
/// Matches this close together count as one place.
const WINDOW_BYTES: usize = 130;
const MOST_MATCHES: usize = 200;

struct Match {
    bytes: Range<usize>,
    needle: usize,
    weight: usize,
}

/// One inert line, and the bytes of it that matched.
pub fn snippet(text: &str, needles: &[&str]) -> (String, Vec<Range<usize>>) {
    let place = best_place(&matches(text, needles));
    let before = &text[..place];
    let lead = before.char_indices().rev().nth(LEAD_CHARACTERS).map_or(0, |(start, _)| start);
    let start = match before[lead..].rfind('\n').or(before[lead..].find(' ').filter(|_| lead > 0)) {
        Some(gap) => lead + gap + 1,
        None => lead,
    };
    let rest = &text[start..text.floor_char_boundary(start + 20 * CHARACTERS)];
    let line = format::inert(&format!("{}{}", if start > 0 { "…" } else { "" }, one_line(rest, CHARACTERS)));
    let mut highlights: Vec<Range<usize>> = Vec::new();
    for Match { bytes, .. } in matches(&line, needles) {
        match highlights.last_mut() {
            Some(last) if bytes.start <= last.end => last.end = last.end.max(bytes.end),
            _ => highlights.push(bytes),
        }
    }
    (line, highlights)
}

/// Where the window starts that holds the most of the query.
fn best_place(matches: &[Match]) -> usize {
    let weight = |first: usize| {
        let end = matches[first].bytes.start + WINDOW_BYTES;
        let near = matches[first..].iter().take_while(|found| found.bytes.start < end);
        let mut near: Vec<_> = near.map(|found| (found.needle, std::cmp::Reverse(found.weight))).collect();
        near.sort_unstable();
        near.dedup_by_key(|(needle, _)| *needle);
        // Of two windows that hold as much, the one that opens with the better match.
        (near.iter().map(|(_, weight)| weight.0).sum::<usize>(), matches[first].weight)
    };
    (0..matches.len()).rev().max_by_key(|first| weight(*first)).map_or(0, |first| matches[first].bytes.start)
}

/// In order. A match starts where a word or a part of an identifier does.
fn matches(text: &str, needles: &[&str]) -> Vec<Match> {
    let folded = fold(text);
    let mut found = Vec::new();
    for (needle, typed) in needles.iter().enumerate().filter(|(_, typed)| !typed.is_empty()) {
        let wanted = fold(typed);
        let placed = memchr::memmem::find_iter(folded.as_bytes(), &wanted).filter_map(|start| {
            let end = start + wanted.len();
            let (before, own, after) = (&text[..start], &text[start..end], &text[end..]);
            let is_letter = |character: char| character.is_alphanumeric() && !is_unspaced(character);
            let inside =
                before.ends_with(is_letter) && own.starts_with(|first| is_letter(first) && !first.is_uppercase());
            let whole = !before.ends_with(is_word) && !after.starts_with(is_word);
            (!inside).then_some(Match { bytes: start..end, needle, weight: wanted.len() << u8::from(whole) })
        });
        found.extend(placed.take(MOST_MATCHES));
    }
    found.sort_by_key(|found| found.bytes.start);
    found
}

/// Lower case, with every character at the bytes where it was.
fn fold(text: &str) -> String {
    let mut folded = text.to_ascii_lowercase();
    if !text.is_ascii() {
        for (start, upper) in text.char_indices().filter(|(_, upper)| !upper.is_ascii() && upper.is_uppercase()) {
            let lower = upper.to_lowercase().to_string();
            if lower.len() == upper.len_utf8() {
                folded.replace_range(start..start + lower.len(), &lower);
            }
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(text: &str, needles: &[&str]) -> String {
        let (mut line, highlights) = snippet(text, needles);
        for bytes in highlights.iter().rev() {
            line.insert(bytes.end, ']');
            line.insert(bytes.start, '[');
        }
        line
    }

    #[test]
    fn the_place_with_most_of_the_query_is_shown() {
        let text = format!("pool {}\nthe Pool\ttimed out", "filler ".repeat(40));
        assert_eq!(marked(&text, &["pool", "timed"]), "…the [Pool] [timed] out");
    }

    #[test]
    fn a_match_starts_a_word_or_a_part() {
        assert_eq!(
            marked("spool connPool ÉCOLE 接続に\x1b失敗", &["pool", "école", "失敗"]),
            "spool conn[Pool] [ÉCOLE] 接続に [失敗]"
        );
    }
}
