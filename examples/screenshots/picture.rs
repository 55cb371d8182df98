//! A frame as a terminal would show it.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree};

const FONT: &str = "DejaVu Sans Mono";
const CELL: (f32, f32) = (8.0, 18.0);
const MARGIN: f32 = 12.0;

/// The colours of the background and the text.
pub struct Theme(&'static str, &'static str);
pub const DARK: Theme = Theme("#16181d", "#d9dce3");
pub const LIGHT: Theme = Theme("#fcfcfa", "#24262b");

pub struct Camera {
    options: Options,
    fonts: FontdbResolver,
}

impl Camera {
    pub fn new() -> Result<Self> {
        let options = Options { font_family: FONT.to_owned(), font_size: 13.3, ..Options::default() };
        let camera = Self { options, fonts: FontdbResolver::system() };
        let [blank, letter] = [" ", "x"].map(|text| camera.shoot(&Buffer::with_lines([text]), &DARK, 1.0));
        ensure!(blank? != letter?, "install the font {FONT}");
        Ok(camera)
    }

    pub fn shoot(&self, frame: &Buffer, theme: &Theme, scale: f32) -> Result<Pixmap> {
        let width = f32::from(frame.area.width) * CELL.0 + 2.0 * MARGIN;
        let height = f32::from(frame.area.height) * CELL.1 + 2.0 * MARGIN;
        let mut svg = format!("<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}'>");
        write!(svg, "<rect width='100%' height='100%' fill='{}'/>", theme.0)?;
        for (position, cell) in frame.area.positions().zip(&frame.content) {
            let (x, y) = (MARGIN + f32::from(position.x) * CELL.0, MARGIN + f32::from(position.y) * CELL.1);
            if let Color::Indexed(index) = cell.bg {
                write!(svg, "<rect x='{x}' y='{y}' width='{}' height='{}' fill='{}'/>", CELL.0, CELL.1, xterm(index))?;
            }
            write!(svg, "<g transform='translate({x} {y})'>{}</g>", draw(cell, theme))?;
        }
        let tree =
            Tree::from_str(&(svg + "</svg>"), &self.options, &Resolvers { font: &self.fonts, ..Resolvers::default() })?;
        let mut picture = Pixmap::new((width * scale) as u32, (height * scale) as u32).context("the frame is empty")?;
        resvg::render(&tree, Transform::from_scale(scale, scale), &mut picture.as_mut());
        Ok(picture)
    }
}

/// Terminals draw blocks and lines themselves, so that they join up, and so does this.
fn draw(cell: &Cell, theme: &Theme) -> String {
    let colour = if let Color::Indexed(index) = cell.fg { xterm(index) } else { theme.1.to_owned() };
    let opacity = if cell.modifier.contains(Modifier::DIM) { 0.55 } else { 1.0 };
    let (width, height) = CELL;
    let rect = |x: f32, y: f32, width: f32, height: f32, shade: f32| {
        format!(
            "<rect x='{x}' y='{y}' width='{width}' height='{height}' fill='{colour}' fill-opacity='{}'/>",
            shade * opacity
        )
    };
    let text = |fill: &str| {
        let weight = if cell.modifier.contains(Modifier::BOLD) { "bold" } else { "normal" };
        let symbol = cell.symbol().replace('&', "&amp;").replace('<', "&lt;");
        format!(
            "<text x='4' y='13.5' text-anchor='middle' font-weight='{weight}' fill='{fill}' fill-opacity='{opacity}'>{symbol}</text>"
        )
    };
    match cell.symbol().chars().next().unwrap_or(' ') {
        _ if cell.modifier.contains(Modifier::REVERSED) => rect(0.0, 0.0, width, height, 1.0) + &text(theme.0),
        ' ' => String::new(),
        block @ '▁'..='█' => {
            let filled = height * (block as u32 - '▀' as u32) as f32 / 8.0;
            rect(0.0, height - filled, width, filled, 1.0)
        }
        shade @ '░'..='▓' => rect(0.0, 0.0, width, height, (shade as u32 - '▐' as u32) as f32 * 0.24),
        '─' => rect(0.0, height / 2.0, width, 1.0, 1.0),
        '━' => rect(0.0, height / 2.0 - 1.0, width, 2.0, 1.0),
        '│' => rect(width / 2.0, 0.0, 1.0, height, 1.0),
        _ => text(&colour),
    }
}

/// The colour cube and the greys of a 256-colour terminal.
fn xterm(index: u8) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match index {
        232.. => [8 + 10 * (index - 232); 3],
        _ => [36, 6, 1].map(|place| level(index.saturating_sub(16) / place % 6)),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
