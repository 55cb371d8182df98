//! End-to-end tests: the real Claude Code client against a mock API. Run them with `.ci/client-tests`.

mod rig;
#[path = "../support/terminal.rs"]
mod terminal;

mod mock_checks;
mod rig_checks;
