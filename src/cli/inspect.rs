//! `inspect`

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::chosen::Chosen;
use super::sessions::{self, Subagent};
use super::{Global, output};
use crate::context::{Category, Composition, Conversation, Group, Node, Order, Part, Tokens, Turn};
use crate::format;
use crate::model::{ItemId, Kind, one_line};
use crate::policy::{Finding, Rule};
use crate::session::{self, Clients, Session, Summary};

const EXAMPLES: &str = "\
Examples:
  throughline-top inspect
  throughline-top inspect 3ee1 --turn 12 --added
  throughline-top inspect 3ee1 --agent a91f --top 20";

/// Break a turn's context down by category, group and item, with what is worth fixing
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    session: Chosen,
    /// The turn whose last request to show [default: the newest]
    #[arg(long, value_name = "N")]
    turn: Option<u32>,
    /// List only the items that the turn added
    #[arg(long)]
    added: bool,
    /// Show one of its subagents: the start of that one's id
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The rows to name on each level; JSON always has all
    #[arg(long, value_name = "N", default_value_t = 4)]
    top: usize,
}

#[derive(Serialize)]
struct Inspection<'a> {
    session: &'a str,
    turn: u32,
    turns: u32,
    context_tokens: u64,
    /// False where a gateway did not report the context, which is then an estimate.
    measured: bool,
    next_tokens: u64,
    window: u64,
    turns_left: Option<u64>,
    categories: Composition,
    items: Vec<Item<'a>>,
    findings: Vec<Found<'a>>,
    subagents: Vec<Subagent<'a>>,
}

#[derive(Serialize)]
struct Item<'a> {
    id: ItemId,
    category: Category,
    kind: Kind,
    label: &'a str,
    tokens: u64,
    measured: bool,
    tool_use_id: Option<&'a str>,
    turn: u32,
    group: Group,
    evicted: bool,
    cleared: bool,
    pinned: bool,
}

#[derive(Serialize)]
struct Found<'a> {
    rule: Rule,
    subject: &'a str,
    tokens: u64,
    measured: bool,
    advice: &'static str,
    /// The items to pass to `evict --item`.
    fix: &'a [ItemId],
}

impl Args {
    pub fn run(self, global: &Global) -> Result<()> {
        let app = global.app()?;
        let mut indexed = session::newest_copy(&app, session::find(&app, &self.session.to_read(&app)?)?)?;
        // This reads what they have gained.
        session::subagents(&app, &indexed)?;
        if let Some(prefix) = &self.agent {
            indexed = session::subagent(&app, &indexed, prefix)?;
        }
        let session = Session::load(&app, &indexed)?;
        output::warn_of_bad_lines(&session);
        let (conversation, pins) = (&session.conversation, app.store.pins()?);
        let clients = Clients::read(&app.paths.claude_dirs);
        let summary = Summary::new(&app, indexed, &clients)?;
        let window = summary.window;
        let agents = if self.agent.is_none() { sessions::subagents(&app, &clients, &summary)? } else { Vec::new() };
        let turn = self.turn(conversation)?;
        let request = conversation.last_request_of(turn);
        let context = conversation.context_of(request);
        let findings = crate::policy::findings(conversation, &context);
        let parts = if self.added { conversation.added_by(turn) } else { context };
        let inspection = Inspection {
            session: &session.id,
            turn: turn.number,
            turns: conversation.turn_count(),
            context_tokens: request.context(),
            measured: request.is_measured,
            next_tokens: conversation.next_tokens(),
            window: window.size,
            turns_left: conversation.turns_left(&window),
            categories: request.composition,
            items: parts.iter().map(|part| item(part, pins.contains(&part.item.id))).collect(),
            findings: findings.iter().map(found).collect(),
            subagents: agents.iter().map(Subagent::of).collect(),
        };
        global.print(&inspection, |inspection| self.describe(inspection, &turn.label, &parts, &findings))
    }

    fn turn<'a>(&self, conversation: &'a Conversation) -> Result<&'a Turn> {
        let (first, last) = (conversation.turns_before + 1, conversation.turn_count());
        ensure!(first <= last, "this session has made no request yet");
        let number = self.turn.unwrap_or(last);
        conversation
            .turn(number)
            .with_context(|| format!("this session's transcript has no turn {number}, only {first} to {last}"))
    }

    fn describe(&self, inspection: &Inspection, label: &str, parts: &[Part], findings: &[Finding]) -> String {
        let [context, window, next] =
            [inspection.context_tokens, inspection.window, inspection.next_tokens].map(format::tokens);
        let left =
            inspection.turns_left.map(|turns| format!(", with room for ~{}", format::count(turns as usize, "turn")));
        let (turn, turns, left) = (inspection.turn, inspection.turns, left.unwrap_or_default());
        let mark = if inspection.measured { "" } else { "~" };
        let heading = format!(
            "Turn {turn} of {turns}: {label}\n{mark}{context} of {window} tokens. The session's next request is ~{next}{left}."
        );
        let mut rows = Vec::new();
        self.add_rows(
            &Node::tree(parts, Order::Size),
            0,
            parts.iter().map(|part| part.tokens.count()).sum(),
            &mut rows,
        );
        let mut sections = vec![
            heading,
            output::table(&[">TOKENS", ">SHARE", "ID", if self.added { "ADDED" } else { "CONTEXT" }], rows),
        ];
        if !findings.is_empty() {
            let row = |it: &Finding| {
                vec![it.tokens.to_string(), it.rule.title().to_owned(), format::shorten(&it.subject, 70)]
            };
            sections.push(output::table(&[">TOKENS", "FINDING", ""], findings.iter().take(self.top * 3).map(row)));
        }
        if !inspection.subagents.is_empty() {
            let headings = [">TOKENS", ">COST", "SUBAGENT", "TYPE", "STATE", ""];
            sections.push(output::table(&headings, inspection.subagents.iter().map(subagent_cells)));
        }
        sections.join("\n\n") + "\n\n~ marks an estimate. `recall ID` prints an item, and `evict --item ID` evicts it."
    }

    fn add_rows(&self, nodes: &[Node], depth: usize, total: u64, rows: &mut Vec<Vec<String>>) {
        let row = |tokens: Tokens, id: String, label: &str| {
            let share = format!("{:.1}%", 100.0 * tokens.count() as f64 / total.max(1) as f64);
            vec![tokens.to_string(), share, id, "  ".repeat(depth) + &format::shorten(label, 70)]
        };
        let (shown, rest) =
            nodes.split_at(if depth == 0 || nodes.len() <= self.top + 1 { nodes.len() } else { self.top });
        for node in shown {
            let id = node.leaf.as_ref().map(|leaf| leaf.item.id.to_string()).unwrap_or_default();
            rows.push(row(node.tokens, id, &node.label));
            self.add_rows(&node.children, depth + 1, total, rows);
        }
        if !rest.is_empty() {
            rows.push(row(rest.iter().map(|node| node.tokens).sum(), String::new(), &format!("{} more", rest.len())));
        }
    }
}

fn subagent_cells(agent: &Subagent) -> Vec<String> {
    vec![
        format::tokens(agent.context_tokens),
        agent.cost_usd.map_or_else(|| "unpriced".to_owned(), format::dollars),
        agent.id.to_owned(),
        agent.agent_type.unwrap_or_default().to_owned(),
        agent.state.to_string(),
        one_line(agent.title, 60),
    ]
}

fn item<'a>(part: &Part<'a>, pinned: bool) -> Item<'a> {
    let (item, block) = (part.item, &part.item.block);
    Item {
        id: item.id,
        category: item.category(),
        kind: block.kind,
        label: &block.label,
        tokens: part.tokens.count(),
        measured: part.tokens.is_measured(),
        tool_use_id: block.tool_use_id(),
        turn: item.turn,
        group: Group::of(block),
        evicted: item.evicted,
        cleared: part.cleared,
        pinned,
    }
}

fn found(finding: &Finding) -> Found<'_> {
    let Finding { rule, subject, tokens, fix, .. } = finding;
    Found { rule: *rule, subject, tokens: tokens.count(), measured: tokens.is_measured(), advice: rule.advice(), fix }
}
