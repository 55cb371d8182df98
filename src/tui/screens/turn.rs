//! One turn, as a tree from category to group to item.

use std::collections::{HashMap, HashSet};

use super::{Item, Screen, Step, Tabs};
use crate::context::{Category, Composition, Conversation, Leaf, MarkKind, Node, NodeId, Order, Part, Tokens};
use crate::model::{ContextId, ItemId};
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
    made_from: Option<Making>,
}

/// What a tree follows from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Making {
    revision: u64,
    tab: TurnTab,
    order: Order,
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
        tabs.choose(&TurnTab::Added);
        Self {
            target,
            number,
            request: None,
            tabs,
            order: Order::Size,
            cursor: Cursor::default(),
            rows: Vec::new(),
            composition: Composition::default(),
            standings: HashMap::new(),
            tree: Vec::new(),
            unfolded: HashSet::new(),
            wanted: item,
            made_from: None,
        }
    }

    pub fn of_request(target: ContextId, conversation: &Conversation, request: usize) -> Self {
        let mut turn = Self::leading_to(target, conversation.requests[request].turn, None);
        let is_rewritten = request + 1 == conversation.requests.len()
            && conversation.marks.last().is_some_and(|mark| mark.kind == MarkKind::Rewrite && mark.request > request);
        turn.tabs.choose(if is_rewritten { &TurnTab::Next } else { &TurnTab::Context });
        Self { request: Some(request), ..turn }
    }

    /// Where the transcript is gone, the item that the user was after may still be in the store.
    pub fn stored_item(&self) -> Option<Item> {
        let source = self.wanted.map_or(Source::Turn(self.number), Source::Stored);
        self.made_from.is_none().then(|| Item::new(self.target.clone(), source))
    }

    pub fn selected(&self) -> Option<&TreeRow> {
        self.rows.get(self.cursor.place.index)
    }

    pub(super) fn sync(&mut self, world: &World) {
        let Some(opened) = world.opened(&self.target) else { return };
        let making = Making { revision: opened.revision, tab: self.tabs.current(), order: self.order };
        let previous = self.made_from.replace(making);
        if previous == Some(making) {
            return;
        }
        let parts = self.parts(opened.conversation());
        self.composition = parts.iter().map(|part| (part.item.category(), part.tokens.count())).collect();
        self.tree = Node::tree(&parts, self.order);
        self.standings = standings(opened);

        let wanted = self.wanted.take().map(NodeId::Item);
        let is_new_tab = previous.is_none_or(|previous| previous.tab != making.tab);
        if let Some(path) = wanted.as_ref().and_then(|wanted| path_to(&self.tree, wanted)) {
            self.unfolded.extend(path);
        } else if is_new_tab {
            self.unfolded.extend(self.tree.first().map(|first| first.id.clone()));
        }
        self.lay_out();
        if let Some(wanted) = wanted {
            self.cursor.select(&wanted);
        }
    }

    fn parts<'a>(&self, conversation: &'a Conversation) -> Vec<Part<'a>> {
        match (self.tabs.current(), conversation.turn(self.number)) {
            (TurnTab::Context, Some(turn)) => {
                let request = self.request.and_then(|request| conversation.requests.get(request));
                conversation.context_of(request.unwrap_or(conversation.last_request_of(turn)))
            }
            (TurnTab::Added, Some(turn)) => conversation.added_by(turn),
            (TurnTab::Context | TurnTab::Added, None) if self.number <= conversation.turn_count() => Vec::new(),
            _ => conversation.next_context(),
        }
    }

    fn lay_out(&mut self) {
        let mut keyed = Vec::new();
        flatten(&self.tree, 0, &self.unfolded, &mut keyed);
        let (keys, rows) = keyed.into_iter().unzip();
        self.cursor.set_keys(keys);
        self.rows = rows;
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
        let row = TreeRow {
            depth,
            category: node.category,
            label: node.label.clone(),
            tokens: node.tokens,
            scale,
            is_unfolded,
            leaf: node.leaf.clone(),
            items: node.leaves().map(|leaf| leaf.item.id).collect(),
        };
        rows.push((node.id.clone(), row));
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
