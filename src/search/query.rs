//! From what was typed to FTS5 expressions. Only our own tokens get into them, never the typed text.

use std::collections::HashSet;

use super::tokens::{is_stop_word, is_unspaced, is_word, parts, push, split, stem};

/// A shorter beginning starts so many words that merging their lists is slow.
const SHORTEST_PREFIX: usize = 3;
/// More terms than this are a sentence, which no text need hold in full.
const MOST_KEYWORDS: usize = 4;

pub struct Query<'a> {
    typed: &'a str,
    /// What stands between spaces, without the punctuation of a sentence around it.
    terms: Vec<&'a str>,
}

impl<'a> Query<'a> {
    pub fn new(typed: &'a str) -> Self {
        let bare = |term: &'a str| {
            let bare = term.trim_matches(|edge| "\"'`“”‘’「」()[],.;:?!。、？！".contains(edge));
            if bare.is_empty() { term } else { bare }
        };
        let terms = typed.split_whitespace().map(bare).filter(|term| split(term).next().is_some()).collect();
        Self { typed: typed.trim(), terms }
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn is_sentence(&self) -> bool {
        self.terms.len() > MOST_KEYWORDS || (self.terms.len() > 2 && self.terms.iter().any(|term| is_stop_word(term)))
    }

    /// Whether a text with only some of the words is still an answer. It is not for one name or path.
    pub fn has_several_words(&self) -> bool {
        self.terms.len() > 1 || self.typed.chars().filter(|character| is_unspaced(*character)).count() > MOST_KEYWORDS
    }

    /// Expressions that need all of the query, strictest first: as typed; then its terms in any order, inside
    /// longer names, or the last one unfinished. Each costs a pass over the long lists of its punctuation.
    pub fn strict(&self) -> Vec<String> {
        if self.is_sentence() {
            return vec![unfinished(self.typed)];
        }
        let partial = |(index, term): (usize, &&str)| {
            let typed = if index + 1 == self.terms.len() { unfinished(term) } else { phrase(split(term)) };
            if term.chars().all(is_word) && parts(term).count() > 1 {
                format!("({typed} OR {})", phrase(parts(term)))
            } else {
                typed
            }
        };
        let partial = self.terms.iter().enumerate().map(partial).collect::<Vec<_>>().join(" AND ");
        let mut expressions = vec![phrase(split(self.typed))];
        // A name that was pasted with its quotes or a full stop is still that name.
        expressions.extend((self.terms.len() == 1).then(|| phrase(split(self.terms[0]))));
        expressions.push(partial);
        expressions.dedup();
        expressions
    }

    /// Expressions of which a text may match any number. Punctuation is left out: it is in most texts, so it
    /// says little and is slow to score.
    pub fn loose(&self) -> Vec<String> {
        let is_plain = |fragment: &&str| fragment.chars().all(|character| is_word(character) || is_unspaced(character));
        self.fragments().into_iter().filter(is_plain).map(|fragment| phrase(split(fragment))).collect()
    }

    /// What to look for in a text that matched.
    pub fn needles(&self) -> Vec<&'a str> {
        let mut needles = vec![self.typed];
        needles.extend(self.terms.iter().filter(|term| !self.is_sentence() || !is_stop_word(term)));
        needles.extend(self.fragments());
        distinct(needles)
    }

    /// Each term, its words with their stems and parts, and its pairs of unspaced characters.
    fn fragments(&self) -> Vec<&'a str> {
        let mut fragments = Vec::new();
        for term in &self.terms {
            fragments.push(*term);
            for word in split(term).filter(|token| token.starts_with(is_word)) {
                fragments.extend([word, stem(word)].into_iter().chain(parts(word)).filter(|_| !is_stop_word(word)));
            }
            let pairs = term.char_indices().zip(term.char_indices().skip(1));
            let pairs = pairs.filter(|((_, first), (_, second))| is_unspaced(*first) && is_unspaced(*second));
            fragments.extend(pairs.map(|((start, _), (last, second))| &term[start..last + second.len_utf8()]));
        }
        fragments.retain(|fragment| fragment.len() > 1 && !is_stop_word(fragment));
        distinct(fragments)
    }
}

fn distinct(mut texts: Vec<&str>) -> Vec<&str> {
    let mut seen = HashSet::new();
    texts.retain(|text| seen.insert(text.to_lowercase()));
    texts
}

fn phrase<'a>(tokens: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    tokens.for_each(|token| push(&mut text, token));
    format!("\"{}\"", text.trim_end())
}

/// `text` with a last word that may go on.
fn unfinished(text: &str) -> String {
    let is_long_enough = split(text).last().is_some_and(|word| word.chars().count() >= SHORTEST_PREFIX);
    phrase(split(text)) + if is_long_enough { "*" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_typed_becomes_syntax() {
        assert_eq!(Query::new("NOT a:\"b*").strict()[0], "\"not a ： ＂ b ＊\"");
    }

    #[test]
    fn a_question_is_searched_by_its_telling_words() {
        assert_eq!(Query::new("why did the retries fail?").loose(), ["\"retries\"", "\"retr\"", "\"fail\""]);
        assert_eq!(Query::new("接続失敗").loose()[1..], ["\"接 続\"", "\"続 失\"", "\"失 敗\""]);
    }
}
