//! Queries drawn from the transcripts themselves, without the index or its way of cutting text.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use throughline_top::app::App;
use throughline_top::model::Kind;
use throughline_top::session::Session;

const IDENTIFIERS: usize = 1_000;
const QUERIES: usize = 100;
/// An identifier is rare if no more sessions than this have it, anywhere and in any case.
const RARE_SESSIONS: usize = 3;

pub struct Sample {
    /// Rare ones from tool results, each with a session in which a tool printed it.
    pub identifiers: Vec<(String, String)>,
    /// By kind.
    pub queries: Vec<(&'static str, Vec<String>)>,
}

#[derive(Default)]
struct Word {
    uses: u64,
    /// No more than it takes to tell that it is not rare.
    sessions: BTreeSet<String>,
    /// A session in which a tool printed it as an identifier.
    printed_in: Option<String>,
}

impl Sample {
    pub fn of(app: &App) -> Result<Self> {
        let mut words: HashMap<String, Word> = HashMap::new();
        let (mut lines, mut sentences) = (BTreeSet::new(), BTreeSet::new());
        for indexed in app.store.files(&app.paths.claude_dirs)? {
            let Session { id, conversation, .. } = Session::load_alone(&indexed)?;
            for block in conversation.items.iter().filter(|item| item.row.is_some()).map(|item| &item.block) {
                let is_printed = block.kind == Kind::ToolResult;
                for text in words_of(block.text()) {
                    words.entry(text.to_lowercase()).or_default().note(&id, is_printed && is_identifier(text));
                }
                let middle = block.text().lines().nth(block.text().lines().count() / 2).unwrap_or_default();
                lines.extend((is_printed && (20..120).contains(&middle.len())).then(|| middle.to_owned()));
                // In reverse, so that no text holds it as typed and it is ranked word by word.
                let sentence: Vec<&str> =
                    block.text().split_whitespace().take(12).filter(|word| word.len() < 30).collect();
                if block.kind == Kind::Prompt && sentence.len() > 5 {
                    sentences.insert(sentence.into_iter().rev().collect::<Vec<_>>().join(" "));
                }
            }
        }
        let printed = || words.iter().filter(|(_, word)| word.printed_in.is_some());
        let rare = printed().filter(|(_, word)| word.sessions.len() <= RARE_SESSIONS).map(|(text, _)| text.clone());
        let with_session = |text: String| words[&text].printed_in.clone().map(|session| (text, session));
        let mut common: Vec<&String> = words.keys().collect();
        common.sort_by_key(|text| (std::cmp::Reverse(words[*text].uses), *text));
        let names = draw(printed().map(|(text, _)| text.clone()), QUERIES);
        let beginnings = names.iter().map(|name| name.chars().take(4).collect()).collect();
        let queries = vec![
            ("an identifier", names),
            ("its first four letters", beginnings),
            ("one of the commonest words", common.into_iter().take(QUERIES).cloned().collect()),
            ("a line of output", draw(lines, QUERIES)),
            ("a sentence", draw(sentences, QUERIES)),
        ];
        Ok(Self { identifiers: draw(rare, IDENTIFIERS).into_iter().filter_map(with_session).collect(), queries })
    }
}

impl Word {
    fn note(&mut self, session: &str, is_printed: bool) {
        self.uses += 1;
        if self.sessions.len() <= RARE_SESSIONS && !self.sessions.contains(session) {
            self.sessions.insert(session.to_owned());
        }
        if is_printed && self.printed_in.is_none() {
            self.printed_in = Some(session.to_owned());
        }
    }
}

/// Without colour codes, such as the `ESC [31m` that would else stick to the next word.
fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let plain = first.into_iter().chain(pieces.map(|piece| piece.split_once('m').map_or(piece, |(_, rest)| rest)));
    let words = plain.flat_map(|piece| piece.split(|character: char| !character.is_alphanumeric() && character != '_'));
    words.filter(|word| !word.is_empty())
}

/// Not a plain word or number: it has an underscore, a digit or an inner capital.
fn is_identifier(text: &str) -> bool {
    (8..=64).contains(&text.len())
        && text.contains(char::is_alphabetic)
        && text.chars().skip(1).any(|character| character == '_' || character.is_numeric() || character.is_uppercase())
}

/// The same ones in every run.
fn draw(texts: impl IntoIterator<Item = String>, count: usize) -> Vec<String> {
    let mut texts: Vec<String> = texts.into_iter().collect();
    texts.sort_by_cached_key(|text| *blake3::hash(text.as_bytes()).as_bytes());
    texts.truncate(count);
    texts
}
