//! The bottom of every screen: what just happened, and the prompt or the keys.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use tui_input::Input;

use crate::format;
use crate::tui::keys::{self, Binding, Command, Scope};
use crate::tui::model::{Model, Notice, Tone};
use crate::tui::paint::theme::{ACCENT, BAD, GOOD, WARNING};
use crate::tui::paint::{Canvas, Cut, Hit, text};

pub fn draw(canvas: &mut Canvas, area: &mut Rect, model: &Model) {
    let row = area.cut_bottom(1);
    match &model.prompt {
        Some(prompt) => field(canvas, row, &format!("{}:", prompt.purpose.label()), &prompt.input),
        None => hints(canvas, row, model.screen().scope(), model.world.longest_waiting().is_some()),
    }
    let marks = &model.world.marks;
    if model.screen().target().is_some_and(|target| marks.of(&target).is_some()) {
        let (count, saving) = (format::count(marks.items.len(), "item"), format::tokens(marks.saving));
        canvas.line(area.cut_bottom(1), format!("✓ {count} marked · e frees ~{saving}").fg(GOOD).bold());
    }
    if let Some(notice) = &model.notice {
        self::notice(canvas, area, notice);
    }
    area.cut_bottom(u16::from(area.height > 10));
}

/// A line of text being typed, scrolled to its cursor.
pub fn field(canvas: &mut Canvas, mut row: Rect, label: &str, input: &Input) {
    canvas.left(&mut row, label.fg(ACCENT).bold());
    let mut skipped = 0;
    let characters: Vec<char> = input.value().chars().chain([' ']).collect();
    let text = |range: std::ops::Range<usize>| Span::raw(characters[range].iter().collect::<String>());
    while skipped < input.cursor() && text(skipped..input.cursor() + 1).width() >= row.width.into() {
        skipped += 1;
    }
    let (cursor, end) = (input.cursor(), characters.len());
    canvas.line(row, vec![text(skipped..cursor), text(cursor..cursor + 1).reversed(), text(cursor + 1..end)]);
}

fn notice(canvas: &mut Canvas, area: &mut Rect, notice: &Notice) {
    let (sign, style) = match notice.tone {
        Tone::Plain => ("·", Style::new()),
        Tone::Waiting => ("…", Style::new().fg(WARNING)),
        Tone::Good => ("✓", Style::new().fg(GOOD)),
        Tone::Bad => ("✗", Style::new().fg(BAD)),
    };
    let heading = notice.command.as_ref().map(|_| "Go on with this, which was sent to the clipboard:");
    let parts = [
        (Some(notice.text.as_str()), style),
        (heading, Style::new().dim()),
        (notice.command.as_deref(), Style::new().bold()),
        (notice.advice.as_deref(), Style::new()),
    ];
    let width = usize::from(area.width.saturating_sub(2));
    let wrapped =
        |(part, style)| text::wrap(Option::unwrap_or_default(part), width).map(move |row| Span::styled(row, style));
    let rows: Vec<Span> = parts.into_iter().flat_map(wrapped).collect();
    let mut room = area.cut_bottom(rows.len() as u16);
    canvas.line(room.cut_left(2), Span::styled(sign, style));
    rows.into_iter().for_each(|row| canvas.line(room.cut_top(1), row));
}

/// As many of the screen's keys as fit. The one for help is never left out, because it leads to the rest.
fn hints(canvas: &mut Canvas, mut row: Rect, scope: Scope, is_anyone_waiting: bool) {
    let key = |binding: &Binding| binding.keys.split(' ').next().unwrap_or_default();
    let works = |binding: &&Binding| {
        let is_typed = scope == Scope::Search && key(binding).len() == 1;
        let goes_nowhere = match binding.command {
            Command::Back => scope == Scope::Sessions,
            Command::JumpToWaiting => !is_anyone_waiting,
            _ => false,
        };
        let command = keys::parse(key(binding)).and_then(|key| keys::command(scope, key));
        !binding.hint.is_empty() && command == Some(binding.command) && !is_typed && !goes_nowhere
    };
    let (help, mut others): (Vec<&Binding>, Vec<&Binding>) =
        keys::bindings(scope).filter(works).partition(|it| it.command == Command::Help);
    others.sort_by_key(|binding| (binding.command != Command::JumpToWaiting, binding.command != Command::Open));
    let hint = |binding: &Binding| {
        Line::from(vec![key(binding).replace("Enter", "↵").bold(), format!(" {}", binding.hint).dim()])
    };
    for binding in help {
        let area = row.cut_right(hint(binding).width() as u16);
        canvas.line(area, hint(binding));
        canvas.drawn.hits.push((area, Hit::Command(binding.command)));
    }
    for binding in others {
        if hint(binding).width() + 2 > row.width.into() {
            break;
        }
        let area = row.cut_left(hint(binding).width() as u16 + 2);
        canvas.line(area, hint(binding));
        canvas.drawn.hits.push((area, Hit::Command(binding.command)));
    }
}
