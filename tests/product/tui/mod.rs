//! The terminal interface: keys at the real model, snapshots of the real panels, and the real terminal.

mod journeys;
mod list;
mod snapshots;
mod terminal;
mod watching;

use chrono::{Local, TimeZone};
use tempfile::TempDir;
use throughline_top::demo::Stage;

use crate::headless::Headless;

/// The keys that lead to each screen and tab.
const SCREENS: [(&str, &str); 19] = [
    ("sessions", ""),
    ("session", "Enter"),
    ("findings", "Enter Tab"),
    ("subagents", "Enter Tab Tab"),
    ("turn", "Enter Enter j j Space Enter j"),
    ("added", "Enter Enter Tab"),
    ("item", "Enter Enter Tab j Enter j Enter"),
    ("diff", "Enter Enter Tab j Enter j j Enter"),
    ("strategies", "C"),
    ("facts", "m"),
    ("lines", "m Tab"),
    ("spending", "$"),
    ("drains", "D"),
    ("advice", "A"),
    ("confirm", "A Tab Enter"),
    ("savers", "A Tab"),
    ("week", "A Tab Tab"),
    ("search", "Enter / E C O N N"),
    ("help", "?"),
];

struct Demo {
    stage: Stage,
    now: i64,
    _folder: TempDir,
}

impl Demo {
    /// At a local time, so that it looks the same in every time zone.
    fn new() -> Self {
        let (folder, now) =
            (TempDir::new().unwrap(), Local.with_ymd_and_hms(2026, 6, 17, 15, 0, 0).unwrap().timestamp_millis());
        Self { stage: Stage::set(folder.path(), now).unwrap(), now, _folder: folder }
    }

    fn screen(&self, width: u16, height: u16) -> Headless {
        Headless::new(&self.stage.app, self.now, width, height)
    }
}
