//! Spending: the present pace and quota, a chart, and the report's rows.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::{NARROW, periods};
use crate::format;
use crate::spend::{Grouping, ReportRow, Saving, Totals};
use crate::tui::paint::text::dotted;
use crate::tui::paint::theme::{self, ACCENT, GOOD, WARNING};
use crate::tui::paint::{Canvas, Cut, bar};
use crate::tui::screens::Spending;
use crate::tui::work::Figures;
use crate::tui::world::World;

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Spending, world: &World) {
    let Some(figures) = &screen.figures else { return canvas.remark(area, "Adding up…") };
    present(canvas, &mut area, figures, world);
    let caveats = figures.report.caveats();
    let shown = caveats.iter().take(if area.height > 16 { caveats.len() } else { 1 });
    shown.rev().for_each(|caveat| {
        canvas.line(area.cut_bottom(1), caveat.trim_start_matches("Costs are at ").trim_end_matches('.').dim())
    });
    let titles: Vec<String> = screen.tabs.all.iter().map(|grouping| grouping.noun().to_owned()).collect();
    canvas.tabs(&mut area, &titles, screen.tabs.index);
    let (Some(rows), grouping) = (screen.rows(), screen.tabs.current()) else { return };
    if rows.is_empty() {
        return canvas.remark(area, "No requests yet.");
    }
    let dearest = rows.iter().map(|row| row.totals.priced_usd).fold(f64::MIN_POSITIVE, f64::max);
    if grouping.is_period() && area.height >= 12 {
        let room = area.cut_top((area.height * 2 / 5).min(13));
        periods::draw(canvas, room, rows, grouping, screen.cursor.place.index, world.now);
        area.cut_top(1);
    }
    canvas.list(area, screen.cursor.place, 1, |canvas, mut area, index, style| {
        let (row, width) = (&rows[index], area.width);
        if width >= NARROW {
            canvas.right(&mut area, format!("{:>11}", cached(&row.totals)).dim());
        }
        if width >= 110 {
            let (usage, bound) = (row.totals.usage, if row.totals.partial_output_requests > 0 { "≥" } else { "" });
            let (input, output) = (format::tokens(usage.context()), format!("{bound}{}", format::tokens(usage.output)));
            canvas.right(&mut area, format!("{:>7} requests {input:>7} in {output:>7} out", row.totals.requests).dim());
        }
        canvas.right(&mut area, format!("{:>8}", row.totals.describe_cost()));
        let cells = area.cut_right(if grouping.is_period() { area.width.saturating_sub(17) } else { width / 5 });
        canvas.line(cells, bar::share_bar(row.totals.priced_usd / dearest, cells.width, ACCENT));
        area.cut_right(1);
        canvas.line(area, Span::styled(name(row, grouping), style));
    });
}

fn present(canvas: &mut Canvas, area: &mut Rect, figures: &Figures, world: &World) {
    let (totals, pace) = (&figures.report.totals, &figures.pace);
    let rate = format!("{}/h now", pace.last_hour.describe_cost());
    canvas
        .line(area.cut_top(1), dotted([totals.describe_cost().bold(), rate.into(), cached(totals).into()], area.width));
    if let Some(block) = pace.block {
        let end = block.projected_usd.map(|cost| format!("~{} by then", format::dollars(cost))).unwrap_or_default();
        let facts = [
            format!("this block {}", block.totals.describe_cost()),
            format!("ends in {}", format::span(block.ends_at - world.now)),
            end,
        ];
        canvas.line(area.cut_top(1), dotted(facts.map(Stylize::dim), area.width));
    }
    let folders = world.board.as_ref().map_or(&[][..], |board| &board.quotas);
    if folders.is_empty() {
        canvas.line(area.cut_top(1), "quota unknown: no client has reported it".dim());
    }
    for folder in folders {
        if folders.len() > 1 {
            canvas.line(area.cut_top(1), folder.folder.to_string_lossy().dim());
        }
        for quota in folder.known() {
            let ((style, cue), mut row) = (theme::warning(quota.level()), area.cut_top(1));
            canvas.left(&mut row, quota.limit.label());
            if area.width >= NARROW {
                canvas.left(
                    &mut row,
                    bar::meter(quota.percent / 100.0, 10, Style::new().fg(ACCENT).patch(style)).to_vec(),
                );
            }
            canvas.left(&mut row, Span::styled(format!("{:.0}%{cue}", quota.percent), style));
            canvas.line(row, quota.describe(world.now).dim());
        }
    }
    if figures.saving != Saving::default() {
        let colour = if figures.saving.net_usd() < 0.0 { WARNING } else { GOOD };
        canvas.paragraph(area, &format!("Evicting has {}", figures.saving.describe()), Style::new().fg(colour));
    }
    area.cut_top(u16::from(area.height > 12));
}

fn cached(totals: &Totals) -> String {
    totals.cache_hit_rate().map(|rate| format!("{:.0}% cached", rate * 100.0)).unwrap_or_default()
}

fn name(row: &ReportRow, grouping: Grouping) -> String {
    match (grouping, &row.project) {
        (Grouping::Session, Some(project)) => {
            format!("{}  {}", format::project_name(project), row.title.as_deref().unwrap_or(format::short_id(&row.key)))
        }
        (Grouping::Project, _) => format::project_name(&row.key).to_owned(),
        _ => row.key.clone(),
    }
}
