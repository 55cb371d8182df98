//! Text that must fit a label or a list.

/// The first `limit` characters with all white space and control characters folded to single spaces.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut characters = words.flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut line: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}
