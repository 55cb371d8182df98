//! Token figures that know whether they were measured, and their categories.

use std::fmt;
use std::ops::{Add, Index, IndexMut};

use serde::{Deserialize, Serialize, Serializer};

use crate::model::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Tokens {
    /// Follows from the API's usage figures alone.
    Measured(u64),
    Estimated(u64),
}

impl Tokens {
    pub fn count(self) -> u64 {
        let (Self::Measured(count) | Self::Estimated(count)) = self;
        count
    }

    pub fn is_measured(self) -> bool {
        matches!(self, Self::Measured(_))
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let count = self.count() + other.count();
        if self.is_measured() && other.is_measured() { Self::Measured(count) } else { Self::Estimated(count) }
    }
}

impl std::iter::Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::Measured(0), Add::add)
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mark = if self.is_measured() { "" } else { "~" };
        formatter.pad(&format!("{mark}{}", crate::format::tokens(self.count())))
    }
}

/// In the order of a stacked bar: what is fixed first, what can be evicted last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    SystemPrompt,
    BuiltinTools,
    Mcp,
    Skills,
    ClaudeMd,
    Unattributed,
    History,
    Injected,
    Thinking,
    ToolIo,
}

impl Category {
    pub const ALL: [Self; 10] = [
        Self::SystemPrompt,
        Self::BuiltinTools,
        Self::Mcp,
        Self::Skills,
        Self::ClaudeMd,
        Self::Unattributed,
        Self::History,
        Self::Injected,
        Self::Thinking,
        Self::ToolIo,
    ];

    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Prompt | Kind::Command | Kind::Interjection | Kind::Reply | Kind::Summary | Kind::Memory => {
                Self::History
            }
            Kind::Thinking => Self::Thinking,
            Kind::ToolInput | Kind::ToolResult => Self::ToolIo,
            Kind::ClaudeMd => Self::ClaudeMd,
            Kind::Skill => Self::Skills,
            Kind::McpListing | Kind::McpTool => Self::Mcp,
            Kind::Reminder | Kind::Hook | Kind::Notice => Self::Injected,
            Kind::SystemPrompt => Self::SystemPrompt,
            Kind::BuiltinTool => Self::BuiltinTools,
            Kind::Overhead | Kind::Unattributed => Self::Unattributed,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::SystemPrompt => "system prompt",
            Self::BuiltinTools => "built-in tools",
            Self::Mcp => "MCP",
            Self::Skills => "skills",
            Self::ClaudeMd => "CLAUDE.md",
            Self::Unattributed => "unattributed",
            Self::History => "history",
            Self::Injected => "hooks, reminders",
            Self::Thinking => "thinking",
            Self::ToolIo => "tool I/O",
        }
    }
}

/// Tokens by category.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Composition([u64; Category::ALL.len()]);

impl Composition {
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The category of the token at this place in a stacked bar.
    pub fn category_at(&self, mut place: u64) -> Category {
        for (category, tokens) in self.iter() {
            if place < tokens {
                return category;
            }
            place -= tokens;
        }
        Category::Unattributed
    }

    pub fn iter(&self) -> impl Iterator<Item = (Category, u64)> + use<> {
        Category::ALL.into_iter().zip(self.0)
    }
}

impl FromIterator<(Category, u64)> for Composition {
    fn from_iter<I: IntoIterator<Item = (Category, u64)>>(parts: I) -> Self {
        let mut composition = Self::default();
        for (category, tokens) in parts {
            composition[category] += tokens;
        }
        composition
    }
}

impl Index<Category> for Composition {
    type Output = u64;

    fn index(&self, category: Category) -> &u64 {
        &self.0[category as usize]
    }
}

impl IndexMut<Category> for Composition {
    fn index_mut(&mut self, category: Category) -> &mut u64 {
        &mut self.0[category as usize]
    }
}

impl Serialize for Composition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Composition {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        std::collections::BTreeMap::<Category, u64>::deserialize(deserializer).map(Self::from_iter)
    }
}
