//! Reports, drains, the simulation and the status line.

mod advice;
mod causes;
mod machines;
mod misses;
mod reports;
mod savers;
mod statusline;

use serde_json::Value;

fn dollars(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no amount"))
}

#[track_caller]
fn assert_same(first: f64, second: f64) {
    assert!((first - second).abs() < 1e-6, "{first} is not {second}");
}
