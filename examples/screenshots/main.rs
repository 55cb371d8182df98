//! Makes everything in `screenshots/` from the real panels and the demo's sessions.
//!
//! `cargo run --release --example screenshots -- [FOLDER]`

#[path = "../../tests/support/headless.rs"]
mod headless;
mod picture;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;
use throughline_top::demo::Stage;
use throughline_top::model::clock;
use throughline_top::tui::Palette;

use headless::Headless;
use picture::{Camera, DARK, LIGHT};

/// The name, size and keys of each picture.
const SCREENS: [(&str, u16, u16, &str); 17] = [
    ("sessions", 160, 36, ""),
    ("list", 80, 30, ""),
    ("side-pane", 44, 45, ""),
    ("session", 100, 34, "Enter"),
    ("findings", 100, 34, "Enter Tab"),
    ("subagents", 100, 34, "Enter Tab Tab"),
    ("turn", 100, 28, "Enter Enter j j Space Enter"),
    ("item", 80, 16, "Enter Enter Tab j Enter j j Enter"),
    ("strategies", 80, 24, "C"),
    ("memory", 100, 22, "m Tab"),
    ("spending", 100, 34, "$"),
    ("drains", 100, 28, "D"),
    ("advice", 100, 26, "A"),
    ("savers", 100, 20, "A Tab"),
    ("week", 100, 32, "A Tab Tab"),
    ("help", 150, 36, "?"),
    ("search", 100, 24, "Enter / p o o l Space r e t r y"),
];

fn main() -> Result<()> {
    let usual = || Path::new(env!("CARGO_MANIFEST_DIR")).join("screenshots");
    let folder = std::env::args_os().nth(1).map_or_else(usual, PathBuf::from);
    fs::create_dir_all(&folder)?;
    let (scratch, camera) = (tempfile::tempdir()?, Camera::new()?);
    let mut stage = Stage::set(scratch.path(), clock::now())?;
    let save = |name: &str, screen: &Headless, theme| -> Result<()> {
        Ok(camera.shoot(&screen.frame, theme, 1.5)?.save_png(folder.join(format!("{name}.png")))?)
    };
    for (name, width, height, keys) in SCREENS {
        save(name, Headless::new(&stage.app, clock::now(), width, height).press(keys), &DARK)?;
    }
    let mut screen = Headless::new(&stage.app, clock::now(), 160, 36);
    save("light-wide", &screen, &LIGHT)?;
    save("light-side-pane", screen.resize(44, 45), &LIGHT)?;
    save("light", screen.resize(80, 24), &LIGHT)?;
    screen.palette = Palette::Plain;
    save("no-color", screen.look_again(), &DARK)?;
    animate(&mut stage, &camera, &folder.join("eviction.gif"))
}

fn animate(stage: &mut Stage, camera: &Camera, path: &Path) -> Result<()> {
    let mut screen = Headless::new(&stage.app, clock::now(), 80, 28);
    screen.model.world.is_demo = true;
    let mut frames = vec![(screen.press("Enter").frame.clone(), 80)];
    let play =
        |stage: &mut Stage, screen: &mut Headless| stage.play(clock::now()).map(|()| screen.look_again().frame.clone());
    for _ in 0..2 {
        frames.push((play(stage, &mut screen)?, 80));
    }
    screen.press("e");
    stage.resume(0)?;
    frames.push((screen.look_again().frame.clone(), 250));
    for delay in [200, 80, 250] {
        frames.push((play(stage, &mut screen)?, delay));
    }
    let mut encoder = None;
    for (frame, delay) in frames {
        let mut picture = camera.shoot(&frame, &DARK, 1.0)?;
        let (width, height) = (picture.width() as u16, picture.height() as u16);
        if encoder.is_none() {
            encoder
                .insert(gif::Encoder::new(File::create(path)?, width, height, &[])?)
                .set_repeat(gif::Repeat::Infinite)?;
        }
        let frame = gif::Frame { delay, ..gif::Frame::from_rgba_speed(width, height, picture.data_mut(), 10) };
        encoder.iter_mut().try_for_each(|encoder| encoder.write_frame(&frame))?;
    }
    Ok(())
}
