//! Colours. Text keeps the terminal's own, and the rest are middle tones that read on light and on dark.

use ratatui::style::{Color, Style};

use crate::context::{Category, Level};

pub const ACCENT: Color = Color::Indexed(33);
pub const BRANCH: Color = Color::Indexed(133);
pub const GOOD: Color = Color::Indexed(35);
pub const WARNING: Color = Color::Indexed(172);
pub const BAD: Color = Color::Indexed(167);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Palette {
    Colour,
    /// Under `NO_COLOR`. Shades stand in for the categories' colours.
    Plain,
}

impl Palette {
    pub fn from_environment() -> Self {
        if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) { Self::Plain } else { Self::Colour }
    }

    pub fn block(self, category: Category) -> &'static str {
        match (self, category) {
            (Self::Plain, Category::History | Category::Injected) => "▓",
            (Self::Plain, Category::Thinking | Category::ToolIo) => "▒",
            _ => "█",
        }
    }

    /// Not of full height where that can be helped, so that the bars of a list stay apart.
    pub fn bar_block(self, category: Category) -> &'static str {
        if self == Self::Colour { "▆" } else { self.block(category) }
    }

    /// For tokens that the coming request will gain or lose.
    pub fn pending(self) -> &'static str {
        if self == Self::Plain { "╍" } else { "▒" }
    }
}

pub fn colour_of(category: Category) -> Color {
    Color::Indexed(match category {
        Category::SystemPrompt => 61,
        Category::BuiltinTools => 103,
        Category::Mcp => 169,
        Category::Skills => 174,
        Category::ClaudeMd => 179,
        Category::Unattributed => 245,
        Category::History => 71,
        Category::Injected => 143,
        Category::Thinking => 134,
        Category::ToolIo => 38,
    })
}

pub fn warning(level: Level) -> (Style, &'static str) {
    let style = match level {
        Level::Calm => Style::new(),
        Level::Warning => Style::new().fg(WARNING).bold(),
        Level::Critical => Style::new().fg(BAD).bold(),
    };
    (style, level.cue())
}
