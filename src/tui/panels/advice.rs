//! What to change, dearest first; the savers; and this week beside the last.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::NARROW;
use crate::actions::advice::saver_of;
use crate::actions::quota_split;
use crate::actions::savers::SaverState;
use crate::advice::{self, AdviceRule};
use crate::format;
use crate::tui::cursor::Place;
use crate::tui::paint::theme::{ACCENT, GOOD, WARNING};
use crate::tui::paint::{Canvas, Cut, bar};
use crate::tui::screens::{Advice, AdviceTab};
use crate::tui::work::{Review, WeekRow};

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Advice) {
    let titles: Vec<String> = screen.tabs.all.iter().map(ToString::to_string).collect();
    canvas.tabs(&mut area, &titles, screen.tabs.index);
    match (screen.tabs.current(), &screen.review, &screen.savers) {
        (AdviceTab::Advice, Some(review), _) => ranking(canvas, area, screen, review),
        (AdviceTab::Week, Some(review), _) => week(canvas, area, screen.place(), review),
        (AdviceTab::Savers, _, Some(states)) => savers(canvas, area, screen.place(), states),
        _ => canvas.remark(area, "Replaying your history. Only the first time is slow."),
    }
}

fn ranking(canvas: &mut Canvas, mut area: Rect, screen: &Advice, review: &Review) {
    let (advice, is_narrow) = (&review.counsel.advice, area.width < NARROW);
    if review.trend.now.requests == 0 {
        return canvas.remark(area, "No requests in the last seven days, so there is nothing to advise on.");
    }
    canvas.paragraph(&mut area, &review.trend.describe(true), Style::new().bold());
    area.cut_top(1);
    let Some(selected) = screen.selected() else { return canvas.remark(area, "Nothing is worth changing.") };
    let height = 1 + u16::from(is_narrow);
    let list = area.cut_top((advice.len() as u16 * height).min(area.height / 2).max(height));
    canvas.list(list, screen.place(), height, |canvas, mut area, index, style| {
        let (advice, largest) = (&advice[index], advice[0].saving_usd);
        let title = if is_narrow { area.cut_top(1) } else { area.cut_left((area.width / 2).min(52)) };
        canvas.line(title, Span::styled(&advice.title, style));
        let share = review.describe_share(advice.saving_usd);
        canvas.right(&mut area, format!("{share:>width$}", width = if review.quota.len() == 1 { 18 } else { 5 }).dim());
        canvas.right(&mut area, format!("{:>7}", format!("~{}", format::dollars(advice.saving_usd))).fg(GOOD));
        area.cut_left(u16::from(!is_narrow));
        canvas.line(area, bar::share_bar(advice.saving_usd / largest, area.width, GOOD));
    });
    area.cut_top(u16::from(area.height > 10));
    canvas.rule(area.cut_top(1));
    detail(canvas, &mut area, selected);
    area.cut_top(1);
    canvas.paragraph(
        &mut area,
        "Savings are for the last seven days, at list prices, and overlap.",
        Style::new().dim(),
    );
    if review.quota.len() == 1 {
        canvas.paragraph(&mut area, quota_split::CAVEAT, Style::new().dim());
    }
}

fn detail(canvas: &mut Canvas, area: &mut Rect, advice: &advice::Advice) {
    canvas.paragraph(area, &advice.evidence, Style::new());
    area.cut_top(1);
    let does_it = saver_of(advice.rule).is_some() || advice.rule == AdviceRule::UnusedSkills;
    let how = match advice.action.starts_with('/') {
        _ if does_it => "↵ shows the change. The same in a shell:",
        true => "↵ copies this, for Claude Code:",
        false => "↵ copies this, for a shell:",
    };
    canvas.line(area.cut_top(1), how.dim());
    canvas.paragraph(area, &advice.action, Style::new().fg(ACCENT));
}

fn savers(canvas: &mut Canvas, mut area: Rect, place: Place, states: &[SaverState]) {
    let height = if area.width < NARROW { 6 } else { 4 };
    let list = area.cut_top(states.len() as u16 * height);
    canvas.list(list, place, height, |canvas, mut area, index, style| {
        let (state, mut title) = (&states[index], area.cut_top(1));
        canvas.left(&mut title, Span::styled(format!("{:<12}", state.saver.title()), style.bold()));
        canvas.line(
            title,
            if state.on {
                format!("● {}", state.switch()).fg(GOOD)
            } else {
                format!("○ {}", state.switch()).into()
            },
        );
        let mut figures = area.cut_top(1);
        canvas.left(&mut figures, amount("would save", "would cost", state.would_have_saved_usd));
        canvas.left(&mut figures, "·".dim());
        canvas.line(figures, amount("has saved", "has cost", state.has_saved_usd));
        canvas.paragraph(&mut area.cut_top(height - 3), &state.does, Style::new().dim());
    });
    canvas.paragraph(
        &mut area,
        "Net, over all your history, at list prices. ↵ turns one on or off.",
        Style::new().dim(),
    );
}

fn amount(gain: &str, loss: &str, usd: f64) -> Span<'static> {
    match usd {
        _ if usd.abs() < 0.005 => format!("{gain} nothing").into(),
        _ if usd < 0.0 => format!("{loss} ~{}", format::dollars(-usd)).fg(WARNING),
        _ => format!("{gain} ~{}", format::dollars(usd)).fg(GOOD),
    }
}

fn week(canvas: &mut Canvas, mut area: Rect, place: Place, review: &Review) {
    canvas.paragraph(&mut area, &review.trend.describe(true), Style::new().bold());
    let caveat = if review.quota.is_empty() { "No client has reported a quota." } else { quota_split::CAVEAT };
    canvas.paragraph(&mut area, caveat, Style::new().dim());
    area.cut_top(1);
    let rows = review.week_rows();
    canvas.list(area, place, 1, |canvas, mut area, index, style| {
        let WeekRow { name, figures, share } = &rows[index];
        let (width, is_heading) = (area.width, share.is_none());
        for figure in figures.iter().rev().filter(|figure| width >= NARROW || !figure.is_empty()) {
            let figure = Span::raw(format!("{figure:>7}"));
            canvas.right(&mut area, if is_heading { figure.dim() } else { figure });
        }
        if let Some(share) = share.filter(|_| width >= NARROW) {
            let cells = area.cut_right(area.width.saturating_sub(if width > 100 { 56 } else { 34 }));
            canvas.line(cells, bar::share_bar(share, cells.width, WARNING));
            area.cut_right(1);
        }
        canvas.line(area, Span::styled(name, if is_heading { style.bold() } else { style }));
    });
}
