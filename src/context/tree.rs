//! A context as a tree, from category to group to item.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Category, Group, Item, Part, Tokens};
use crate::model::{ItemId, Millis};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    /// Largest first.
    #[default]
    Size,
    /// Oldest first.
    Age,
}

/// Names a node across rebuilds of its tree, so that a selection can outlive a refresh.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum NodeId {
    Category(Category),
    Group(Category, Group),
    Item(ItemId),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub id: NodeId,
    pub category: Category,
    pub label: String,
    /// Measured only if everything below it is.
    pub tokens: Tokens,
    /// When its oldest item entered the session.
    pub time: Millis,
    pub children: Vec<Node>,
    /// Present on items, which have no children.
    pub leaf: Option<Leaf>,
}

/// A [`Part`] that can outlive its conversation.
#[derive(Debug, Clone, PartialEq)]
pub struct Leaf {
    pub item: Item,
    pub cleared: bool,
    pub pending: bool,
}

impl Node {
    /// One node for each category that has items. A level that would say nothing is left out: a group of
    /// one item, and the only group of a category.
    pub fn tree(parts: &[Part], order: Order) -> Vec<Self> {
        let mut categories: BTreeMap<Category, BTreeMap<Group, Vec<Self>>> = BTreeMap::new();
        for part in parts {
            let groups = categories.entry(part.item.category()).or_default();
            groups.entry(Group::of(&part.item.block)).or_default().push(Self::item(part));
        }
        let category = |(category, groups): (Category, BTreeMap<Group, Vec<Self>>)| {
            let is_only = groups.len() == 1;
            let children = groups.into_iter().flat_map(|(group, items)| {
                if items.len() == 1 || (is_only && group.kind == super::GroupKind::Other) {
                    return items;
                }
                vec![Self::parent(group.name.clone(), NodeId::Group(category, group), category, items, order)]
            });
            Self::parent(category.title().to_owned(), NodeId::Category(category), category, children.collect(), order)
        };
        sorted(categories.into_iter().map(category).collect(), order)
    }

    /// The items at or below this node, in the tree's order.
    pub fn leaves(&self) -> Box<dyn Iterator<Item = &Leaf> + '_> {
        Box::new(self.leaf.iter().chain(self.children.iter().flat_map(Self::leaves)))
    }

    fn item(part: &Part) -> Self {
        Self {
            id: NodeId::Item(part.item.id),
            category: part.item.category(),
            label: part.item.block.label.clone(),
            tokens: part.tokens,
            time: part.item.time,
            children: Vec::new(),
            leaf: Some(Leaf { item: part.item.clone(), cleared: part.cleared, pending: part.pending }),
        }
    }

    fn parent(label: String, id: NodeId, category: Category, children: Vec<Self>, order: Order) -> Self {
        let tokens = children.iter().map(|child| child.tokens).sum();
        let time = children.iter().map(|child| child.time).min().unwrap_or_default();
        Self { id, category, label, tokens, time, children: sorted(children, order), leaf: None }
    }
}

fn sorted(mut nodes: Vec<Node>, order: Order) -> Vec<Node> {
    match order {
        Order::Size => nodes.sort_by_key(|node| Reverse(node.tokens.count())),
        Order::Age => nodes.sort_by_key(|node| node.time),
    }
    nodes
}
