//! One turn, as a tree from category to group to item.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Item, Screen, Step, Switch, Tabs};
use crate::context::{Category, Composition, Conversation, Leaf, MarkKind, Node, NodeId, Order, Tokens};
use crate::model::{ContextId, ItemId, Millis};
use crate::monitor::Opened;
use crate::tui::cursor::Cursor;
use crate::tui::keys::Command;
use crate::tui::work::Source;
use crate::tui::world::{Standing, World, standings};

pub struct Turn {
    pub target: ContextId,
    pub number: u32,
    /// None for the turn's last.
    request: Option<usize>,
    pub tabs: Tabs<TurnTab>,
    pub order: Order,
    pub cursor: Cursor<NodeId>,
    pub rows: Vec<TreeRow>,
    pub composition: Composition,
    pub standings: HashMap<ItemId, Standing>,
    tree: Vec<Node>,
    unfolded: HashSet<NodeId>,
    /// The item to select once the session has been read.
    wanted: Option<ItemId>,
    /// What the tree was made from.
    seen: Option<(Arc<Opened>, TurnTab, Order)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TurnTab {
    Context,
    Added,
    /// The session's coming request.
    Next,
}

pub struct TreeRow {
    pub depth: usize,
    pub category: Category,
    pub label: String,
    pub tokens: Tokens,
    pub time: Millis,
    /// The size of the largest row beside it, which its bar is drawn against.
    pub scale: u64,
    pub is_unfolded: bool,
    pub leaf: Option<Leaf>,
    pub items: Vec<ItemId>,
}

impl Turn {
    /// What the turn added, with `item` selected.
    pub fn leading_to(target: ContextId, number: u32, item: Option<ItemId>) -> Self {
        let mut tabs = Tabs::new(&[TurnTab::Context, TurnTab::Added, TurnTab::Next]);
        tabs.select(1);
        let (request, order, cursor, rows, composition, standings, tree, unfolded, seen) = Default::default();
        Self {
            target,
            number,
            request,
            tabs,
            order,
            cursor,
            rows,
            composition,
            standings,
            tree,
            unfolded,
            wanted: item,
            seen,
        }
    }

    pub fn of_request(target: ContextId, conversation: &Conversation, request: usize) -> Self {
        let mut turn = Self::leading_to(target, conversation.requests[request].turn, None);
        let is_rewritten = request + 1 == conversation.requests.len()
            && conversation.marks.last().is_some_and(|mark| mark.kind == MarkKind::Rewrite && mark.request > request);
        turn.tabs.select(if is_rewritten { 2 } else { 0 });
        Self { request: Some(request), ..turn }
    }

    /// Where the transcript is gone, the item that the user was after may still be in the store.
    pub fn stored_item(&self) -> Option<Item> {
        let source = self.wanted.map_or(Source::Turn(self.number), Source::Stored);
        self.seen.is_none().then(|| Item::new(self.target.clone(), source))
    }

    pub fn selected(&self) -> Option<&TreeRow> {
        self.rows.get(self.cursor.place.index)
    }

    pub(super) fn sync(&mut self, world: &World) {
        let Some(opened) = world.opened(&self.target) else { return };
        let (tab, order) = (self.tabs.current(), self.order);
        let seen = self.seen.replace((opened.clone(), tab, order));
        if seen.as_ref().is_some_and(|seen| Arc::ptr_eq(&seen.0, opened) && (seen.1, seen.2) == (tab, order)) {
            return;
        }
        let conversation = opened.conversation();
        let parts = match (tab, conversation.turn(self.number)) {
            (TurnTab::Context, Some(turn)) => {
                let request = self.request.and_then(|request| conversation.requests.get(request));
                conversation.context_of(request.unwrap_or(conversation.last_request_of(turn)))
            }
            (TurnTab::Added, Some(turn)) => conversation.added_by(turn),
            (TurnTab::Context | TurnTab::Added, None) if self.number <= conversation.turn_count() => Vec::new(),
            _ => conversation.next_context(),
        };
        self.composition = parts.iter().map(|part| (part.item.category(), part.tokens.count())).collect();
        (self.tree, self.standings) = (Node::tree(&parts, order), standings(opened));
        let wanted = self.wanted.take().map(NodeId::Item);
        let path = wanted.as_ref().and_then(|wanted| path_to(&self.tree, wanted));
        let largest =
            self.tree.first().filter(|_| seen.is_none_or(|seen| seen.1 != tab)).map(|node| vec![node.id.clone()]);
        self.unfolded.extend(path.or(largest).unwrap_or_default());
        self.lay_out();
        wanted.inspect(|wanted| self.cursor.select(wanted));
    }

    fn lay_out(&mut self) {
        let mut rows = Vec::new();
        flatten(&self.tree, 0, &self.unfolded, &mut rows);
        let keys;
        (keys, self.rows) = rows.into_iter().unzip();
        self.cursor.set_keys(keys);
    }

    pub(super) fn obey(&mut self, command: Command) -> Option<Step> {
        if command == Command::Sort {
            self.order = if self.order == Order::Size { Order::Age } else { Order::Size };
            return Some(Step::Stay);
        }
        let index = self.cursor.place.index;
        let (id, row) = (self.cursor.selected()?.clone(), self.rows.get(index)?);
        match (command, &row.leaf) {
            (Command::Open | Command::Right, Some(leaf)) => {
                return Some(Step::Enter(Screen::Item(Item::in_transcript(self.target.clone(), &leaf.item))));
            }
            (Command::Open | Command::Left, None) if row.is_unfolded => _ = self.unfolded.remove(&id),
            (Command::Open | Command::Right, None) => _ = self.unfolded.insert(id),
            (Command::Left, _) => match self.rows[..index].iter().rposition(|above| above.depth < row.depth) {
                Some(parent) => self.cursor.place.select(parent),
                None => return Some(Step::Leave),
            },
            _ => return None,
        }
        self.lay_out();
        Some(Step::Stay)
    }
}

fn flatten(nodes: &[Node], depth: usize, unfolded: &HashSet<NodeId>, rows: &mut Vec<(NodeId, TreeRow)>) {
    let scale = nodes.iter().map(|node| node.tokens.count()).max().unwrap_or_default();
    for node in nodes {
        let is_unfolded = unfolded.contains(&node.id);
        let Node { category, tokens, time, .. } = *node;
        let (label, leaf, items) =
            (node.label.clone(), node.leaf.clone(), node.leaves().map(|it| it.item.id).collect());
        rows.push((node.id.clone(), TreeRow { depth, category, label, tokens, time, scale, is_unfolded, leaf, items }));
        if is_unfolded {
            flatten(&node.children, depth + 1, unfolded, rows);
        }
    }
}

/// The nodes above `wanted`.
fn path_to(nodes: &[Node], wanted: &NodeId) -> Option<Vec<NodeId>> {
    nodes.iter().find_map(|node| match node.id == *wanted {
        true => Some(Vec::new()),
        false => path_to(&node.children, wanted).map(|below| [vec![node.id.clone()], below].concat()),
    })
}
