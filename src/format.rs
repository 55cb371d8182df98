//! Figures and text as people read them, the same in the TUI and the commands.

use chrono::{DateTime, Local};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::Millis;
use crate::model::clock::{DAY, HOUR, MINUTE};

/// `842`, `205.1k`, `1M`.
pub fn tokens(count: u64) -> String {
    let (value, unit) = match count {
        0..1_000 => return count.to_string(),
        1_000..999_950 => (count as f64 / 1e3, "k"),
        999_950..999_950_000 => (count as f64 / 1e6, "M"),
        _ => (count as f64 / 1e9, "B"),
    };
    let number = format!("{value:.1}");
    format!("{}{unit}", number.strip_suffix(".0").unwrap_or(&number))
}

/// Reads `10000`, `10,000`, `30k` or `1M`.
pub fn parse_tokens(text: &str) -> Result<u64, String> {
    let plain = text.trim().to_lowercase().replace([',', '_'], "");
    let (number, unit) = [("k", 1e3), ("m", 1e6)]
        .iter()
        .find_map(|(suffix, unit)| Some((plain.strip_suffix(suffix)?, *unit)))
        .unwrap_or((&plain, 1.0));
    let count = number.parse::<f64>().ok().map(|number| number * unit).filter(|count| (0.0..=1e12).contains(count));
    count
        .map(|count| count.round() as u64)
        .ok_or_else(|| format!("{text:?} is not a number of tokens, such as 10000, 30k or 1M"))
}

pub fn dollars(amount: f64) -> String {
    match amount {
        _ if amount < 0.0 => format!("-{}", dollars(-amount)),
        _ if amount > 0.0 && amount < 0.005 => "<$0.01".to_owned(),
        _ => format!("${:.2}", amount.abs()),
    }
}

/// `~11%`, `~0.4%` or `<0.1%`.
pub fn rough_percent(percent: f64) -> String {
    match percent {
        ..0.05 => "<0.1%".to_owned(),
        ..0.95 => format!("~{percent:.1}%"),
        _ => format!("~{percent:.0}%"),
    }
}

/// `+18%` or `-40%`. Empty where there was next to nothing before.
pub fn change(before: f64, now: f64) -> String {
    if before < 0.005 { String::new() } else { format!("{:+.0}%", 100.0 * (now - before) / before) }
}

/// `40s`, `52m`, `2h`, `3d`.
pub fn span(length: Millis) -> String {
    match length.max(0) {
        short @ 0..MINUTE => format!("{}s", short / 1000),
        minutes @ MINUTE..HOUR => format!("{}m", minutes / MINUTE),
        hours @ HOUR..DAY => format!("{}h", hours / HOUR),
        days => format!("{}d", days / DAY),
    }
}

pub fn local_time(time: Millis) -> String {
    DateTime::from_timestamp_millis(time).unwrap_or_default().with_timezone(&Local).format("%Y-%m-%d %H:%M").to_string()
}

/// `1 turn`, `2 turns`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The last part of a project's path, which may be a Windows one.
pub fn project_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

/// `label` within `width` cells. If it ends in a path, that loses its beginning, which says least.
pub fn shorten(label: &str, width: u16) -> String {
    let width = usize::from(width);
    if label.width() <= width {
        return label.to_owned();
    }
    let (name, path) = label.split_at(label.find(' ').map_or(0, |space| space + 1));
    let is_path = !path.contains(' ') && path.contains(['/', '\\']);
    if is_path && name.width() < width {
        let kept = bytes_within(path.chars().rev(), width - name.width() - 1);
        return format!("{name}…{}", &path[path.len() - kept..]);
    }
    format!("{}…", &label[..bytes_within(label.chars(), width.saturating_sub(1))])
}

/// The length in bytes of as many `characters` as fit in `cells`.
fn bytes_within(characters: impl Iterator<Item = char>, cells: usize) -> usize {
    let (mut bytes, mut used) = (0, 0);
    for character in characters {
        used += character.width().unwrap_or(0);
        if used > cells {
            break;
        }
        bytes += character.len_utf8();
    }
    bytes
}

pub fn short_id(session: &str) -> &str {
    session.get(..8).unwrap_or(session)
}

/// Text that a terminal shows and never obeys. Line breaks and tabs stay.
pub fn inert(text: &str) -> String {
    let visible = |character: char| match character {
        '\n' | '\t' => character,
        '\0'..' ' => char::from_u32(0x2400 + u32::from(character)).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(visible).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_counts_round_into_the_next_unit() {
        let shown = [999, 1_000, 205_149, 999_960, 1_000_000].map(tokens);
        assert_eq!(shown, ["999", "1k", "205.1k", "1M", "1M"]);
    }

    #[test]
    fn a_path_is_shortened_from_its_start_and_words_from_their_end() {
        assert_eq!(shorten("Read /work/設計/notes.md", 18), "Read …計/notes.md");
        assert_eq!(shorten("cat a/b and more", 8), "cat a/b…");
    }

    #[test]
    fn escape_sequences_become_visible() {
        assert_eq!(inert("a\x1b[31m\r\n\u{9b}"), "a␛[31m␍\n\u{fffd}");
    }
}
