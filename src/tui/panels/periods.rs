//! The chart of spending by period. A day, week or month in which nothing was spent keeps its place.

use std::collections::HashMap;

use chrono::{DateTime, Datelike, Days, Local, Months, NaiveDate, Weekday};
use ratatui::layout::Rect;
use ratatui::style::Stylize;

use crate::format;
use crate::model::Millis;
use crate::spend::{Grouping, ReportRow};
use crate::tui::paint::theme::{ACCENT, WARNING};
use crate::tui::paint::{Canvas, Cut, Hit};

/// The cells for one date and the gap after it.
const DATE_WIDTH: usize = 8;
const FEWEST_PLACES: usize = 7;

/// `rows` are newest first, and the chart has the newest on the right. It goes back by pages to `selected`.
pub fn draw(canvas: &mut Canvas, mut area: Rect, rows: &[ReportRow], grouping: Grouping, selected: usize, now: Millis) {
    let today = local_day(now.max(rows[0].first_request));
    let age = |index: usize| periods_between(local_day(rows[index].first_request), today, grouping).unwrap_or(index);
    let room = usize::from(area.width.saturating_sub(7));
    let step = (room / (age(rows.len() - 1) + 1).max(FEWEST_PLACES)).clamp(2, 8);
    let count = (room / step).max(1);
    let newest = age(selected) / count * count;
    let ages = newest..newest + count;
    let near = selected.saturating_sub(count)..rows.len().min(selected + count);
    let shown: HashMap<usize, usize> =
        near.map(|index| (age(index), index)).filter(|(age, _)| ages.contains(age)).collect();

    let dearest = shown.values().map(|index| rows[*index].totals.priced_usd).fold(f64::MIN_POSITIVE, f64::max);
    let mut dates = area.cut_bottom(1);
    canvas.axis(&mut area, &if dearest < 100.0 { format::dollars(dearest) } else { format!("${dearest:.0}") });
    dates.cut_left(area.x - dates.x);
    for (place, age) in ages.rev().enumerate() {
        let mut column = area.cut_left(step as u16);
        column.cut_left(1);
        let index = shown.get(&age).copied();
        match index {
            Some(index) => {
                let block = "█".fg(if index == selected { WARNING } else { ACCENT });
                canvas.column(column, rows[index].totals.priced_usd / dearest, |_| block.clone());
                canvas.drawn.hits.push((column, Hit::Row(index)));
            }
            None => canvas.line(column.cut_bottom(1), "▁".repeat(step - 1).dim()),
        }
        let day = start_of_period(today, age, grouping).or(index.map(|index| local_day(rows[index].first_request)));
        dates.cut_left(column.x.saturating_sub(dates.x));
        if let Some(day) = day.filter(|_| place % DATE_WIDTH.div_ceil(step) == 0 && dates.width >= 6) {
            let pattern = if grouping == Grouping::Monthly { "%b %y" } else { "%b %-d" };
            canvas.line(dates, day.format(pattern).to_string().dim());
        }
    }
}

fn local_day(time: Millis) -> NaiveDate {
    DateTime::from_timestamp_millis(time).unwrap_or_default().with_timezone(&Local).date_naive()
}

fn monday(day: NaiveDate) -> NaiveDate {
    day.week(Weekday::Mon).checked_first_day().unwrap_or(day)
}

/// None for five-hour blocks, which begin only when work does.
fn periods_between(day: NaiveDate, today: NaiveDate, grouping: Grouping) -> Option<usize> {
    let month = |day: NaiveDate| i64::from(day.year()) * 12 + i64::from(day.month());
    let periods = match grouping {
        Grouping::Daily => (today - day).num_days(),
        Grouping::Weekly => (monday(today) - monday(day)).num_weeks(),
        Grouping::Monthly => month(today) - month(day),
        _ => return None,
    };
    periods.try_into().ok()
}

fn start_of_period(today: NaiveDate, periods_ago: usize, grouping: Grouping) -> Option<NaiveDate> {
    match grouping {
        Grouping::Daily => today.checked_sub_days(Days::new(periods_ago as u64)),
        Grouping::Weekly => monday(today).checked_sub_days(Days::new(7 * periods_ago as u64)),
        Grouping::Monthly => today.with_day(1)?.checked_sub_months(Months::new(periods_ago.try_into().ok()?)),
        _ => None,
    }
}
