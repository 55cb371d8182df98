//! What all panels draw with: lines, lists, tabs, bars and charts.

pub mod bar;
pub mod chart;
pub mod list;
pub mod text;
pub mod theme;

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::keys::Command;
use theme::{ACCENT, Palette};

/// What a frame showed, for the keys and clicks that follow it.
#[derive(Debug, Clone, Default)]
pub struct Drawn {
    /// The rows of the screen's list.
    pub rows: Range<usize>,
    pub page: usize,
    pub text_width: usize,
    pub hits: Vec<(Rect, Hit)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hit {
    Row(usize),
    Tab(usize),
    Request(usize),
    Command(Command),
}

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub palette: Palette,
    pub drawn: Drawn,
}

/// Cutting an area up. Every part may be empty.
pub trait Cut {
    fn cut_top(&mut self, rows: u16) -> Rect;
    fn cut_bottom(&mut self, rows: u16) -> Rect;
    fn cut_left(&mut self, columns: u16) -> Rect;
    fn cut_right(&mut self, columns: u16) -> Rect;
}

impl Cut for Rect {
    fn cut_top(&mut self, rows: u16) -> Rect {
        let part = Rect { height: rows.min(self.height), ..*self };
        (self.y, self.height) = (part.bottom(), self.height - part.height);
        part
    }

    fn cut_bottom(&mut self, rows: u16) -> Rect {
        let rest = self.cut_top(self.height.saturating_sub(rows));
        std::mem::replace(self, rest)
    }

    fn cut_left(&mut self, columns: u16) -> Rect {
        let part = Rect { width: columns.min(self.width), ..*self };
        (self.x, self.width) = (part.right(), self.width - part.width);
        part
    }

    fn cut_right(&mut self, columns: u16) -> Rect {
        let rest = self.cut_left(self.width.saturating_sub(columns));
        std::mem::replace(self, rest)
    }
}

impl Canvas<'_> {
    /// In the area's first row, ending in `…` if it does not fit. Control characters are left out.
    pub fn line<'a>(&mut self, area: Rect, line: impl Into<Line<'a>>) {
        let line = line.into();
        // What was under it must not show through.
        let line = Line { style: Style::reset().patch(line.style), ..line };
        if area.is_empty() {
            return;
        }
        let is_cut = line.width() > area.width.into();
        let (end, _) = self.buffer.set_line(area.x, area.y, &line, area.width - u16::from(is_cut));
        if is_cut {
            self.buffer.set_string(end, area.y, "…", Style::new().dim());
        }
    }

    /// Takes the room for `line`, and a gap, from the area's right.
    pub fn right<'a>(&mut self, area: &mut Rect, line: impl Into<Line<'a>>) {
        let line = line.into();
        if line.width() > 0 {
            self.line(area.cut_right(line.width() as u16), line);
            area.cut_right(1);
        }
    }

    /// Takes the room for `line`, and a gap, from the area's left.
    pub fn left<'a>(&mut self, area: &mut Rect, line: impl Into<Line<'a>>) {
        let line = line.into();
        self.line(area.cut_left(line.width() as u16), line);
        area.cut_left(1);
    }

    /// Takes the rows for wrapped text from the area's top.
    pub fn paragraph(&mut self, area: &mut Rect, text: &str, style: Style) {
        for row in text::wrap(text, area.width.into()).take(area.height.into()) {
            self.line(area.cut_top(1), Span::styled(row, style));
        }
    }

    /// In place of what there is none of.
    pub fn remark(&mut self, mut area: Rect, text: &str) {
        area.cut_left(2);
        self.paragraph(&mut area, text, Style::new().dim());
    }

    pub fn rule(&mut self, area: Rect) {
        self.line(area, "─".repeat(area.width.into()).dim());
    }

    /// The right part of a wide area, behind a border. None where there is no room for one.
    pub fn side_pane(&mut self, area: &mut Rect) -> Option<Rect> {
        (area.width >= 130).then(|| {
            let mut pane = area.cut_right(area.width * 2 / 5);
            pane.cut_left(3).rows().for_each(|row| self.line(row, " │".dim()));
            pane
        })
    }

    /// Takes two rows from the area's top. Where they don't all fit, the first ones make way.
    pub fn tabs(&mut self, area: &mut Rect, titles: &[String], chosen: usize) {
        let (mut row, mut rule) = (area.cut_top(1), area.cut_top(1));
        self.rule(rule);
        let fits = |first: &usize| {
            titles[*first..=chosen].iter().map(|title| title.len() + 2).sum::<usize>() <= row.width.into()
        };
        for (index, title) in titles.iter().enumerate().skip((0..chosen).find(fits).unwrap_or(chosen)) {
            let width = title.len() as u16 + 2;
            let (tab, under) = (row.cut_left(width), rule.cut_left(width));
            self.drawn.hits.push((tab, Hit::Tab(index)));
            self.line(tab, if index == chosen { format!(" {title}").bold() } else { format!(" {title}").dim() });
            if index == chosen {
                self.line(under, "━".repeat(under.width.into()).fg(ACCENT));
            }
        }
    }
}
