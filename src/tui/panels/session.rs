//! One session: its chart, and its turns, findings or subagents.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::{NARROW, cells, facts, growth};
use crate::context::{Conversation, ModelName, Turn};
use crate::format;
use crate::monitor::{Opened, Row};
use crate::policy::Finding;
use crate::tui::paint::text::dotted;
use crate::tui::paint::theme::{GOOD, WARNING};
use crate::tui::paint::{Canvas, Cut};
use crate::tui::screens::{Session, SessionTab};
use crate::tui::world::World;

pub fn draw(canvas: &mut Canvas, mut area: Rect, screen: &Session, opened: &Opened, world: &World) {
    let (conversation, is_tall) = (opened.conversation(), area.height >= 24);
    overview(canvas, &mut area, &opened.row, world, is_tall);
    let Some(request) = screen.request_in(conversation) else { return canvas.remark(area, "No request yet.") };
    growth::draw(canvas, area.cut_top((area.height * 2 / 5).min(16)), &opened.growth, Some(request));
    canvas.line(area.cut_top(1 + u16::from(is_tall)), under_cursor(opened, request, area.width));
    if let Some(mut pane) = canvas.side_pane(&mut area) {
        canvas.line(pane.cut_top(2), format!("Request {}", request + 1).bold());
        canvas.legend(&mut pane, &conversation.requests[request].composition);
        pane.cut_top(1);
        for note in facts::notes(&opened.row) {
            canvas.paragraph(&mut pane, &note, Style::new().dim());
        }
    }
    let counts =
        [("turns", conversation.turns.len()), ("findings", opened.findings.len()), ("subagents", opened.agents.len())];
    canvas.tabs(&mut area, &counts.map(|(name, count)| format!("{name} {count}")), screen.tabs.index);
    match screen.tabs.current() {
        SessionTab::Turns => {
            let marks = world.marks.of(&screen.target);
            canvas.list(area, screen.turns.place, 1, |canvas, row, index, style| {
                let turn = &conversation.turns[index];
                let is_marked =
                    marks.is_some_and(|marks| conversation.items_of(turn).any(|item| marks.contains(&item.id)));
                self::turn(canvas, row, conversation, turn, is_marked, style);
            });
        }
        SessionTab::Findings => findings(canvas, area, screen, opened),
        SessionTab::Agents if opened.agents.is_empty() => canvas.remark(area, "No subagents."),
        SessionTab::Agents => canvas.list(area, screen.agents.place, 2, |canvas, area, index, style| {
            agent(canvas, area, &opened.agents[index], style, world);
        }),
    }
}

/// Takes its lines from the area's top.
fn overview(canvas: &mut Canvas, area: &mut Rect, row: &Row, world: &World, is_tall: bool) {
    let mut title = area.cut_top(1);
    canvas.right(&mut title, cells::state(row, world.now));
    canvas.line(title, cells::name(row, None, Style::new(), title.width));
    gauge(canvas, area.cut_top(1), row);
    if let Some(need) = facts::need(row) {
        canvas.line(area.cut_top(1), need);
    }
    if is_tall {
        for line in facts::main(row, world.now, area.width) {
            canvas.line(area.cut_top(1), dotted(line, area.width));
        }
        area.cut_top(1);
    }
}

/// The bar, against the whole window, and its figures.
fn gauge(canvas: &mut Canvas, mut area: Rect, row: &Row) {
    let is_wide = area.width >= NARROW;
    canvas.right(&mut area, cells::fullness(row));
    canvas.right(&mut area, cells::size(row));
    if is_wide && row.summary.pending_tokens().is_some() {
        canvas.right(&mut area, format!("{} →", format::tokens(row.summary.context_tokens())));
    }
    canvas.context_bar(area, &row.summary, row.summary.window.size);
}

fn agent(canvas: &mut Canvas, mut area: Rect, agent: &Row, style: Style, world: &World) {
    let mut title = area.cut_top(1);
    canvas.right(&mut title, cells::state(agent, world.now));
    if title.width >= NARROW {
        canvas.right(&mut title, ModelName::short(agent.summary.model()).dim());
    }
    canvas.line(title, cells::name(agent, None, style, title.width));
    canvas.right(&mut area, format!("{:>7}", agent.cost.total.describe_cost()));
    gauge(canvas, area, agent);
}

fn under_cursor(opened: &Opened, index: usize, width: u16) -> Line<'static> {
    let conversation = opened.conversation();
    let request = &conversation.requests[index];
    let marks =
        conversation.marks.iter().filter(|mark| mark.request == index).map(|mark| mark.kind.describe().fg(WARNING));
    let rebuild = opened.rebuilds.iter().find(|rebuild| rebuild.request == index);
    let facts = [
        format!("{}{}/{}", if width >= NARROW { "request " } else { "" }, index + 1, conversation.requests.len())
            .into(),
        format::tokens(request.context()).bold(),
    ];
    let rebuild =
        rebuild.map(|rebuild| format!("cache rebuilt: {}", rebuild.cause.to_string().replace('_', " ")).fg(WARNING));
    dotted(facts.into_iter().chain(marks).chain(rebuild).chain([format::local_time(request.time()).dim()]), width)
}

fn turn(canvas: &mut Canvas, mut row: Rect, conversation: &Conversation, turn: &Turn, is_marked: bool, style: Style) {
    let (context, is_wide) = (conversation.last_request_of(turn).context(), row.width >= NARROW);
    let before = turn.requests.start.checked_sub(1).map_or(0, |previous| conversation.requests[previous].context());
    let change = format!("{}{}", if context < before { '-' } else { '+' }, format::tokens(context.abs_diff(before)));
    if is_wide {
        canvas.right(&mut row, format!("{:>7}", format::tokens(context)).dim());
    }
    canvas.right(
        &mut row,
        Span::styled(format!("{change:>7}"), if context < before { Style::new().fg(GOOD) } else { Style::new() }),
    );
    let digits = conversation.turn_count().to_string().len();
    canvas.left(&mut row, format!("{:>digits$}", turn.number).dim());
    if is_wide {
        canvas.left(&mut row, format::local_time(turn.time).split_once(' ').unwrap_or_default().1.dim());
    }
    let mark = if is_marked { "✓ ".fg(GOOD) } else { Span::default() };
    let rewound = if turn.rewound { "(rewound) ".dim() } else { Span::default() };
    canvas.line(row, vec![mark, rewound, Span::styled(&turn.label, style)]);
}

fn findings(canvas: &mut Canvas, mut area: Rect, screen: &Session, opened: &Opened) {
    let Some(selected) = screen.finding(opened) else {
        return canvas.remark(area, "Nothing stands out in this context.");
    };
    if area.height > 4 {
        let fix = if selected.fix.is_empty() { "" } else { " Press e to evict it." };
        canvas.remark(
            area.cut_bottom(if area.width < NARROW { 3 } else { 2 }),
            &format!("{}{fix}", selected.rule.advice()),
        );
    }
    canvas.list(area, screen.findings.place, 1, |canvas, row, index, style| {
        finding(canvas, row, &opened.findings[index], style)
    });
}

pub fn finding(canvas: &mut Canvas, mut row: Rect, finding: &Finding, style: Style) {
    canvas.right(&mut row, format!("{:>7}", finding.tokens));
    canvas.left(&mut row, finding.rule.title().fg(WARNING));
    canvas.line(row, Span::styled(format::shorten(&finding.subject, row.width), style));
}
