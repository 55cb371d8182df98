use ratatui::style::Color;
use throughline_top::model::clock::HOUR;
use throughline_top::monitor::Update;
use throughline_top::session::reported::FolderQuota;
use throughline_top::spend::{Forecast, Limit, Quota};
use throughline_top::tui::{Event, Palette, keys};

use super::{Demo, SCREENS};
use crate::headless::Headless;

fn add_quota(demo: &Demo, screen: &mut Headless) {
    let quota = |limit, percent, hours: i64, forecast| {
        Some(Quota { limit, percent, resets_at: demo.now + hours * HOUR, seen_at: demo.now, forecast: Some(forecast) })
    };
    let mut board = screen.model.world.board.clone().unwrap();
    board.quotas = vec![FolderQuota {
        folder: demo.stage.app.paths.client_default.clone(),
        five_hour: quota(Limit::FiveHour, 41.0, 2, Forecast::PercentAtReset(70.0)),
        seven_day: quota(Limit::SevenDay, 83.0, 72, Forecast::RunsOutAt(demo.now + 20 * HOUR)),
    }];
    screen.handle(Event::Monitor(Update::Board(board)));
}

/// Item ids and five-hour blocks follow from the time in UTC.
fn without_time_zone(text: &str) -> String {
    let word = |word: &str| {
        if word.len() == 12 && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            "<an item id>".to_owned()
        } else {
            word.to_owned()
        }
    };
    let line = |line: &str| {
        if line.starts_with("this block") {
            "<the block>".to_owned()
        } else {
            line.split(' ').map(word).collect::<Vec<_>>().join(" ")
        }
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn every_screen_looks_right_at_44_80_and_160_columns() {
    let demo = Demo::new();
    for (name, keys) in SCREENS {
        let mut screen = demo.screen(80, 30);
        screen.palette = Palette::Plain;
        add_quota(&demo, screen.press(keys));
        let frames =
            [44, 80, 160].map(|width| format!("{}\n{}", "=".repeat(width.into()), screen.resize(width, 30).text()));
        assert!(
            screen.frame.content.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)),
            "{name} has no colour"
        );
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, without_time_zone(&frames.concat()));
        });
    }
}

#[test]
fn no_size_down_to_one_cell_makes_a_screen_or_a_key_panic() {
    let demo = Demo::new();
    for (name, keys) in SCREENS.into_iter().chain([("prompt", "f a"), ("status", "u")]) {
        let mut screen = demo.screen(80, 30);
        let before = screen.press(keys).text();
        for width in [1, 2, 3, 5, 8, 9, 20, 64, 131] {
            for height in [1, 2, 3, 4, 6, 11, 25] {
                screen.resize(width, height);
            }
        }
        assert_eq!(screen.resize(80, 30).text().lines().next(), before.lines().next(), "{name} comes back");
        screen.resize(1, 1).press("↓ PgDn End ↑ PgUp Home Tab");
    }
}

#[test]
fn the_manual_lists_the_keys_that_work() {
    let manual = include_str!("../../../docs/keys.md").replace("\r\n", "\n");
    assert!(manual.ends_with(&keys::markdown()), "docs/keys.md must end with:\n{}", keys::markdown());
}
