use throughline_top::model::clock;

use super::Demo;
use crate::headless::Headless;
use crate::sandbox::{Sandbox, script, work, write};

fn line_with(screen: &Headless, text: &str) -> String {
    screen.text().lines().find(|line| line.contains(text)).expect(text).to_owned()
}

#[test]
fn twenty_sessions_fit_a_side_pane_even_if_all_are_live() {
    for live in [6, 20] {
        let sandbox = Sandbox::new();
        for number in 0..20 {
            let mut script = script(&format!("s{number}"));
            sandbox.append(script.prompt(&format!("Job {number}.")).reply("Done"));
            if number < live {
                write(
                    &sandbox.claude.join(format!("sessions/{number}.json")),
                    script.registration(std::process::id(), false),
                );
            }
        }
        let screen = Headless::new(&sandbox.app(), clock::now(), 44, 45).text();
        assert!((0..20).all(|number| screen.contains(&format!("Job {number}."))), "{screen}");
        assert!(screen.contains(" left"), "the selected one has its detail:\n{screen}");
    }
}

#[test]
fn bars_are_scaled_to_the_largest_or_to_the_window_and_the_percentage_stays() {
    let (sandbox, mut script) = (Sandbox::new(), script("s1"));
    script.context = 40_000;
    sandbox.append(work(&mut script, 1..=1));
    let mut screen = Headless::new(&sandbox.app(), clock::now(), 160, 30);
    let cells = |screen: &Headless| line_with(screen, "  4% ").matches('▆').count();
    assert!(cells(screen.shows(&["bars to 50k"])) > 20);
    assert!(cells(screen.press("b").shows(&["bars to window"])) <= 2);
}

#[test]
fn a_column_sorts_on_a_click_and_reverses_on_the_next() {
    let demo = Demo::new();
    let mut screen = demo.screen(160, 36);
    screen.click("TURNS LEFT").press("g").shows(&["TURNS LEFT↓", "▶ docs-site migrate the blog"]);
    screen.click("$/H").press("g").shows(&["▶ api-server fix the flaky"]);
    screen.click("$/H").press("g").shows(&["$/H↑", "▶ docs-site migrate the blog"]);
    screen.click("STATE").press("g").shows(&["▶ api-server:uploads"]);
}

#[test]
fn running_subagents_stand_under_their_parent_with_their_own_cost() {
    let demo = Demo::new();
    let mut screen = demo.screen(160, 36);
    screen.lacks("Check how the pool").shows(&["├ Explore Find every caller"]);
    let line = line_with(&screen, "└ reviewer Review the retry");
    assert!(line.contains("k/200k") && line.contains("$0.06"), "{line}");
    screen.press("j j Enter").shows(&["› reviewer"]);
}

#[test]
fn the_spending_chart_has_dates_and_keeps_empty_days() {
    let demo = Demo::new();
    let mut screen = demo.screen(100, 36);
    let text = screen.press("$").shows(&["Jun 3"]).lacks("2026-06-13").text();
    let above_dates = text.lines().take_while(|line| !line.contains("Jun 3")).last().unwrap();
    assert!(above_dates.contains("█ ▁▁▁ █"), "{text}");
}
